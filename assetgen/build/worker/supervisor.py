"""Imports torch once, then forks a worker for each asset.

A reused process would leak mangled class names and debug handles from one asset into the next,
and a crash or a hang would cost more than one asset.
"""

import contextlib
import ctypes
import importlib
import mmap
import os
import pickle
import signal
import time
from collections import deque
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from pathlib import Path

from assetgen.asset.description import MOBILE_PLATFORMS
from assetgen.build import conformance
from assetgen.build.messages import Batch, BuildRequest, Built, Failure, Stage, Step
from assetgen.build.worker.builder import build_asset
from assetgen.build.worker.dependencies import FileWatch, files_on_trail
from assetgen.build.worker.shortcuts import take_shortcuts
from assetgen.build.worker.steps import Steps
from assetgen.compatibility.runtimes import newest_profile
from assetgen.errors import UnavailableError
from assetgen.system.forked_child import ChildDiedError, ForkedChild
from assetgen.system.logs import keep_log, mention_log
from assetgen.system.processes import describe_exit, log_tail
from assetgen.system.worker_entry import imported_files, send_output_to

_STEP_BYTES = 1 << 20  # room for any pickled step; the pages that stay untouched cost no memory


# Before any fork. A warm process does this as it imports this module.
take_shortcuts()
for _platform in MOBILE_PLATFORMS:
    newest_profile(_platform)


def serve(command: Connection) -> None:
    """Build the batch that arrives on the connection, and answer with a `Built` for each asset."""
    batch: Batch = command.recv()
    if any(request.is_conformance for request in batch.requests):
        _import_samples()
    waiting, preloaded = deque(batch.requests), tuple(imported_files())
    workers: list[_Worker] = []
    while waiting or workers:
        while waiting and len(workers) < batch.jobs:
            workers.append(_Worker(waiting.popleft(), batch, command))
        patience = min(worker.deadline for worker in workers) - time.monotonic()
        connections = [worker.child.connection for worker in workers]
        # A command sends nothing after its batch, so its connection becomes readable only when it dies.
        if command in wait([command, *connections], max(0, patience)):
            os.killpg(0, signal.SIGKILL)
        for worker in list(workers):
            if built := worker.poll():
                workers.remove(worker)
                with contextlib.suppress(ConnectionError):  # noticed by the next wait
                    command.send(_depending_on(preloaded, built))


def _depending_on(preloaded: tuple[str, ...], built: Built) -> Built:
    return replace(built, dependencies=preloaded + built.dependencies, preloaded_count=len(preloaded))


def _import_samples() -> None:
    """Import torch's test samples before forking, so that the workers need not each do it."""
    from unittest import mock

    try:
        # The samples ask for Metal as they are imported, and on macOS a process that has used it cannot fork.
        with mock.patch("torch.backends.mps.is_available", return_value=False):
            importlib.import_module(conformance.MODULE)
    except ImportError as error:
        raise UnavailableError(
            f"The conformance set is made from torch's own test samples, which cannot be read: {error}. "
            "They need `pip install expecttest`."
        ) from error


class _Progress:
    """A worker's latest step, in shared memory. There are thousands, and only the last is ever read."""

    def __init__(self, first: Step) -> None:
        # multiprocessing's shared values can make a temporary folder, which a killed process leaves behind.
        self.began = ctypes.c_double.from_buffer(mmap.mmap(-1, mmap.PAGESIZE))
        self._step = mmap.mmap(-1, _STEP_BYTES)
        self.note(first)

    def note(self, step: Step) -> None:
        data = pickle.dumps(step)
        self._step[: len(data)] = data
        self.began.value = time.monotonic()

    def last(self) -> Step:
        step: Step = pickle.loads(self._step)
        return step


class _Worker:
    def __init__(self, request: BuildRequest, batch: Batch, command: Connection) -> None:
        self._name = request.entry.name
        self._timeout = batch.step_timeout
        self._log = batch.log_folder / f"{self._name}.output"
        self._log.touch()
        self._trail = batch.log_folder / f"{self._name}.trail"
        self._trail.touch()
        self._progress = _Progress(Step(Stage.IMPORT, None, str(request.entry.file), 1))
        self._failures: list[Failure] = []
        self.child = ForkedChild(
            lambda parent: _work(request, self._log, self._trail, self._progress, parent), to_close=command
        )

    @property
    def deadline(self) -> float:
        return float(self._progress.began.value) + self._timeout

    def poll(self) -> Built | None:
        """Take in the worker's messages. Once there is a result, the worker has ended."""
        try:
            while self.child.connection.poll():
                match self.child.receive():
                    case Failure() as failure:
                        self._failures.append(failure)
                    case Built() as built:
                        return self._end(built)
        except ChildDiedError as death:
            return self._blame(f"The worker {describe_exit(death.status)}.")
        if time.monotonic() >= self.deadline:
            return self._blame(f"The step took more than {self._timeout:g} s.")
        return None

    def _blame(self, message: str) -> Built:
        message += mention_log(keep_log(self._name, self._log))
        death = Failure(self._progress.last(), f"{message}\n{log_tail(self._log)}".strip())
        read = files_on_trail(self._trail)
        return self._end(Built(self._name, failures=(*self._failures, death), dependencies=read))

    def _end(self, built: Built) -> Built:
        self.child.close()
        return built


def _work(request: BuildRequest, log: Path, trail: Path, progress: _Progress, parent: Connection) -> None:
    send_output_to(log)
    watch = FileWatch(trail)
    built = build_asset(request, Steps(str(request.entry.file), progress.note, parent.send))
    parent.send(watch.finish(built))
