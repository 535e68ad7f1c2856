"""Options that several commands share."""

from pathlib import Path

import click

from assetgen.workspace import Workspace

PATH = click.Path(path_type=Path, readable=False)  # the operations explain a bad path, in one line
SECONDS = click.FloatRange(min=0, min_open=True, max=1_000_000)


def _choose_workspace(context: click.Context, parameter: click.Parameter, root: Path | None) -> Workspace:
    """The option may stand before the command's name or after it."""
    if root is not None:
        context.meta["workspace"] = root
    return Workspace(context.meta.get("workspace", Path()))


workspace_option = click.option(
    "--workspace",
    type=PATH,
    metavar="DIR",
    callback=_choose_workspace,
    help="The folder that holds assets and run records.  [default: the current one]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
modules_option = click.option(
    "--module",
    "modules",
    type=PATH,
    multiple=True,
    envvar="ASSETGEN_MODULES",
    show_envvar=True,
    help="A Python file or folder that declares assets of your own. Repeatable.",
)
production_option = click.option(
    "--production",
    "production_file",
    type=PATH,
    metavar="FILE",
    help="A YAML list of `root_operators` to measure against.  [default: assetgen's own]",
)
