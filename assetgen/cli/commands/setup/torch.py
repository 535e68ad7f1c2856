"""`assetgen setup torch`"""

import sys

import click

from assetgen.cli.output import say, working
from assetgen.devices.host import install_torch


@click.command("torch")
@click.argument("version")
@click.option("--python", default=sys.executable, help="The Python to install it for.  [default: this one]")
def command(version: str, python: str) -> None:
    """Install another release of torch, to run on."""
    with working(f"Installing torch {version}"):
        executable = install_torch(version, python)
    say(f"Installed torch {version} for {executable}\nUse it with --device host:{version}.")
