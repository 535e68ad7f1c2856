"""`assetgen coverage`"""

from pathlib import Path

import click

from assetgen.cli.coverage_table import print_page, print_usage
from assetgen.cli.options import PATH, json_option, production_option, workspace_option
from assetgen.cli.output import conclude, print_json, warn
from assetgen.coverage.level import CHECKED, PASSED, PRESENT
from assetgen.coverage.markdown import to_markdown
from assetgen.coverage.tables import CoveragePage, comparison_page, coverage_page
from assetgen.errors import InputError
from assetgen.jobs.coverage.measure import CoverageReport, measure_coverage

_ROWS_SHOWN = 15


@click.command("coverage")
@click.argument("targets", nargs=-1, metavar="[SET|NAME|PATH]...")
@production_option
@click.option(
    "--runtime", metavar="NAME|FILE", help="Measure against every operator that this runtime can run."
)
@click.option(
    "--selected-ops",
    type=PATH,
    metavar="FILE",
    help="Measure against the operators of this selective build.  [default: the project's]",
)
@click.option(
    "--device",
    "device_ids",
    multiple=True,
    metavar="ID",
    help="Add what has passed on this device, or on all that have run records. Repeatable.",
)
@click.option(
    "--against", multiple=True, metavar="TARGET", help="Show what is gained and lost since these. Repeatable."
)
@click.option(
    "--operator", "patterns", multiple=True, metavar="GLOB", help="Show the cases that cover it. Repeatable."
)
@click.option("--all", "show_all", is_flag=True, help=f"List every operator, not the {_ROWS_SHOWN} heaviest.")
@click.option("--output", type=PATH, metavar="FILE", help="Also write upstream's coverage.yaml.")
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    metavar="PERCENT",
    help="Exit with 1 if a smaller share of the operators is covered at --level.",
)
@click.option(
    "--level",
    "level_kind",
    type=click.Choice([PRESENT, CHECKED, PASSED]),
    default=PRESENT,
    show_default=True,
    help="What counts as covered, for the gaps and for --fail-under.",
)
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown, for a pull request.")
@workspace_option
@json_option
def command(
    targets: tuple[str, ...],
    production_file: Path | None,
    runtime: str | None,
    selected_ops: Path | None,
    device_ids: tuple[str, ...],
    against: tuple[str, ...],
    patterns: tuple[str, ...],
    show_all: bool,
    output: Path | None,
    fail_under: float | None,
    level_kind: str,
    as_markdown: bool,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Measure assets or any .ptl files against production operators.

    \b
    present   the operator is in the bytecode
    checked   a passing case targets it, and fails when its result is wrong
    passed    the latest result of such a case on --device is a pass

    Desktop-only assets are reported apart, and never count for a phone.
    """
    if as_json and as_markdown:
        raise InputError("Give either --json or --markdown, not both.")
    if patterns and (against or as_markdown):
        raise InputError("--operator lists cases in place of a report; leave out --against and --markdown.")

    report = measure_coverage(
        targets,
        production=production_file,
        runtime=runtime,
        selected_ops=selected_ops,
        devices=device_ids,
        against=against,
        operators=patterns,
        level=level_kind,
        fail_under=fail_under,
        output=output,
        workspace=workspace,
    )
    for warning in report.warnings:
        warn(warning)
    if as_json:
        print_json(report.to_dict())
    elif report.usages:
        print_usage(report.usages, report.coverage.production)
    elif as_markdown:
        click.echo(to_markdown(_page(report, level_kind, show_all)), nl=False)
    else:
        print_page(_page(report, level_kind, show_all))
    for shortfall in report.shortfalls:
        warn(shortfall)
    conclude(report.exit_status)


def _page(result: CoverageReport, level_kind: str, show_all: bool) -> CoveragePage:
    limit = None if show_all else _ROWS_SHOWN
    if result.comparison:
        return comparison_page(result.comparison, limit)
    return coverage_page(
        result.coverage, result.coverage.headline.levels_of(level_kind), limit, result.dtype_gaps
    )
