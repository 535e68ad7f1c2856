"""The command's side of a build: starts the supervisor, and hands on each asset as it is finished."""

import os
from collections.abc import Generator, Sequence

from assetgen.build.cache import BuildCache
from assetgen.build.messages import Batch, BuildRequest, Built
from assetgen.build.other_python import start_worker_in
from assetgen.system.processes import scratch_folder
from assetgen.system.workers import start_warm_worker

DEFAULT_STEP_TIMEOUT = 300.0
SUPERVISOR = "assetgen.build.worker.supervisor:serve"


def default_jobs() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def build(
    requests: Sequence[BuildRequest],
    *,
    jobs: int | None = None,
    step_timeout: float = DEFAULT_STEP_TIMEOUT,
    use_cache: bool = True,
) -> Generator[Built, None, None]:
    """Yield a result for each request, as they finish. torch is not started if the cache has them all."""
    cache, unbuilt = BuildCache(), {}
    for request in requests:
        if use_cache and (cached := cache.fetch(request)):
            yield cached
        else:
            unbuilt[request.entry.name] = request
    if not unbuilt:
        return
    [python] = {request.python for request in unbuilt.values()}
    with (
        scratch_folder("build") as folder,
        start_worker_in(python, SUPERVISOR) if python else start_warm_worker(SUPERVISOR) as supervisor,
    ):
        supervisor.send(Batch(tuple(unbuilt.values()), folder, jobs or default_jobs(), step_timeout))
        for _ in unbuilt:
            built: Built = supervisor.receive()
            if use_cache:
                cache.keep(unbuilt[built.name], built)
            yield built
