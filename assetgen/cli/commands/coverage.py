"""`assetgen coverage`"""

from pathlib import Path

import click

from assetgen.cli.coverage_table import print_page, print_usage
from assetgen.cli.options import PATH, json_option, production_option, workspace_option
from assetgen.cli.output import print_json, warn
from assetgen.coverage.level import CHECKED, PASSED, PRESENT
from assetgen.coverage.markdown import to_markdown
from assetgen.coverage.measure import Scope
from assetgen.coverage.report import comparison_document, to_document, to_upstream_yaml, usage_document
from assetgen.coverage.tables import Page, comparison_page, coverage_page
from assetgen.coverage.usage import find_usage
from assetgen.errors import InputError
from assetgen.files import refuse_to_overwrite, write_atomically
from assetgen.operations.coverage import Survey, survey_coverage
from assetgen.workspace import Workspace

_ROWS_SHOWN = 15


@click.command("coverage")
@click.argument("targets", nargs=-1, metavar="[SET|NAME|PATH]...")
@production_option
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
@click.pass_context
def command(
    context: click.Context,
    targets: tuple[str, ...],
    production_file: Path | None,
    device_ids: tuple[str, ...],
    against: tuple[str, ...],
    patterns: tuple[str, ...],
    show_all: bool,
    output: Path | None,
    fail_under: float | None,
    level_kind: str,
    as_markdown: bool,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Measure assets or any .ptl files against production operators.

    \b
    present   the operator is in the bytecode
    checked   a passing case targets it, executes it and has its result compared
    passed    the latest result of such a case on --device is a pass

    Desktop-only assets are reported apart, and never count for a phone.
    """
    if as_json and as_markdown:
        raise InputError("Give either --json or --markdown, not both.")
    if patterns and (against or as_markdown):
        raise InputError("--operator lists cases in place of a report; leave out --against and --markdown.")
    if level_kind == PASSED and not device_ids:
        raise InputError("--level passed needs a device; add --device ID.")

    survey = survey_coverage(
        targets, workspace, production_file=production_file, device_ids=device_ids, against=against
    )
    coverage, usages = survey.coverage, find_usage(survey.coverage, patterns)
    if output:
        refuse_to_overwrite(output, [production_file, *survey.files])
        write_atomically(output, to_upstream_yaml(coverage))
    for warning in survey.warnings:
        warn(warning)

    if usages and as_json:
        print_json(usage_document(usages, coverage.production))
    elif usages:
        print_usage(usages, coverage.production)
    elif as_json:
        print_json(comparison_document(survey.comparison) if survey.comparison else to_document(coverage))
    elif as_markdown:
        click.echo(to_markdown(_page(survey, level_kind, show_all)), nl=False)
    else:
        print_page(_page(survey, level_kind, show_all))

    if fail_under is not None and (shortfalls := _shortfalls(coverage.headline, level_kind, fail_under)):
        warn("\n".join(shortfalls))
        context.exit(1)


def _page(survey: Survey, level_kind: str, show_all: bool) -> Page:
    limit = None if show_all else _ROWS_SHOWN
    if survey.comparison:
        return comparison_page(survey.comparison, limit)
    return coverage_page(survey.coverage, survey.coverage.headline.levels_of(level_kind), limit)


def _shortfalls(scope: Scope, level_kind: str, percent: float) -> list[str]:
    return [
        f"Under {percent:g}%: the {scope.name} assets have {len(level.covered):,} of the "
        f"{len(level.production.counts):,} operators of {level.production.name} {level.name} "
        f"({level.percent:.2f}%)."
        for level in scope.levels_of(level_kind)
        if not level.percent >= percent  # so that nan, which Click lets through, opens no gate
    ]
