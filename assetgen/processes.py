"""Running and ending child processes, and saying how they ended."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from assetgen.errors import UnavailableError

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


def last_line(log: str) -> str:
    return log.strip().rpartition("\n")[2] or "no message"


def run_tool(command: Sequence[str | Path], *, timeout: float) -> str:
    """Run a program to its end, and return its standard output. Any failure is an `UnavailableError`."""
    name = Path(command[0]).name
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise UnavailableError(f"Cannot start {command[0]}: {error.strerror}.") from error
    with process:
        try:
            output, errors = (
                stream.decode(errors="replace") for stream in process.communicate(timeout=timeout)
            )
        except BaseException as error:
            kill_group(process)
            if isinstance(error, subprocess.TimeoutExpired):
                raise UnavailableError(f"{name} did not finish within {timeout:g} s.") from error
            raise
    if process.returncode:
        complaint = (errors.strip() or output.strip())[-_LOG_TAIL_BYTES:]
        raise UnavailableError(f"{name} {describe_exit(process.returncode)}: {complaint}")
    return output
