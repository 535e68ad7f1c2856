"""Calls a function in a Python process of its own, which is the only place where torch is imported."""

import contextlib
import faulthandler
import gc
import importlib
import math
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from assetgen.errors import AssetgenError, UnavailableError
from assetgen.system.cancellation import pause
from assetgen.system.logs import keep_log, mention_log
from assetgen.system.processes import describe_exit, last_line, log_tail, running, scratch_folder

# The current folder leaves the path first: in a PyTorch checkout it would hide the installed torch.
_START = """
import sys
if not sys.path[0]:
    del sys.path[0]
from assetgen.system.workers import _serve
_serve(sys.argv[1], int(sys.argv[2]))
"""
_POLL_SECONDS = 0.05
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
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

    def __init__(self, process: "subprocess.Popen[bytes]", connection: Connection, log: Path) -> None:
        self._process = process
        self._connection = connection
        self._log = log

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` says why
            self._connection.send(message)

    def receive(self, timeout: float = math.inf) -> Any:
        """The worker's next message. An `AssetgenError` that it raised is raised here."""
        deadline = time.monotonic() + timeout
        try:
            while not self._connection.poll(_POLL_SECONDS):
                pause()
                if time.monotonic() >= deadline:
                    raise WorkerError(f"The worker did not answer within {timeout:g} s.{self._keep_log()}")
            message = self._connection.recv()
        except (EOFError, ConnectionError) as error:
            how = describe_exit(self._process.wait())
            raise WorkerError(
                f"The worker {how} ({last_line(log_tail(self._log))}).{self._keep_log()}"
            ) from error
        if isinstance(message, AssetgenError):
            raise message
        return message

    def _keep_log(self) -> str:
        return mention_log(keep_log("worker", self._log))


@contextlib.contextmanager
def start_worker(function: str, python: Path | str = sys.executable) -> Iterator[Worker]:
    """`function` is `module:name`. Leaving the context ends the worker and all that it started."""
    ours, theirs = Pipe()
    with ours, contextlib.ExitStack() as stack:
        with theirs:
            log = stack.enter_context(scratch_folder("worker")) / "log"
            command = [str(python), "-c", _START, function, str(theirs.fileno())]
            options: dict[str, Any] = {"env": os.environ | _ENVIRONMENT, "pass_fds": [theirs.fileno()]}
            with log.open("wb") as output:
                process = stack.enter_context(running(command, stdout=output, stderr=output, **options))
        yield Worker(process, ours, log)


def _serve(function: str, descriptor: int) -> None:
    warnings.simplefilter("ignore")  # nearly all say that TorchScript is deprecated
    faulthandler.enable()
    connection = Connection(descriptor)
    module_name, _, name = function.partition(":")
    gc.disable()  # importing torch leaves no garbage, and looking for some takes a sixth of the time
    try:
        module = importlib.import_module(module_name)
    except (ImportError, OSError) as error:
        connection.send(UnavailableError(f"This needs a working torch from 2.1 to 2.12, but: {error}."))
        return
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    try:
        _require_a_numpy_that_fits()
        getattr(module, name)(connection)
    except AssetgenError as error:
        connection.send(error)


def _require_a_numpy_that_fits() -> None:
    """pip installs NumPy 2 beside torch 2.1 and 2.2, which cannot use it."""
    if torch := sys.modules.get("torch"):
        try:
            torch.empty(0).numpy()
        except RuntimeError as error:
            raise UnavailableError(
                f"torch {torch.__version__} cannot use the installed NumPy; run `pip install 'numpy<2'`."
            ) from error
