"""`assetgen setup arm64`"""

import click

from assetgen.cli.output import say, working
from assetgen.devices.arm64 import RUNTIME, build_runner


@click.command("arm64")
def command() -> None:
    """Build the C++ runner against torch 2.1.0's ARM kernels.

    It runs under QEMU, or directly on an ARM Linux host.
    """
    with working("Building the arm64 runner"):
        build_runner()
    say(f"Built {RUNTIME}. Use it with --device arm64.")
