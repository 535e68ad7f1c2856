"""`assetgen classify`"""

import textwrap
from pathlib import Path
from typing import Any

import click

from assetgen.cli.options import PATH, json_option, kind_option, workspace_option
from assetgen.cli.output import print_json, print_table, say, warn, working
from assetgen.documents.text import counted
from assetgen.graphs.classes import GraphClass
from assetgen.graphs.listing import GraphKind, summarize_skips
from assetgen.graphs.logs import format_list
from assetgen.operations.classify import classify, select_sources
from assetgen.operations.ir import Query
from assetgen.project.workspace import Workspace
from assetgen.system.files import refuse_to_overwrite, write_atomically

_SIGNATURE_WIDTH = 70
_NO_OPERATORS = "(no operators)"


@click.command("classify")
@click.argument("targets", nargs=-1, metavar="[SET|NAME|PATH]...")
@kind_option("Which graphs to take from models.")
@click.option("--members", is_flag=True, help="List every graph under its whole signature.")
@click.option("--output", type=PATH, metavar="FILE", help="Write the representatives as a TorchBench list.")
@workspace_option
@json_option
def command(
    targets: tuple[str, ...],
    kind: GraphKind,
    members: bool,
    output: Path | None,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Group graphs of the same structure, and pick the longest of each class.

    A PATH is a model, an IR dump, a TorchBench list of graphs, or a folder of models or of .log dumps.
    """
    sources = select_sources(targets, workspace)
    refuse_to_overwrite(output, [*sources.models, *sources.texts])
    with working("Classifying graphs"):
        result = classify(sources, Query(kind))
    skipped = {listing.title: listing.skipped for listing in result.skipped if listing.skipped}
    for message in summarize_skips(skipped):
        warn(message)
    if output:
        write_atomically(output, format_list(found.representative for found in result.classes))

    if as_json:
        print_json({"classes": [_describe(found) for found in result.classes], "skipped": skipped})
        return
    if members:
        for found in result.classes:
            _print_members(found)
    else:
        print_table([">graphs", "representative", "signature"], map(_row, result.classes))
    graphs = counted(sum(len(found.members) for found in result.classes), "graph")
    say(f"{graphs} in {len(result.classes):,} {'class' if len(result.classes) == 1 else 'classes'}")


def _row(found: GraphClass) -> list[str]:
    signature = textwrap.shorten(found.signature or _NO_OPERATORS, _SIGNATURE_WIDTH, placeholder=" ...")
    return [f"{len(found.members):,}", found.representative.name, signature]


def _print_members(found: GraphClass) -> None:
    say(found.signature or _NO_OPERATORS, "bold")
    representative = found.representative
    for member in found.members:
        say(f"    {member.name}{' (representative)' if member is representative else ''}")


def _describe(found: GraphClass) -> dict[str, Any]:
    return {
        "signature": found.signature,
        "representative": found.representative.name,
        "members": [member.name for member in found.members],
    }
