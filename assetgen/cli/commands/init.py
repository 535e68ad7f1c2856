"""`assetgen init`"""

import click

from assetgen.cli.output import say
from assetgen.project.settings import find_project
from assetgen.project.starter import start_project


@click.command("init")
def command() -> None:
    """Start a project here: write assetgen.toml and a first module."""
    for file in start_project():
        say(f"Wrote {file}")
    if find_project().large_files == "lfs":
        say("Stored files over 5 MB will go to Git LFS, which needs `git lfs install` once on each machine.")
    say("\nNext: `assetgen generate`, and then `assetgen run` or `pytest --assetgen`.")
