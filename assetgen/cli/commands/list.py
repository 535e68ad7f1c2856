"""`assetgen list`"""

from pathlib import Path

import click

from assetgen.cli.options import (
    builtin_option,
    declared_assets,
    json_option,
    modules_option,
    workspace_option,
)
from assetgen.cli.output import print_json, print_table
from assetgen.project.workspace import SETS, Workspace


@click.command("list")
@modules_option
@builtin_option
@workspace_option
@json_option
def command(modules: tuple[Path, ...], builtin: bool | None, workspace: Workspace, as_json: bool) -> None:
    """List the assets that can be generated."""
    existing = {file for asset_set in SETS.values() for file in workspace.files(asset_set)}
    assets = [
        {
            "name": entry.name,
            "platforms": entry.platforms,
            "needs": entry.needs,
            "engine": entry.engine,
            "module": entry.module,
            "generated": [
                set_name
                for set_name, each in SETS.items()
                if workspace.folder(each.platform) / each.file_name(entry.name) in existing
            ],
        }
        for entry in declared_assets(modules, builtin).values()
    ]
    if as_json:
        print_json({"assets": assets})
        return
    print_table(
        ["asset", "platforms", "needs", "generated"],
        (
            [
                str(asset["name"]),
                *(", ".join(asset[key]) or "-" for key in ("platforms", "needs", "generated")),
            ]
            for asset in assets
        ),
    )
