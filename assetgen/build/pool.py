"""The command's side of a build: starts the supervisor, and hands on each asset as it is finished."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Generator, Sequence
from multiprocessing import Pipe
from pathlib import Path

from assetgen.build.messages import Batch, Built, Request
from assetgen.errors import UnavailableError
from assetgen.processes import describe_exit, kill_group, log_tail

DEFAULT_STEP_TIMEOUT = 300.0

# The current folder leaves the path first: in a PyTorch checkout it would hide the installed torch.
_START_SUPERVISOR = """
import sys
if not sys.path[0]:
    del sys.path[0]
from assetgen.build.worker.supervisor import serve
serve(int(sys.argv[1]))
"""
_WORKER_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # torch.jit iterates over sets, and their order reaches the file
    "OMP_NUM_THREADS": "1",  # the order of a sum must not depend on the number of cores
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def default_jobs() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def build(
    requests: Sequence[Request], *, jobs: int | None = None, step_timeout: float = DEFAULT_STEP_TIMEOUT
) -> Generator[Built, None, None]:
    """Yield a result for each request, as they finish. A result's file lasts until the next is asked for."""
    ours, theirs = Pipe()
    with ours, tempfile.TemporaryDirectory(prefix="assetgen-build-") as folder:
        log = Path(folder, "supervisor.log")
        with theirs, log.open("wb") as output:
            supervisor = subprocess.Popen(
                [sys.executable, "-c", _START_SUPERVISOR, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | _WORKER_ENVIRONMENT,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        try:
            ours.send(Batch(tuple(requests), Path(folder), jobs or default_jobs(), step_timeout))
            for _ in requests:
                built: Built = ours.recv()
                yield built
                if built.file:
                    built.file.unlink()
        except (EOFError, ConnectionError) as error:
            last_words = log_tail(log).rpartition("\n")[2] or "no message"
            raise UnavailableError(
                f"The build process {describe_exit(supervisor.wait())} ({last_words}). "
                "Building needs a working torch from 2.1 to 2.12."
            ) from error
        finally:
            kill_group(supervisor)
