"""`assetgen.add`"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from assetgen.api.arguments import AnyPath, Paths, Texts, as_texts, open_project, require_timeout
from assetgen.api.given import ModelCheck, read_given
from assetgen.api.report import Report
from assetgen.asset.description import PLATFORMS
from assetgen.devices.registry import open_devices
from assetgen.errors import InputError
from assetgen.operations.add import Addition, add_model
from assetgen.operations.run import DEFAULT_TIMEOUT
from assetgen.project.catalogue import find_assets
from assetgen.runs.record import result_document


@dataclass(frozen=True)
class AddReport(Addition, Report):
    @property
    def exit_status(self) -> int:
        return int(bool(self.findings) or not all(case.holds for case in self.cases))

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "state": self.update.state.value,
            **self.update.to_dict(),
            "files": [str(file) for file in self.files],
            "cases": [result_document(case.result) | {"recorded": case.is_recorded} for case in self.cases],
            "findings": [asdict(finding) for finding in self.findings],
        }


def add(
    file: AnyPath,
    *,
    name: str | None = None,
    inputs: Paths = (),
    expected: Paths = (),
    method: str | None = None,
    case: str | None = None,
    check: ModelCheck | str | None = None,
    replace_expected: bool = False,
    platforms: Texts = (),
    device: str = "host",
    reason: str = "",
    timeout: float = DEFAULT_TIMEOUT,
    workspace: AnyPath | None = None,
) -> AddReport:
    """Store a finished `.ptl` file as an asset, unchanged, with a test case that calls it.

    Returns an `AddReport` with each case's result (`cases`), the stored `files`, and any `findings` that keep
    the model from running on its platforms. The model is stored even if there are such findings, or if its
    outputs no longer match the expected ones. The report is then not `ok`.

    - `name` is the asset's name. The default is the file's name without its suffix.
    - `inputs` has one .npy, .npz or JSON file for each argument of `method`, which is `forward` by default.
    - `expected` has the outputs, in the same forms. Without it, the outputs on `device` are recorded.
    - `case` names the case to add or change. By default, a new case is named after its method.
    - `check` says how floating-point outputs are compared, such as `TopK(5)` or "top-k=5".
    - `replace_expected` records new outputs for the asset's earlier cases, which otherwise keep theirs.
    - `platforms` defaults to those that the asset already has, or else to android and ios.
    - `reason` is kept in the manifest with the new revision.
    - `timeout` is the limit for each case, in seconds.
    """
    project, path = open_project(workspace), Path(file)
    name = path.stem if name is None else name
    if unknown := set(as_texts(platforms)) - set(PLATFORMS):
        raise InputError(f"There is no platform {min(unknown)!r}; choose from {', '.join(PLATFORMS)}.")
    if name in find_assets(project.modules, builtin=project.builtin):
        raise InputError(f"A module declares an asset {name}, which would replace it; choose another --name.")
    given = read_given(inputs, expected, method, check)
    with open_devices([device]) as [opened, *_]:
        addition = add_model(
            path,
            name,
            project.workspace,
            opened,
            given,
            case_name=case,
            platforms=as_texts(platforms),
            replace_expected=replace_expected,
            reason=reason,
            timeout=require_timeout(timeout),
        )
    return AddReport(**vars(addition))
