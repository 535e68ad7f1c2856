"""The command's side of a build: starts the supervisor, and hands on each asset as it is finished."""

import os
import tempfile
from collections.abc import Generator, Sequence
from pathlib import Path

from assetgen.build.messages import Batch, Built, Request
from assetgen.workers import start_worker

DEFAULT_STEP_TIMEOUT = 300.0


def default_jobs() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def build(
    requests: Sequence[Request], *, jobs: int | None = None, step_timeout: float = DEFAULT_STEP_TIMEOUT
) -> Generator[Built, None, None]:
    """Yield a result for each request, as they finish. A result's file lasts until the next is asked for."""
    with (
        tempfile.TemporaryDirectory(prefix="assetgen-build-") as folder,
        start_worker("assetgen.build.worker.supervisor:serve") as supervisor,
    ):
        supervisor.send(Batch(tuple(requests), Path(folder), jobs or default_jobs(), step_timeout))
        for _ in requests:
            built: Built = supervisor.receive()
            yield built
            if built.file:
                built.file.unlink()
