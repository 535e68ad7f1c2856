"""Calls a function in a Python process of its own, which is the only place where torch is imported."""

import contextlib
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from assetgen.errors import AssetgenError
from assetgen.system.cancellation import pause
from assetgen.system.custom_operators import VARIABLE, libraries_in_force
from assetgen.system.logs import keep_log, mention_log
from assetgen.system.processes import Process, describe_exit, last_line, log_tail, running, scratch_folder

# The current folder leaves the path first: in a PyTorch checkout it would hide the installed torch.
_START = """
import sys
if not sys.path[0]:
    del sys.path[0]
from multiprocessing.connection import Connection
from assetgen.system.worker_entry import answer
answer(sys.argv[1], Connection(int(sys.argv[2])))
"""
POLL_SECONDS = 0.05
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # torch.jit iterates over sets, and their order reaches the file
    "OMP_NUM_THREADS": "1",  # the order of a sum must not depend on the number of cores
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "USERNAME": str(os.getuid()),  # torch's last resort for a name, which a container's user may lack
}


class WorkerError(AssetgenError):
    """A worker crashed, hung, or raised something that was not meant for the user."""


class Worker:
    """A process that runs `function(connection)`. Both sides can send anything that pickles."""

    def __init__(self, process: Process, connection: Connection, log: Path) -> None:
        self.process = process
        self.connection = connection
        self.log = log

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` says why
            self.connection.send(message)

    def receive(self, timeout: float = math.inf) -> Any:
        """The worker's next message. An `AssetgenError` that it raised is raised here."""
        deadline = time.monotonic() + timeout
        try:
            while not self.connection.poll(POLL_SECONDS):
                pause()
                if time.monotonic() >= deadline:
                    raise WorkerError(f"The worker did not answer within {timeout:g} s.{self._keep_log()}")
            message = self.connection.recv()
        except (EOFError, ConnectionError) as error:
            how = describe_exit(self.process.wait())
            raise WorkerError(
                f"The worker {how} ({last_line(log_tail(self.log))}).{self._keep_log()}"
            ) from error
        if isinstance(message, AssetgenError):
            raise message
        return message

    def _keep_log(self) -> str:
        return mention_log(keep_log("worker", self.log))


# Each `WarmProcess` puts its `fork` here for as long as it is in use.
forkers: list[Callable[[str], contextlib.AbstractContextManager[Worker | None]]] = []


@contextlib.contextmanager
def start_warm_worker(function: str) -> Iterator[Worker]:
    """Like `start_worker`, but a fork of the warm process where there is one."""
    with contextlib.ExitStack() as stack:
        forked = stack.enter_context(forkers[-1](function)) if forkers else None
        yield forked or stack.enter_context(start_worker(function))


@contextlib.contextmanager
def start_worker(function: str, python: Path | str = sys.executable, prelude: str = "") -> Iterator[Worker]:
    """`function` is `module:name`. Leaving the context ends the worker and all that it started.

    `prelude` is code that lets another Python find assetgen.
    """
    ours, theirs = Pipe()
    with ours, contextlib.ExitStack() as stack:
        with theirs:
            log = stack.enter_context(scratch_folder("worker")) / "log"
            command = [str(python), "-c", prelude + _START, function, str(theirs.fileno())]
            libraries = {VARIABLE: os.pathsep.join(map(str, libraries_in_force()))}
            options: dict[str, Any] = {
                "env": os.environ | _ENVIRONMENT | libraries,
                "pass_fds": [theirs.fileno()],
            }
            with log.open("wb") as output:
                process = stack.enter_context(running(command, stdout=output, stderr=output, **options))
        yield Worker(process, ours, log)
