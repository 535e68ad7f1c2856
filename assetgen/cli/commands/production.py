"""`assetgen production`"""

from pathlib import Path

import click

from assetgen.cli.options import PATH, json_option, workspace_option
from assetgen.cli.output import print_json, warn
from assetgen.coverage.production import OperatorCounts
from assetgen.documents.text import counted
from assetgen.operations.scan import DEFAULT_NAMESPACES, import_lists, namespaces_of, scan_models
from assetgen.operations.selection import select_files
from assetgen.project.workspace import Workspace
from assetgen.system.files import refuse_to_overwrite, write_atomically

_output_option = click.option(
    "--output", type=PATH, metavar="FILE", help="Write the list here.  [default: print it]"
)


@click.group("production")
def command() -> None:
    """Make the operator list that coverage is measured against."""


@command.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@_output_option
@workspace_option
@json_option
def scan(paths: tuple[str, ...], output: Path | None, workspace: Workspace, as_json: bool) -> None:
    """Count, for each operator, the .ptl files that use it."""
    files = select_files(paths, workspace)
    refuse_to_overwrite(output, files)
    _deliver(scan_models(files), output, as_json)


@command.command("import")
@click.argument("files", nargs=-1, required=True, type=PATH, metavar="FILE...")
@click.option(
    "--namespace",
    "namespaces",
    multiple=True,
    default=DEFAULT_NAMESPACES,
    show_default=True,
    metavar="NS",
    help="Keep the operators of this namespace, in place of the default ones. Repeatable.",
)
@_output_option
@json_option
def import_(files: tuple[Path, ...], namespaces: tuple[str, ...], output: Path | None, as_json: bool) -> None:
    """Count the operators in model configs, selective-build YAML or plain text."""
    refuse_to_overwrite(output, files)
    counts, left_out = import_lists(files, namespaces)
    _deliver(counts, output, as_json)
    if left_out:
        others = ", ".join(namespaces_of(left_out))
        warn(f"Left out {counted(len(left_out), 'operator')} in {others}; --namespace chooses what is kept.")


def _deliver(counts: OperatorCounts, output: Path | None, as_json: bool) -> None:
    if output:
        write_atomically(output, counts.to_yaml())
        warn(f"Wrote {counts.summary} to {output}.")
    if as_json:
        print_json(counts.to_document())
    elif not output:
        click.echo(counts.to_yaml(), nl=False)
