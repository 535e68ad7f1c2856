"""Works on several devices at once."""

import contextlib
import queue
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from assetgen.system.cancellation import cancelled_by, pause

T = TypeVar("T")
_POLL_SECONDS = 0.05


def interleave(sources: Sequence[Generator[T, None, None]]) -> Generator[T, None, None]:
    """Drain each source in a thread of its own. An error in one, or closing this, stops them all."""
    arrivals: queue.SimpleQueue[T | Future[None]] = queue.SimpleQueue()
    stop = threading.Event()

    def drain(source: Generator[T, None, None]) -> None:
        with cancelled_by(stop), contextlib.closing(source):
            for item in source:
                arrivals.put(item)
                pause()

    with ThreadPoolExecutor(len(sources)) as pool:
        try:
            for source in sources:
                pool.submit(drain, source).add_done_callback(arrivals.put)
            running = len(sources)
            while running:
                pause()
                try:
                    arrival = arrivals.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    continue
                if isinstance(arrival, Future):
                    arrival.result()
                    running -= 1
                else:
                    yield arrival
        finally:
            stop.set()
