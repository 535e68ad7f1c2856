"""A job's side of the worker that traces models."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from assetgen.ptl.tensors import Array
from assetgen.system.processes import scratch_folder
from assetgen.system.workers import Worker, start_warm_worker
from assetgen.tracing.records import (
    ReplayKind,
    ReplayRequest,
    Trace,
    TraceRequest,
    ValuesRequest,
    WeightsRequest,
)

_WORKER = "assetgen.tracing.worker.service:serve"


class Tracer:
    """Everything but `trace` is about a trace that kept its values."""

    def __init__(self, worker: Worker, timeout: float) -> None:
        self._worker = worker
        self._timeout = timeout

    def trace(self, request: TraceRequest) -> Trace:
        trace: Trace = self._ask(request)
        return trace

    def values(self, trace: Trace, layer: int) -> list[Array]:
        """A layer's results, in the dtypes in which a replay returns them."""
        return list(self._ask(ValuesRequest(trace.number, layer)))

    def weights(self, trace: Trace, layer: int) -> dict[str, Array]:
        """The tensors that a layer takes from the model, by the names of the operator's arguments."""
        return dict(self._ask(WeightsRequest(trace.number, layer)))

    def write_replay(self, trace: Trace, layers: Sequence[int], kind: ReplayKind, file: Path) -> None:
        self._ask(ReplayRequest(trace.number, layers, kind, file))

    def _ask(self, request: object) -> Any:
        self._worker.send(request)
        return self._worker.receive(self._timeout)


@contextlib.contextmanager
def start_tracer(timeout: float) -> Iterator[Tracer]:
    """`timeout` is the limit for each request, in seconds."""
    with scratch_folder("layers") as folder, start_warm_worker(_WORKER) as worker:
        worker.send(folder)
        yield Tracer(worker, timeout)
