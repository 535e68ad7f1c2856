"""`assetgen tui`"""

import sys
from pathlib import Path

import click

from assetgen.cli.options import (
    dependency_option,
    device_option,
    input_option,
    modules_option,
    production_option,
    workspace_option,
)
from assetgen.errors import InputError
from assetgen.workspace import Workspace


@click.command("tui")
@click.argument("targets", nargs=-1, metavar="[SET|NAME|PATH]...")
@device_option
@production_option
@click.option(
    "--runtime",
    metavar="NAME|FILE",
    help="The runtime to check against.  [default: the newest of each asset's phones]",
)
@dependency_option("The YAML of PyTorch's code analyzer.  [default: trace cases on this machine]")
@input_option
@modules_option
@workspace_option
def command(
    targets: tuple[str, ...],
    device_ids: tuple[str, ...],
    production_file: Path | None,
    runtime: str | None,
    dependency_file: Path | None,
    input_files: tuple[Path, ...],
    modules: tuple[Path, ...],
    workspace: Workspace,
) -> None:
    """Browse, run and regenerate the workspace's assets, or any .ptl files, in a terminal."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("The TUI needs a terminal; in a script or a pipe, use the commands in --help.")
    if targets:
        from assetgen.operations.selection import select_files

        select_files(targets, workspace)  # a mistyped name is better refused here than shown there
    from assetgen.tui.launch import launch
    from assetgen.tui.options import Options

    options = Options(
        workspace, targets, device_ids, production_file, runtime, dependency_file, input_files, modules
    )
    if status := launch(options):
        sys.exit(status)
