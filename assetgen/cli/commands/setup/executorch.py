"""`assetgen setup executorch`"""

import click

from assetgen.cli.output import say, working
from assetgen.porting.environments import install


@click.command("executorch")
def command() -> None:
    """Install ExecuTorch, to port cases to."""
    with working("Installing ExecuTorch"):
        python = install("executorch")
    say(f"Installed ExecuTorch for {python}\nUse it with `assetgen port --to executorch`.")
