"""A run as JSON: what `--json` prints, and what the workspace keeps."""

import json
import uuid
from datetime import datetime
from pathlib import Path
from typing import Any

from assetgen import __version__
from assetgen.files import write_atomically
from assetgen.runs.documents import open_document
from assetgen.runs.results import Outcome, Result, Run, tally
from assetgen.workspace import Workspace, ignore_in_git

FORMAT_VERSION = 1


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
    file = workspace.runs / f"{run.started:%Y%m%dT%H%M%S.%fZ}-{uuid.uuid4().hex[:8]}.json"
    write_atomically(file, json.dumps(to_document(run), indent=1) + "\n")
    ignore_in_git(workspace.runs, "*")
    return file


def load_run(file: Path) -> Run:
    with open_document(file, FORMAT_VERSION, "delete this run record") as fields:
        started, results = datetime.fromisoformat(fields["started"]), map(_parse_result, fields["results"])
        return Run(started, float(fields["seconds"]), bool(fields["strict"]), tuple(results))


def _parse_result(row: Any) -> Result:
    result = Result(**row | {"outcome": Outcome(row["outcome"]), "evidence": None})
    for name, kind in Result.__annotations__.items():
        if not isinstance(getattr(result, name), kind):
            raise TypeError(f"`{name}` is {getattr(result, name)!r}")
    return result
