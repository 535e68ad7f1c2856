"""`assetgen setup native`"""

import click

from assetgen.cli.output import say, working
from assetgen.devices.native import build_runner


@click.command("native")
def command() -> None:
    """Build the C++ runner against the installed torch."""
    with working("Building the native runner"):
        runner = build_runner()
    say(f"Built {runner}\nUse it with --device native.")
