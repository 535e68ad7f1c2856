"""What the terminal interface does with one recorded run: naming it, exporting it, following a case."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path

from assetgen.errors import InputError
from assetgen.jobs.results.report import TREND_RUNS, results_report
from assetgen.project.workspace import Workspace
from assetgen.runs.catalogue import RunSummary, read_summaries, standing_alone, summarize
from assetgen.runs.junit import to_junit
from assetgen.runs.record import dump_run, load_run
from assetgen.runs.results import Result
from assetgen.system.cancellation import pause
from assetgen.system.files import write_atomically

EXPORTS = {
    "html": "A page to send round",
    "md": "A summary in Markdown",
    "xml": "JUnit XML",
    "json": "The record",
}

_HISTORY_RUNS = 50


@dataclass(frozen=True)
class PastResult:
    run: RunSummary
    result: Result


def label_run(record: Path, label: str) -> None:
    write_atomically(record, dump_run(replace(load_run(record), label=label or None)))


def export_run(record: Path, suffix: str, workspace: Workspace, production: Path | None = None) -> Path:
    """Write one of the `EXPORTS` into the workspace. A report takes in the runs before this one."""
    run = summarize(record)
    file = workspace.local_folder("exports") / f"{run.started:%Y-%m-%d}-{run.id}.{suffix}"
    if suffix in ("xml", "json"):
        write_atomically(file, (to_junit if suffix == "xml" else dump_run)(load_run(record)))
        return file
    earlier = [
        other.record
        for other in standing_alone(read_summaries(workspace)[0])
        if other.started < run.started and not other.failures_of
    ]
    report = results_report(
        [record, *earlier[: TREND_RUNS - 1]],
        html=file if suffix == "html" else None,
        production=production,
        workspace=workspace.root,
    )
    if suffix == "md":
        write_atomically(file, report.markdown)
    return file


def case_history(asset: str, case: str, workspace: Workspace) -> list[PastResult]:
    """The case's results in the recent runs, on every device, the newest first."""
    history: list[PastResult] = []
    for run in standing_alone(read_summaries(workspace)[0])[:_HISTORY_RUNS]:
        pause()
        with contextlib.suppress(InputError):  # another run has just pruned it
            history += (PastResult(run, each) for each in load_run(run.record, only=(asset, case)).results)
    return history
