"""Ending child processes, and saying how they ended."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

_LOG_TAIL_BYTES = 4000


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    """End a child that was started in a session of its own, and everything that it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    try:
        return f"was killed by {signal.Signals(-status).name}"
    except ValueError:
        return f"was killed by signal {-status}"


def log_tail(path: Path) -> str:
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - _LOG_TAIL_BYTES))
        return stream.read().decode(errors="replace").strip()
