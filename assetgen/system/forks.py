"""The warm process: it has imported torch, and forks a worker for each request."""

import importlib
import multiprocessing
import os
from collections.abc import Sequence
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import NamedTuple

from assetgen.system.custom_operators import use_libraries
from assetgen.system.stamps import stamp_of
from assetgen.system.worker_entry import answer, import_quickly, imported_files, send_output_to

_FORK = multiprocessing.get_context("fork")


class ForkRequest(NamedTuple):
    """Asks for a worker. The sender next passes a connection, on which the worker sends its process id."""

    function: str
    log: Path
    folder: Path
    libraries: Sequence[Path] = ()  # only the fork loads them, so a rebuilt one is never stale


def serve(command: Connection) -> None:
    """Import the modules that the first message names, then answer messages until the command ends.

    A `ForkRequest` starts a worker. A worker's process id asks for its exit status.
    """
    modules: Sequence[str] = command.recv()
    for module in modules:
        import_quickly(module)
    stamps = {file: stamp_of(file) for file in imported_files()}
    workers = {}
    while True:
        match command.recv():
            case ForkRequest() as request:
                with Connection(recv_handle(command)) as connection:
                    # After an upgrade, the closed connection makes the command start a new process.
                    if all(stamp_of(file) == stamp for file, stamp in stamps.items()):
                        worker = _FORK.Process(target=_work, args=(request, connection, command))
                        worker.start()
                        workers[worker.pid] = worker
            case pid:
                status = workers[pid].exitcode
                command.send(status)
                if status is not None:
                    workers.pop(pid).close()


def _work(request: ForkRequest, connection: Connection, command: Connection) -> None:
    command.close()
    os.setsid()
    os.chdir(request.folder)
    send_output_to(request.log)
    importlib.invalidate_caches()
    use_libraries(request.libraries)
    connection.send(os.getpid())
    answer(request.function, connection)
