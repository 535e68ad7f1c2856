"""Work in background threads, with progress and cancelling. Results are handed over in `deliver`."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from assetgen.errors import AssetgenError, describe_os_error
from assetgen.system.cancellation import Cancelled, cancelled_by

_T = TypeVar("_T")
_CLOSING_SECONDS = 60.0  # an emulator takes a while to shut down


def _ignore(*_: object) -> None:
    return None


def explain(error: Exception) -> str:
    if isinstance(error, AssetgenError):
        return str(error)
    if isinstance(error, OSError):
        return describe_os_error(error)
    return f"A fault in assetgen: {type(error).__name__}: {error}"


@dataclass(eq=False)
class Job:
    key: str
    title: str | None  # one without a title is not shown, and cannot be cancelled by a key
    on_done: Callable[[Any], object]
    on_items: Callable[[list[Any]], object]
    on_stopped: Callable[[str], object]  # told why, if the work failed or was cancelled
    holds_resources: bool
    done: int = 0
    total: int | None = None
    started: float = field(default_factory=time.monotonic)
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    is_replaced: bool = False
    items: deque[Any] = field(default_factory=deque)
    result: Any = None
    error: Exception | Cancelled | None = None

    def report(self, item: object, total: int | None = None) -> None:
        """For the work to call, with each part of its result."""
        self.items.append(item)
        self.done, self.total = self.done + 1, total

    def perform(self, work: "Callable[[Job], object]") -> None:
        try:
            with cancelled_by(self.stop):
                self.result = work(self)
        except (Cancelled, Exception) as error:
            self.error = error
        finally:
            self.ended.set()


class Jobs:
    def __init__(self, on_start: Callable[[], object], on_error: Callable[[str], object]) -> None:
        self._jobs: list[Job] = []
        self._on_start = on_start
        self._on_error = on_error

    def __bool__(self) -> bool:
        return bool(self._jobs)

    @property
    def shown(self) -> list[Job]:
        return [job for job in self._jobs if job.title and not job.is_replaced]

    def is_active(self, key: str) -> bool:
        return any(job.key == key and not job.is_replaced for job in self._jobs)

    def start(
        self,
        key: str,
        title: str | None,
        work: Callable[[Job], _T],
        on_done: Callable[[_T], object] = _ignore,
        *,
        on_items: Callable[[list[Any]], object] = _ignore,
        on_stopped: Callable[[str], object] = _ignore,
        holds_resources: bool = True,
    ) -> None:
        """It replaces any job with the same key. Quitting waits only for one that `holds_resources`."""
        self.drop(key)
        job = Job(key, title, on_done, on_items, on_stopped, holds_resources)
        self._jobs.append(job)
        threading.Thread(target=job.perform, args=(work,), name=key, daemon=True).start()
        self._on_start()

    def drop(self, key: str) -> None:
        """Cancel a job, and hear no more of it."""
        for job in self._jobs:
            if job.key == key:
                job.is_replaced = True
                job.stop.set()

    def deliver(self) -> None:
        """Call back, in this thread, with what has arrived."""
        for job in list(self._jobs):
            has_ended = job.ended.is_set()  # read first, so that no item can follow
            if has_ended:
                self._jobs.remove(job)
            try:
                if job.items and not job.is_replaced:
                    job.on_items([job.items.popleft() for _ in range(len(job.items))])
                if has_ended and not job.is_replaced:
                    self._conclude(job)
            except Exception as error:
                self._on_error(explain(error))

    def close(self) -> None:
        """Cancel everything, and wait until its processes and temporary files are gone."""
        for job in self._jobs:
            job.is_replaced = True
            job.stop.set()
        for job in self._jobs:
            if job.holds_resources:
                job.ended.wait(_CLOSING_SECONDS)

    def _conclude(self, job: Job) -> None:
        if job.error is None:
            job.on_done(job.result)
        elif isinstance(job.error, Cancelled):
            job.on_stopped("Cancelled.")
        else:
            self._on_error(explain(job.error))
            job.on_stopped(explain(job.error))
