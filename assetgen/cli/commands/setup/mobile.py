"""`assetgen setup mobile`"""

import os
import sys
from pathlib import Path

import click

from assetgen.cli.options import PATH
from assetgen.cli.output import say, steps, warn, working
from assetgen.devices.debian import install_command, missing_packages
from assetgen.devices.mobile.provider import DRIVER
from assetgen.devices.mobile.runner import set_up_custom, set_up_debians
from assetgen.errors import InputError, UnavailableError


@click.command("mobile")
@click.option("--libtorch", type=PATH, metavar="DIR", help="Link to your own lite build for this machine.")
@click.option("--release", metavar="X.Y.Z", help="The release of that build.  [default: its version.txt]")
@click.option("--mirror", metavar="URL", help="The Debian mirror to download from.  [default: apt's]")
@click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Compilers to run at once, of up to 1 GB each.  [default: one for each core]",
)
def command(libtorch: Path | None, release: str | None, mirror: str | None, jobs: int | None) -> None:
    """Build PyTorch's lite runtime, with Vulkan, for this machine.

    It compiles release 1.13.1 from Debian's source package, which takes 10 to 20 minutes on two cores.
    After Ctrl-C, the same command goes on where it stopped.
    """
    if sys.platform != "linux":
        raise UnavailableError("The mobile device needs Linux. On a Mac, use ios:NAME or avd:NAME.")
    if release and not libtorch:
        raise InputError("--release names the release of your own build, so it needs --libtorch.")
    if libtorch:
        with working("Linking the runner"):
            runner = set_up_custom(libtorch, release)
    else:
        with steps() as report:
            runner = set_up_debians(mirror, jobs or len(os.sched_getaffinity(0)), report)
    if missing := missing_packages(DRIVER):
        warn(f"Vulkan cases need a driver. For one that needs no GPU:\n{install_command(missing)}")
    say(f"Built {runner.runtime}. Use it with --device mobile.")
