"""Runs one of assetgen's commands in a process of its own, for a front end that shows what it prints."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

from assetgen.system.cancellation import pause
from assetgen.system.processes import running, scratch_folder

_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class CommandOutput:
    exit_status: int
    lines: Sequence[str]  # of stdout, and then of stderr


def run_command(words: Sequence[str]) -> CommandOutput:
    """Cancelling ends it, with all that it started."""
    with scratch_folder("command") as folder:
        files = folder / "stdout", folder / "stderr"
        command = [sys.executable, "-m", "assetgen", *words]
        with (
            files[0].open("wb") as stdout,
            files[1].open("wb") as stderr,
            running(command, stdout=stdout, stderr=stderr) as process,
        ):
            while process.poll() is None:
                pause(_POLL_SECONDS)
        lines = [line for file in files for line in file.read_text(errors="replace").splitlines()]
    return CommandOutput(process.returncode, lines)
