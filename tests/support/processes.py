"""Starting the command as a process of its own, and watching what it starts."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from support import require
from support.commands import EXECUTABLE


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def is_alive(pid):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def processes_using(folder):
    """The ids of the processes that have a path under `folder` as an argument or as their output."""
    require(Path("/proc/self").exists(), "processes are found through /proc")
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if os.fsencode(folder) in file.read_bytes() + bytes((file.parent / "fd/1").readlink()):
                found.append(int(file.parent.name))
    return found


@contextlib.contextmanager
def started(*arguments, scratch, **options):
    """The command as a process of its own, with its temporary files under `scratch`."""
    scratch.mkdir()
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    environment = os.environ | {"TMPDIR": str(scratch)}
    # A shell starts background jobs with Ctrl-C ignored, and their children would inherit that.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([EXECUTABLE, *arguments], env=environment, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_for_a_loaded_model(scratch):
    wait_until(lambda: any(b'"loaded"' in file.read_bytes() for file in scratch.glob("*/results")))
