"""`assetgen results report`: a run, what changed and the trend, to send round."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assetgen.errors import InputError
from assetgen.jobs.arguments import AnyPath, Paths, as_path, as_targets, open_project
from assetgen.jobs.report import Report
from assetgen.jobs.results.diff import changes_document, run_heading
from assetgen.jobs.results.markdown import to_markdown
from assetgen.jobs.results.overview import RunOverview, TrendPoint, measure_run
from assetgen.jobs.results.page import to_html
from assetgen.project.workspace import Workspace
from assetgen.runs.catalogue import find_record, read_summaries, standing_alone, summarize
from assetgen.runs.changes import compare_runs, name_files
from assetgen.runs.record import load_run, result_document
from assetgen.system.files import refuse_to_overwrite, write_atomically

TREND_RUNS = 30


@dataclass(frozen=True)
class ResultsReport(RunOverview, Report):
    html: Path | None
    warnings: tuple[str, ...]

    @property
    def markdown(self) -> str:
        """A summary for a pull request or a CI job."""
        return to_markdown(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "run": run_heading(self.run),
            "html": self.html and str(self.html),
            "notes": self.notes,
            "changes": self.changes and changes_document(self.changes),
            "failures": [result_document(result) for result in self.problems],
            "coverage": {
                "note": self.coverage_note,
                "levels": {level.name: len(level.covered) for level in self.levels},
            },
            "trend": [
                {
                    "run": point.title,
                    "seconds": point.seconds,
                    "outcomes": {
                        place: {outcome.value: count for outcome, count in counts.items()}
                        for place, counts in point.outcomes.items()
                    },
                }
                for point in self.trend
            ],
        }


def results_report(
    *runs: Paths,
    baseline: AnyPath | None = None,
    html: AnyPath | None = None,
    production: AnyPath | None = None,
    workspace: AnyPath | None = None,
) -> ResultsReport:
    """Report on the newest of some runs: what changed, each failure, coverage, and the trend over them all.

    Returns a `ResultsReport`, whose `markdown` is a summary for a pull request or a CI job. It is `ok` even
    if cases failed.

    - `runs` are files that `run --json` wrote, ids of records, "latest" or "previous". The default is the
      workspace's 30 newest.
    - `baseline` is the run to compare the newest with. The default is the one before it among `runs`.
    - `html` is a file to write the whole report to, as one page that needs no server and no network.
    """
    project = open_project(workspace, production=production)
    files, warnings = _choose(as_targets(runs), project.workspace)
    baseline_file = find_record(as_targets([baseline])[0], project.workspace) if baseline else None
    page = as_path(html)
    refuse_to_overwrite(page, [*files, baseline_file, project.production])

    trend, before, run = [], None, None
    for file in files:  # one at a time, since each may be large
        before, run = run, load_run(file)
        trend.append(TrendPoint.of(run))
    assert run is not None
    before = load_run(baseline_file) if baseline_file else before
    overview = RunOverview(
        run,
        compare_runs(before, run) if before else None,
        trend,
        name_files([before, run] if before else [run]),
        *measure_run(run, project),
    )
    if page:
        write_atomically(page, to_html(overview))
    return ResultsReport(**vars(overview), html=page, warnings=tuple(warnings))


def _choose(names: list[str], workspace: Workspace) -> tuple[list[Path], list[str]]:
    """The records, each once and the oldest first."""
    warnings: list[str] = []
    if names:
        named = (summarize(find_record(name, workspace)) for name in names)
        chosen = sorted({run.id: run for run in named}.values(), key=lambda run: run.started)
    else:
        summaries, warnings = read_summaries(workspace)
        chosen = [run for run in standing_alone(summaries) if not run.failures_of][:TREND_RUNS][::-1]
    if not chosen:
        raise InputError(f"There is no run in {workspace.runs}; try `assetgen run`, or name a run's file.")
    return [run.record for run in chosen], warnings
