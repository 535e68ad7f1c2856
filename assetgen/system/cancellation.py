"""Stopping work that runs in another thread, which Ctrl-C does not reach."""

import contextlib
import threading
from collections.abc import Iterator
from contextvars import ContextVar

_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class Cancelled(BaseException):
    """Unwinds as KeyboardInterrupt does, past every `except Exception`."""


@contextlib.contextmanager
def cancelled_by(stop: threading.Event) -> Iterator[None]:
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def pause(seconds: float = 0.0) -> None:
    """Sleep, or raise `Cancelled`. Every loop that waits calls this."""
    if (_stop.get() or threading.Event()).wait(seconds):
        raise Cancelled
