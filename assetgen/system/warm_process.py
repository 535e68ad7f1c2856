"""Keeps torch imported in one process, so that a worker starts as a fork of it, in milliseconds."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from multiprocessing import Pipe
from multiprocessing.reduction import send_handle
from pathlib import Path

from assetgen.system import workers
from assetgen.system.cancellation import pause
from assetgen.system.custom_operators import libraries_in_force
from assetgen.system.forks import ForkRequest
from assetgen.system.processes import ended_with_us, scratch_folder
from assetgen.system.workers import POLL_SECONDS, Worker, start_worker

_REAPING_SECONDS = 0.002


class WarmProcess(contextlib.ExitStack):
    """While this is entered, `start_warm_worker` forks from it, in every thread."""

    def __init__(self, modules: Sequence[str]) -> None:
        super().__init__()
        self._modules = modules
        self._server: Worker | None = None
        self._lock = threading.RLock()

    def __enter__(self) -> "WarmProcess":
        workers.forkers.append(self.fork)
        self.callback(workers.forkers.remove, self.fork)
        return self

    def start(self) -> Worker:
        """Begin the imports now. Otherwise the first worker does."""
        with self._lock:
            if self._server is None:
                self._server = self.enter_context(start_worker("assetgen.system.forks:serve"))
                self._server.send(self._modules)
            return self._server

    @contextlib.contextmanager
    def fork(self, function: str) -> Iterator[Worker | None]:
        """A new worker, or None if the warm process has died or the files that it imported have changed."""
        ours, theirs = Pipe()
        with ours, scratch_folder("worker") as folder:
            log, pid = folder / "log", None
            # On macOS, `send_handle` waits for an answer, and raises RuntimeError if the process has ended.
            with theirs, self._lock, contextlib.suppress(ConnectionError, RuntimeError):
                server = self.start()
                server.send(ForkRequest(function, log, Path.cwd(), libraries_in_force()))
                send_handle(server.connection, theirs.fileno(), server.process.pid)
            while not ours.poll(POLL_SECONDS):
                pause()
            with contextlib.suppress(EOFError, ConnectionError):
                pid = ours.recv()
            if pid is None:
                yield None
            else:
                process = _ForkedProcess(pid, self)
                with ended_with_us(process, [function]):
                    yield Worker(process, ours, log)

    def status_of(self, pid: int) -> int | None:
        """Ask the warm process for a worker's exit status, which the system tells only to its parent."""
        with self._lock:
            try:
                self.start().connection.send(pid)
                status: int | None = self.start().connection.recv()
            except (EOFError, OSError):
                return -signal.SIGKILL  # the warm process is gone, and its worker is about to be killed
            return status


class _ForkedProcess:
    def __init__(self, pid: int, parent: WarmProcess) -> None:
        self.pid = pid
        self._parent = parent
        self._status: int | None = None

    def poll(self) -> int | None:
        if self._status is None:
            self._status = self._parent.status_of(self.pid)
        return self._status

    def wait(self) -> int:
        while (status := self.poll()) is None:
            time.sleep(_REAPING_SECONDS)
        return status
