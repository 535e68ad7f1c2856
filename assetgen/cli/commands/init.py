"""`assetgen init`"""

import click

from assetgen.cli.output import say
from assetgen.project.starter import start_project


@click.command("init")
def command() -> None:
    """Start a project here: write assetgen.toml and a first module."""
    for file in start_project():
        say(f"Wrote {file}")
    say("\nNext: `assetgen generate`, and then `assetgen run` or `pytest --assetgen`.")
