"""`assetgen setup ios`"""

from pathlib import Path

import click

from assetgen.cli.options import PATH
from assetgen.cli.output import say, working
from assetgen.devices.ios.runner import build_runner


@click.command("ios")
@click.option(
    "--libtorch",
    type=PATH,
    required=True,
    metavar="DIR",
    help="The unpacked LibTorch-Lite pod, or a PyTorch checkout built for the simulator.",
)
def command(libtorch: Path) -> None:
    """Build the C++ runner for iOS simulators."""
    with working("Building the simulator's runner"):
        runner = build_runner(libtorch)
    say(f"Built {runner.executable} ({runner.architecture}, LibTorch-Lite {runner.torch_version})")
    say("Use it with --device ios:NAME; `assetgen devices` lists the simulators.")
