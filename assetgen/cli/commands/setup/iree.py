"""`assetgen setup iree`"""

import click

from assetgen.cli.output import say, working
from assetgen.porting.environments import install


@click.command("iree")
def command() -> None:
    """Install IREE, to port cases to."""
    with working("Installing IREE"):
        python = install("iree")
    say(f"Installed IREE for {python}\nUse it with `assetgen port --to iree`.")
