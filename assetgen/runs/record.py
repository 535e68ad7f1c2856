"""A run as JSON: what `--json` prints, and what the workspace keeps."""

import json
import uuid
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, TypeVar

from assetgen import __version__
from assetgen.errors import InputError
from assetgen.files import write_atomically
from assetgen.runs.documents import open_document
from assetgen.runs.results import Outcome, Result, Run, tally
from assetgen.workspace import Workspace

FORMAT_VERSION = 1
_Read = TypeVar("_Read")


def to_document(run: Run) -> dict[str, Any]:
    return {
        "format": FORMAT_VERSION,
        "assetgen": __version__,
        "started": run.started.isoformat(),
        "seconds": run.seconds,
        "strict": run.strict,
        "exit_status": run.exit_status,
        "outcomes": {outcome.value: count for outcome, count in tally(run.results).items()},
        "results": [result_document(result) for result in run.results],
    }


def result_document(result: Result) -> dict[str, Any]:
    fields = {name: value for name, value in vars(result).items() if name != "evidence"}
    return fields | {"outcome": result.outcome.value}


def save_run(run: Run, workspace: Workspace) -> Path:
    file = (
        workspace.local_folder(workspace.runs.name)
        / f"{run.started:%Y%m%dT%H%M%S.%fZ}-{uuid.uuid4().hex[:8]}.json"
    )
    write_atomically(file, json.dumps(to_document(run), indent=1) + "\n")
    return file


def read_records(workspace: Workspace, read: Callable[[Path], _Read]) -> tuple[dict[Path, _Read], list[str]]:
    """What `read` makes of each record, and a warning for each that cannot be used."""
    records, warnings = {}, []
    for file in sorted(workspace.runs.glob("[!.]*.json")):
        try:
            records[file] = read(file)
        except InputError as error:
            warnings.append(f"{error} Its results are left out.")
    return records, warnings


def load_run(file: Path) -> Run:
    with open_document(file, FORMAT_VERSION, "delete this run record") as fields:
        started, results = datetime.fromisoformat(fields["started"]), map(_parse_result, fields["results"])
        started = started.replace(tzinfo=started.tzinfo or timezone.utc)  # or it could not be sorted
        return Run(started, float(fields["seconds"]), bool(fields["strict"]), tuple(results))


def _parse_result(row: Any) -> Result:
    result = Result(**row | {"outcome": Outcome(row["outcome"]), "evidence": None})
    for name, kind in Result.__annotations__.items():
        if not isinstance(getattr(result, name), kind):
            raise TypeError(f"`{name}` is {getattr(result, name)!r}")
    return result
