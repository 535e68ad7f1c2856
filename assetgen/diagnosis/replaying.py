"""Runs a replay's methods on a device, through the runner protocol."""

import contextlib
import uuid
from collections.abc import Callable, Iterator, Sequence

from assetgen.devices.protocol import (
    Call,
    Device,
    Died,
    Load,
    Loaded,
    Raised,
    Reply,
    Runner,
    TimedOut,
    Unsupported,
)
from assetgen.diagnosis.subject import TracedCase
from assetgen.documents.text import cause_of, first_line
from assetgen.errors import UnavailableError
from assetgen.runs.execution import LEAST_LOAD_TIMEOUT, greet, next_reply
from assetgen.tracing.records import ReplayKind, TracedLayer

WINDOW_BYTES = 64 << 20  # of the values that one launch of a runner takes or returns


def write_replay(case: TracedCase, layers: Sequence[int], kind: ReplayKind) -> Load:
    """The load of a new replay, without any calls."""
    file = case.scratch / f"{uuid.uuid4().hex}.ptl"
    case.tracer.write_replay(case.trace, layers, kind, file)
    return Load(file, case.plan.engine, case.plan.needs, ())


@contextlib.contextmanager
def launched(device: Device, load: Load, calls: Sequence[Call], timeout: float) -> Iterator[Runner]:
    """A runner whose next reply is that of the first call."""
    with device.launch([Load(load.path, load.engine, load.needs, tuple(calls))]) as runner:
        greet(runner, device)
        loading = next_reply(runner, max(timeout, LEAST_LOAD_TIMEOUT))
        if not isinstance(loading, Loaded):
            raise UnavailableError(f"{device.id} cannot load the model's layers: {failure_of(loading)}")
        yield runner


def failure_of(reply: Reply) -> str:
    match reply:
        case Raised(message):
            return f"it raised: {first_line(cause_of(message))}"
        case Died(how):
            return f"the runner {how}"
        case TimedOut():
            return "it did not answer in time"
        case Unsupported(reason):
            return reason
    return f"the runner answered out of turn: {reply}"


def windows(layers: Sequence[TracedLayer], size_of: Callable[[TracedLayer], int]) -> Iterator[list[int]]:
    window: list[int] = []
    total = 0
    for layer in layers:
        if window and total + size_of(layer) > WINDOW_BYTES:
            yield window
            window, total = [], 0
        window.append(layer.index)
        total += size_of(layer)
    if window:
        yield window


def result_size(layer: TracedLayer) -> int:
    return sum(result.size for result in layer.results)
