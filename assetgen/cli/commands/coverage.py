"""`assetgen coverage`"""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import click

from assetgen.cli.coverage_table import print_levels
from assetgen.cli.options import PATH, json_option, production_option, workspace_option
from assetgen.cli.output import print_json, print_table, say, warn
from assetgen.coverage.measure import Coverage, Level, measure
from assetgen.coverage.production import load_production_list
from assetgen.coverage.report import to_document, to_upstream_yaml
from assetgen.errors import InputError, did_you_mean
from assetgen.files import refuse_to_overwrite, write_atomically
from assetgen.operations.selection import select_files
from assetgen.workspace import Workspace

_GAPS_SHOWN = 15


@click.command("coverage")
@click.argument("targets", nargs=-1, metavar="[SET|NAME|PATH]...")
@production_option
@click.option("--operator", "patterns", multiple=True, metavar="GLOB", help="Show the cases that cover it.")
@click.option("--all", "show_all", is_flag=True, help=f"List every gap, not the {_GAPS_SHOWN} heaviest.")
@click.option("--output", type=PATH, metavar="FILE", help="Also write upstream's coverage.yaml.")
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    metavar="PERCENT",
    help="Exit with 1 if a smaller share of the operators is covered at --level.",
)
@click.option(
    "--level",
    "level_name",
    type=click.Choice(["present", "checked"]),
    default="present",
    show_default=True,
    help="What counts as covered, for the gaps and for --fail-under.",
)
@workspace_option
@json_option
@click.pass_context
def command(
    context: click.Context,
    targets: tuple[str, ...],
    production_file: Path | None,
    patterns: tuple[str, ...],
    show_all: bool,
    output: Path | None,
    fail_under: float | None,
    level_name: str,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Measure assets or any .ptl files against production operators.

    An operator is *present* if it is in the bytecode, and *checked* if a passing case targets it,
    executes it and has its result compared.
    """
    production = load_production_list(production_file)
    files = select_files(targets, workspace)
    refuse_to_overwrite(output, [production_file, *files])
    coverage = measure(files, production)
    level = coverage.checked if level_name == "checked" else coverage.present
    operators = [operator for pattern in patterns for operator in _matching(pattern, coverage)]
    for file in coverage.altered:
        warn(f"{file} was changed after it was generated, so none of its cases counts as checked.")
    if output:
        write_atomically(output, to_upstream_yaml(coverage))

    if as_json:
        print_json(to_document(coverage))
    elif operators:
        _print_operators(operators, coverage)
    else:
        print_levels(coverage)
        _print_gaps(level, level_name, show_all)
    if fail_under is not None and level.percent < fail_under:
        warn(f"{level.percent:.2f}% of the operators are {level_name}, which is under {fail_under:g}%.")
        context.exit(1)


def _print_gaps(level: Level, level_name: str, show_all: bool) -> None:
    gaps = list(level.uncovered.items())
    shown = gaps if show_all else gaps[:_GAPS_SHOWN]
    if shown:
        say()
        print_table(
            [f"not {level_name}", ">weight"], ([operator, f"{weight:,}"] for operator, weight in shown)
        )
    if len(shown) < len(gaps):
        say(f"and {len(gaps) - len(shown)} more; --all lists them")


def _matching(pattern: str, coverage: Coverage) -> list[str]:
    known = sorted({*coverage.production.counts, *coverage.present.users})
    matches = [operator for operator in known if fnmatchcase(operator, pattern)]
    if not matches:
        raise InputError(f"Neither the list nor the files have {pattern}.{did_you_mean(pattern, known)}")
    return matches


def _print_operators(operators: Sequence[str], coverage: Coverage) -> None:
    production = coverage.production
    for operator in operators:
        weight = f"weight {production.counts[operator]:,}" if operator in production.counts else "not"
        say(f"{operator} ({weight} in {production.name})", "bold")
        checkers = coverage.checked.users.get(operator, [])
        others = [user for user in coverage.present.users.get(operator, []) if user not in checkers]
        for line in [f"checked by {user}" for user in checkers] + [f"present in {user}" for user in others]:
            say(f"    {line}")
        if not checkers and not others:
            say("    not covered")
