"""`assetgen production`"""

from pathlib import Path

import click

from assetgen.cli.options import PATH, json_option, workspace_option
from assetgen.cli.output import print_json, warn
from assetgen.coverage.production import format_production_list
from assetgen.files import refuse_to_overwrite, write_atomically
from assetgen.operations.scan import count_operators
from assetgen.operations.selection import select_files
from assetgen.text import counted
from assetgen.workspace import Workspace


@click.group("production")
def command() -> None:
    """Make the operator list that coverage is measured against."""


@command.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--output", type=PATH, metavar="FILE", help="Write the list here.  [default: print it]")
@workspace_option
@json_option
def scan(paths: tuple[str, ...], output: Path | None, workspace: Workspace, as_json: bool) -> None:
    """Count, for each operator, the .ptl files that use it."""
    files = select_files(paths, workspace)
    refuse_to_overwrite(output, files)
    counts, names = count_operators(files), [file.stem for file in files]
    if output:
        write_atomically(output, format_production_list(counts, names))
        warn(f"Wrote {counted(len(counts), 'operator')} of {counted(len(files), 'model')} to {output}.")
    if as_json:
        print_json({"models": names, "root_operators": counts})
    elif not output:
        click.echo(format_production_list(counts, names), nl=False)
