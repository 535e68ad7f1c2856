"""`assetgen ir`"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from assetgen.cli.options import (
    PATH,
    json_option,
    kind_option,
    npy_input_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import print_json, say, warn, working
from assetgen.documents.text import counted
from assetgen.errors import InputError
from assetgen.graphs.host import DEFAULT_TIMEOUT
from assetgen.graphs.lines import one_line
from assetgen.graphs.listing import Choice, GraphKind, GraphListing, summarize_skips
from assetgen.operations.ir import GraphComparison, Query, as_dot, as_text, compare, dump_paths, list_graphs
from assetgen.operations.selection import select_files, select_one_file
from assetgen.project.workspace import Workspace
from assetgen.system.files import write_atomically

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


@click.command("ir")
@click.argument("targets", nargs=-1, metavar="[SET|NAME|PATH]...")
@kind_option("The bytecode's graph needs no torch; the others are TorchScript's own.")
@click.option("--case", "cases", multiple=True, metavar="GLOB", help="Show these cases. Repeatable.")
@click.option("--method", "methods", multiple=True, metavar="GLOB", help="Show these methods. Repeatable.")
@click.option("--raw", is_flag=True, help="Show the bytecode's instructions.")
@click.option("--dot", is_flag=True, help="Write Graphviz's DOT.")
@click.option("--diff", is_flag=True, help="Compare two files or revisions, and exit with 1 if they differ.")
@click.option("--out", type=PATH, metavar="DIR", help="Write a file for each model there.")
@npy_input_option
@timeout_option(DEFAULT_TIMEOUT, "each graph that torch makes")
@workspace_option
@json_option
@click.pass_context
def command(
    context: click.Context,
    targets: tuple[str, ...],
    kind: GraphKind,
    cases: tuple[str, ...],
    methods: tuple[str, ...],
    raw: bool,
    dot: bool,
    diff: bool,
    out: Path | None,
    input_files: tuple[Path, ...],
    timeout: float,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Show the graphs of assets or any .ptl files.

    Without --case or --method it shows each asset's cases, and any other model's `forward`.
    """
    if raw and (dot or diff or kind is not GraphKind.BYTECODE):
        raise InputError("--raw lists the bytecode's instructions; leave out --dot, --diff and --kind.")
    if diff and (dot or out or len(targets) != 2):
        raise InputError("--diff takes two targets, the old and the new, and neither --dot nor --out.")
    query = Query(kind, Choice(cases, methods), raw, input_files, timeout)
    if diff:
        old, new = (select_one_file(target, workspace) for target in targets)
        with working("Comparing graphs"):
            comparison = compare(old, new, query)
        _report_comparison(comparison, targets, as_json)
        context.exit(1 if comparison.differences or not comparison.unchanged else 0)

    files = select_files(targets, workspace)
    with working("Reading graphs"):
        listings = list(list_graphs(files, query))
    shown = [listing for listing in listings if not listing.skipped]
    _warn_of_skips(listings)
    written = _write(shown, dump_paths(files, out, query, dot=dot), dot) if out else []
    if as_json:
        graphs = [_describe(listing, dot) for listing in listings]
        print_json({"graphs": graphs, "written": [str(path) for path in written]})
    elif out:
        say("\n".join(f"wrote {path}" for path in written) or "wrote nothing")
    elif shown:
        click.echo(as_dot(shown) if dot else as_text(shown), nl=False)
    context.exit(0 if shown else 1)


def _write(listings: Sequence[GraphListing], paths: Mapping[Path, Path], dot: bool) -> list[Path]:
    written = []
    for file, path in paths.items():
        if own := [listing for listing in listings if listing.file == file]:
            write_atomically(path, as_dot(own) if dot else as_text(own))
            written.append(path)
    return written


def _warn_of_skips(listings: Sequence[GraphListing]) -> None:
    for message in summarize_skips({each.title: each.skipped for each in listings if each.skipped}):
        warn(message)


def _describe(listing: GraphListing, dot: bool) -> dict[str, Any]:
    return {
        "file": str(listing.file),
        "name": listing.name,
        "kind": listing.kind.value,
        "skipped": listing.skipped,
        "notes": list(listing.graph.notes) if listing.graph else [],
        "lines": [line._asdict() for line in listing.lines],
        **({"dot": as_dot([listing])} if dot and listing.graph else {}),
    }


def _report_comparison(comparison: GraphComparison, targets: Sequence[str], as_json: bool) -> None:
    _warn_of_skips(comparison.skipped)
    if as_json:
        print_json(
            {
                "changed": {each.name: [line.text for line in each.lines] for each in comparison.differences},
                "unchanged": comparison.unchanged,
                "skipped": {listing.title: listing.skipped for listing in comparison.skipped},
            }
        )
        return
    for difference in comparison.differences:
        for mark, target in zip(("---", "+++"), targets, strict=True):
            say(one_line(f"{mark} {target}::{difference.name}"), "bold")
        for line in difference.lines:
            say(line.text, _DIFF_STYLES.get(line.text[0], ""))
    say(f"{counted(len(comparison.differences), 'graph')} changed, {len(comparison.unchanged):,} unchanged")
