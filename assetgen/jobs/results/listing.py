"""`assetgen results list`: the workspace's past runs."""

from dataclasses import dataclass
from typing import Any

from assetgen.jobs.arguments import AnyPath, open_project
from assetgen.jobs.report import Report
from assetgen.runs.catalogue import RunSummary, read_summaries


@dataclass(frozen=True)
class ResultsListReport(Report):
    runs: tuple[RunSummary, ...]
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "runs": [
                vars(run) | {"record": str(run.record), "started": run.started.isoformat()}
                for run in self.runs
            ]
        }


def results_list(*, workspace: AnyPath | None = None) -> ResultsListReport:
    """List the runs that the workspace has recorded, the newest first.

    Returns a `ResultsListReport`. Each of its `runs` has an `id`, the time when it `started`, its git
    `commit` and `label` if it has them, its `devices`, and the count of each of its `outcomes`.
    """
    runs, warnings = read_summaries(open_project(workspace).workspace)
    return ResultsListReport(tuple(runs), tuple(warnings))
