"""A worker with torch that starts only if a job turns out to need it."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from assetgen.system.workers import Worker, start_warm_worker

_WORKER = "assetgen.compatibility.worker.service:serve"
_TIMEOUT = 1800


@contextlib.contextmanager
def torch_on_demand(service: str = _WORKER) -> Iterator[Callable[[object], Any]]:
    """Answers the requests of `assetgen.compatibility.messages`. torch starts with the first of them."""
    with contextlib.ExitStack() as stack:

        @cache
        def worker() -> Worker:
            return stack.enter_context(start_warm_worker(service))

        def ask(request: object) -> Any:
            worker().send(request)
            return worker().receive(_TIMEOUT)

        yield ask
