"""What can be shown of a failed case: its values, and a command that runs it again."""

import glob
import shlex
from pathlib import Path

from assetgen.asset.file import AssetFile
from assetgen.runs.contrast import VALUES_SHOWN as VALUES_SHOWN
from assetgen.runs.contrast import contrast_reply
from assetgen.runs.plan import reopen_model
from assetgen.runs.results import Contrast, Result


def contrast_outputs(result: Result) -> list[Contrast]:
    """Only a run that has just ended has evidence. A record keeps the few values that differ most."""
    if result.evidence is None:
        return list(result.values)
    reply = result.evidence.reply
    if result.evidence.model_case:
        return contrast_reply(reply, model_case=result.evidence.model_case)
    with reopen_model(Path(result.file), result.sha256) as model:
        asset = AssetFile.of(model)
        if asset is None:
            return []
        case = next(case for case in asset.description.cases if case.name == result.case)
        expected = asset.expected(case) if case.raises is None else None
        return contrast_reply(reply, expected=expected, expected_error=case.raises)


def repro_command(result: Result) -> str:
    """For a shell in the folder where the run was started."""
    file = result.file if result.file.startswith(("/", ".")) else f"./{result.file}"
    case = f"::{glob.escape(result.case)}"
    return shlex.join(["assetgen", "run", file, "-k", case, "--device", result.device, *result.options])
