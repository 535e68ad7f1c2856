"""`assetgen ir`"""

from pathlib import Path

import click

from assetgen.cli.options import (
    PATH,
    input_option,
    json_option,
    kind_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import print_report, say, warn, working
from assetgen.documents.text import counted
from assetgen.errors import InputError
from assetgen.graphs.host import DEFAULT_TIMEOUT
from assetgen.graphs.lines import one_line
from assetgen.graphs.listing import GraphKind
from assetgen.jobs.graphs.ir import RAW_STANDS_ALONE, IrDiffReport, IrReport, ir, ir_diff

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


@click.command("ir")
@click.argument("targets", nargs=-1, metavar="[SET|NAME|PATH]...")
@kind_option("The bytecode's graph needs no torch; the others are TorchScript's own.")
@click.option("--case", "cases", multiple=True, metavar="GLOB", help="Show these cases. Repeatable.")
@click.option("--method", "methods", multiple=True, metavar="GLOB", help="Show these methods. Repeatable.")
@click.option("--raw", is_flag=True, help="Show the bytecode's instructions.")
@click.option("--unfolded", is_flag=True, help="Show each read of an attribute, as --out and --json do.")
@click.option("--dot", is_flag=True, help="Write Graphviz's DOT.")
@click.option("--diff", is_flag=True, help="Compare the graphs of two targets; exit with 1 if they differ.")
@click.option("--out", type=PATH, metavar="DIR", help="Write a file for each model there.")
@input_option
@timeout_option(DEFAULT_TIMEOUT, "each graph that torch makes")
@workspace_option
@json_option
def command(
    targets: tuple[str, ...],
    kind: GraphKind,
    cases: tuple[str, ...],
    methods: tuple[str, ...],
    raw: bool,
    unfolded: bool,
    dot: bool,
    diff: bool,
    out: Path | None,
    input_files: tuple[str, ...],
    timeout: float,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Show the graphs of assets or any .ptl files.

    Without --case or --method it shows each asset's cases, and any other model's `forward`.
    """
    if not diff:
        with working("Reading graphs"):
            report = ir(
                targets,
                kind=kind,
                cases=cases,
                methods=methods,
                raw=raw,
                folded=not (unfolded or dot or out or as_json),
                dot=dot,
                out=out,
                inputs=input_files,
                timeout=timeout,
                workspace=workspace,
            )
        print_report(report, as_json, _print_written if out else _print_graphs, report.warnings)
    if raw:
        raise InputError(RAW_STANDS_ALONE)
    if dot or out or len(targets) != 2:
        raise InputError("--diff takes two targets, the old and the new, and neither --dot nor --out.")
    old, new = targets
    with working("Comparing graphs"):
        comparison = ir_diff(
            old,
            new,
            kind=kind,
            cases=cases,
            methods=methods,
            inputs=input_files,
            timeout=timeout,
            workspace=workspace,
        )
    print_report(comparison, as_json, lambda report: _print_diff(report, old, new), comparison.warnings)


def _print_written(report: IrReport) -> None:
    say("\n".join(f"wrote {path}" for path in report.written) or "wrote nothing")


def _print_graphs(report: IrReport) -> None:
    if report.shown:
        click.echo(report.text, nl=False)


def _print_diff(report: IrDiffReport, old: str, new: str) -> None:
    for difference in report.differences:
        say(one_line(f"--- {old}::{difference.name}"), "bold")
        say(one_line(f"+++ {new}::{difference.name}"), "bold")
        for line in difference.lines:
            say(line.text, _DIFF_STYLES.get(line.text[0], ""))
    say(f"{counted(len(report.differences), 'graph')} changed, {len(report.unchanged):,} unchanged")
    warn(f"This compares {report.compared}. `assetgen storage diff` compares those too.")
