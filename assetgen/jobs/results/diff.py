"""`assetgen results diff`: what changed between two runs."""

import math
from dataclasses import dataclass
from typing import Any

from assetgen.jobs.arguments import AnyPath, as_targets, open_project
from assetgen.jobs.report import Report
from assetgen.runs.catalogue import LATEST, PREVIOUS, find_run
from assetgen.runs.changes import CaseChange, RunChanges, compare_runs
from assetgen.runs.results import Result, Run


@dataclass(frozen=True)
class ResultsDiffReport(RunChanges, Report):
    @property
    def exit_status(self) -> int:
        return 1 if self.regressions else 0

    def to_dict(self) -> dict[str, Any]:
        return changes_document(self)


def results_diff(
    before: AnyPath = PREVIOUS, after: AnyPath = LATEST, *, workspace: AnyPath | None = None
) -> ResultsDiffReport:
    """Compare two runs, case by case on each device.

    Each run is a file that `run --json` wrote, a record's id, "latest" or "previous". Returns a
    `ResultsDiffReport` with the `changes`, and the `regressions` among them. A case that has started to
    fail, become flaky or unsupported, or was not run or is gone, is a regression. With any, the report is
    not `ok`.
    """
    project = open_project(workspace)
    runs = (find_run(name, project.workspace) for name in as_targets([before, after]))
    return ResultsDiffReport(**vars(compare_runs(*runs)))


def changes_document(changes: RunChanges) -> dict[str, Any]:
    return {
        "before": run_heading(changes.before),
        "after": run_heading(changes.after),
        "regressions": len(changes.regressions),
        "counts": {kind.value: len(each) for kind, each in changes.by_kind().items()},
        "unchanged": changes.unchanged,
        "still_failing": changes.still_failing,
        "notes": list(changes.notes),
        "changes": [_change_document(change) for change in changes.changes],
    }


def run_heading(run: Run) -> dict[str, Any]:
    return {"id": run.id, "started": run.started.isoformat(), "commit": run.commit, "label": run.label}


def _change_document(change: CaseChange) -> dict[str, Any]:
    return {
        "change": change.kind.value,
        "regression": change.is_regression,
        "asset": change.asset,
        "case": change.result.case,
        "device": change.result.place,
        "asset_changed": change.asset_changed,
        "runtime_changed": change.runtime_changed,
        "before": _side(change.before),
        "after": _side(change.after),
    }


def _side(result: Result | None) -> dict[str, Any] | None:
    if result is None:
        return None
    error = result.worst_error
    return {
        "outcome": result.outcome.value,
        "message": result.message,
        "attempts": dict(result.attempts),
        "worst_error": error if error is not None and math.isfinite(error) else None,
        "device": result.device,
        "runtime": result.runtime,
        "sha256": result.sha256,
    }
