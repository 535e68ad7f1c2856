"""`assetgen results`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

import assetgen
from assetgen.cli.options import PATH, json_option, production_option, workspace_option
from assetgen.cli.output import print_report, say, warn
from assetgen.documents.text import counted, first_line
from assetgen.errors import InputError

if TYPE_CHECKING:  # each subcommand imports only its own job, so that it answers at once
    from assetgen.jobs.results.diff import ResultsDiffReport
    from assetgen.jobs.results.listing import ResultsListReport
    from assetgen.jobs.results.merge import ResultsMergeReport
    from assetgen.runs.changes import CaseChange

_CHANGES_SHOWN = 50  # of each kind


@click.group("results")
def command() -> None:
    """List, compare, merge and report on past runs.

    A RUN is a file that `run --json` wrote, a record's id, `latest` or `previous`.
    """


@command.command("list")
@workspace_option
@json_option
def list_runs(workspace: Path | None, as_json: bool) -> None:
    """List the workspace's past runs, the newest first."""
    report = assetgen.results_list(workspace=workspace)
    print_report(report, as_json, _print_runs, report.warnings)


def _print_runs(report: "ResultsListReport") -> None:
    if not report.runs:
        say("No run is recorded here yet.")
        return
    rows = [["id", "started (UTC)", "commit", "label", "devices", "outcomes"]]
    for run in report.runs:
        outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in run.outcomes.items())
        rows.append(
            [
                run.id,
                run.date,
                (run.commit or "-")[:10],
                first_line(run.label or "-"),
                ", ".join(run.devices),
                f"{outcomes} ({run.scope})" if run.scope else outcomes,
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    # Rich takes a second for a table of a thousand rows.
    say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


@command.command()
@click.argument("before", default="previous", metavar="[RUN]")
@click.argument("after", default="latest", metavar="[RUN]")
@workspace_option
@json_option
def diff(before: str, after: str, workspace: Path | None, as_json: bool) -> None:
    """Show what changed from one run to another, and exit with 1 if anything regressed.

    The first run is `previous` by default, and the second is `latest`.
    """
    print_report(assetgen.results_diff(before, after, workspace=workspace), as_json, _print_changes)


def _print_changes(report: "ResultsDiffReport") -> None:
    say(f"From {report.before.title}\nTo   {report.after.title}")
    for note in report.notes:
        say(note)
    for kind, changes in report.by_kind().items():
        if changes:
            colour = "red" if changes[0].is_regression else "green" if kind.value == "fixed" else "yellow"
            say(f"\n{kind.value}: {len(changes):,}", f"bold {colour}")
            _print_alike(changes)
    say(f"\n{report.verdict}", "bold")


def _print_alike(changes: Sequence["CaseChange"]) -> None:
    """Many cases of one file that changed in the same way share a line."""
    groups: dict[tuple[str, str, str], list[CaseChange]] = {}
    for change in changes:
        how = "; ".join(filter(None, [change.transition, change.cause]))
        groups.setdefault((change.asset, change.result.place, how), []).append(change)
    for (asset, place, how), group in list(groups.items())[:_CHANGES_SHOWN]:
        names = ", ".join(change.result.case for change in group)
        cases = f"{asset}::{names}" if len(group) <= 5 else f"{asset}, {counted(len(group), 'case')}"
        say(f"  {cases} on {place}: {how}")
        after = group[0].after
        if after and after.message and group[0].is_regression and not after.is_flaky:
            say(f"      {first_line(after.message)}", "dim")
    if len(groups) > _CHANGES_SHOWN:
        say(f"  [{len(groups) - _CHANGES_SHOWN:,} more lines; --json has every case]")


@command.command()
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option("--output", type=PATH, metavar="FILE", help="Write the run here, as `run --json` would.")
@click.option("--junit", type=PATH, metavar="FILE", help="Write it as a JUnit XML report.")
@click.option("--label", metavar="TEXT", help="A name for it.  [default: the one that its parts share]")
@workspace_option
@json_option
def merge(
    runs: tuple[str, ...],
    output: Path | None,
    junit: Path | None,
    label: str | None,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Join the runs of shards and machines into one, and record it for `coverage`.

    A missing or doubled shard is an error, as is a mix of different revisions.
    """
    report = assetgen.results_merge(runs, output=output, junit=junit, label=label, workspace=workspace)
    if report.record:
        warn(f"Recorded in {report.record}")
    print_report(report, as_json, lambda report: _print_merged(report, len(runs)), report.warnings)


def _print_merged(report: "ResultsMergeReport", parts: int) -> None:
    run = report.run
    say(
        f"Merged {counted(parts, 'run')} into {run.id}: {counted(len(run.results), 'result')} "
        f"on {', '.join(run.places)}, with {counted(len(run.failures), 'failure')}."
    )


@command.command("report")
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@click.option("--html", type=PATH, metavar="FILE", help="Write one page that needs no server or network.")
@click.option("--markdown", is_flag=True, help="Print a summary for a pull request or a CI job.")
@click.option("--baseline", metavar="RUN", help="The run to compare with.  [default: the last but one]")
@production_option
@workspace_option
@json_option
def report_on(
    runs: tuple[str, ...],
    html: Path | None,
    markdown: bool,
    baseline: str | None,
    production_file: Path | None,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Report on the newest of these runs: changes, failures, coverage, and the trend over them all.

    With no RUN, it takes the workspace's 30 newest.
    """
    if markdown and as_json:
        raise InputError("Give either --markdown or --json, not both.")
    if not (html or markdown or as_json):
        raise InputError("Say which report you want: --html FILE, --markdown or --json.")
    report = assetgen.results_report(
        runs, baseline=baseline, html=html, production=production_file, workspace=workspace
    )
    if html:
        warn(f"Wrote {html}")
    print_report(report, as_json, lambda report: say(report.markdown) if markdown else None, report.warnings)
