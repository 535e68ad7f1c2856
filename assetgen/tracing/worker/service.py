"""Answers the requests of `assetgen.tracing.records`."""

import functools
import importlib
import io
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import torch
from torch import Tensor
from torch.jit.mobile import _load_for_lite_interpreter

from assetgen.devices.protocol import Load, encode_job
from assetgen.devices.runners.lite_runner import RUNTIME, make_arguments
from assetgen.documents.text import cause_of, first_line
from assetgen.errors import InputError
from assetgen.ptl.model import Model, open_model
from assetgen.ptl.origins import Origins
from assetgen.ptl.tensors import Array
from assetgen.tracing.records import ReplayRequest, Trace, TracedLayer, TraceRequest, ValuesRequest
from assetgen.tracing.worker import taps
from assetgen.tracing.worker.plain import as_array, in_protocol_form
from assetgen.tracing.worker.recorder import RecordedCall, Recorder, TracedOperand, is_uninitialised
from assetgen.tracing.worker.replay import write_replay
from assetgen.tracing.worker.twin import (
    PACKED_NAMESPACE,
    TWIN_NAMESPACE,
    is_context,
    twin_methods,
    write_twin,
)


class TracedModel(NamedTuple):
    model: Model
    calls: Sequence[RecordedCall]


def serve(connection: Connection) -> None:
    folder: Path = connection.recv()
    traces: list[TracedModel] = []
    torch.set_grad_enabled(False)  # and not inference mode, whose tensors do not count their changes
    while True:
        request = connection.recv()
        if isinstance(request, TraceRequest):
            connection.send(trace_model(request, traces, folder))
            continue
        model, calls = traces[request.trace]
        if isinstance(request, ReplayRequest):
            request.file.write_bytes(write_replay(model, calls, request.layers, request.kind))
            connection.send(None)
        elif isinstance(request, ValuesRequest):
            connection.send([as_array(kept.load()) for kept in calls[request.layer].results])
        else:
            connection.send(dict(_weights(calls[request.layer])))


def trace_model(request: TraceRequest, traces: list[TracedModel], folder: Path) -> Trace:
    number, load = len(traces), request.load
    torch.backends.quantized.engine = load.engine
    with open_model(load.path) as model:
        if any(operator.startswith("torchvision::") for operator in model.operators):
            importlib.import_module("torchvision")  # which registers them
        sites: list[taps.Site] = []
        plain = twin_methods(model)
        tapped = [
            taps.with_taps(method, model.operator_version, sites)
            if request.method in (None, method.name)
            else method
            for method in plain
        ]
        (folder / str(number)).mkdir()
        guides = _guides(request.guided, traces[request.guide or 0].calls) if request.guided else {}
        recorder = Recorder(sites, folder / str(number) if request.keeps_values else None, guides)
        module = _load(write_twin(model, tapped), load.path)
        values, error = _run(module, load, recorder)
        warnings = []
        is_defined = not any(is_uninitialised(call.site) for call in recorder.calls)
        if not (error or request.guided):
            untouched, _ = _run(_load(write_twin(model, plain), load.path), load, None)
            if not _is_same(values, untouched):
                cause = (
                    "Looking at the layers"
                    if is_defined
                    else "Uninitialised memory, or looking at the layers,"
                )
                warnings.append(f"{cause} changes the model's result on this machine.")
        traces.append(TracedModel(model, recorder.calls))
        returned = {recorder.layer_of(tensor) for tensor in _tensors_in(values)}
        indices = tuple(sorted(index for index in returned if index is not None))
        value = in_protocol_form(values[0] if len(values) == 1 else values, as_array)
        layers = tuple(_layers(model, recorder.calls))
        return Trace(number, RUNTIME, layers, indices, value, error, tuple(warnings))


def _guides(guided: Mapping[int, int], calls: Sequence[RecordedCall]) -> dict[int, Callable[[], Tensor]]:
    return {own: calls[other].results[0].load for own, other in guided.items() if calls[other].results}


def _load(data: bytes, file: Path) -> Any:
    try:
        return _load_for_lite_interpreter(io.BytesIO(data))
    except RuntimeError as error:
        cause = first_line(cause_of(str(error))).replace(TWIN_NAMESPACE, PACKED_NAMESPACE)
        raise InputError(f"{file} does not load on {RUNTIME}, which is the reference: {cause}") from error


def _run(module: Any, load: Load, recorder: Recorder | None) -> tuple[list[Any], str | None]:
    """The result of each call, and the error that ended them early."""
    values = []
    torch.default_generator.manual_seed(0)
    try:
        for call in load.calls:
            _, _, *lines, _ = encode_job([replace(load, calls=(call,))], str).splitlines()
            rows = [[unquote(word, errors="surrogateescape") for word in line.split(" ")] for line in lines]
            arguments = make_arguments(module, rows)
            taps.listeners[:] = [recorder] if recorder else []
            values.append(module.run_method(call.method, *arguments))
            taps.listeners.clear()
    except Exception as error:
        return values, first_line(cause_of(str(error))) or type(error).__name__
    finally:
        taps.listeners.clear()
    return values, None


def _layers(model: Model, calls: Sequence[RecordedCall]) -> Iterator[TracedLayer]:
    originals = {method.qualified_name: method for method in model.methods}
    origins = Origins(model)
    origins_in = functools.cache(lambda name: origins.of(originals[name]))
    for index, call in enumerate(calls):
        method, position = call.site.method, call.site.position
        parents = dict.fromkeys(operand.layer for operand in call.operands)
        yield TracedLayer(
            index,
            str(call.site.operator).replace(TWIN_NAMESPACE, PACKED_NAMESPACE),
            method.name,
            position,
            *origins_in(method.qualified_name)[position],
            results=tuple(call.summaries),
            parents=tuple(parent for parent in parents if parent is not None),
            is_on_vulkan=call.is_on_vulkan,
            is_repeatable=call.is_repeatable,
            input_size=sum(operand.now.size for operand in call.operands) + packed_size(call),
            input_dtypes=tuple(dict.fromkeys(operand.now.dtype for operand in call.operands)),
        )


def packed_size(call: RecordedCall) -> int:
    return sum(each.numel() * each.element_size() for value in call.arguments for each in _packed_in(value))


def _weights(call: RecordedCall) -> Iterator[tuple[str, Array]]:
    for parameter, value in zip(call.site.parameters, call.arguments, strict=False):
        if isinstance(value, TracedOperand) and value.layer is None:
            yield parameter.name, as_array(value.now.load())
        names = itertools.chain(["weight", "bias"], (f"tensor {number}" for number in itertools.count(2)))
        packed = _packed_in(value)
        if is_context(value) and "Linear" in value[0]:
            packed[0] = packed[0].t()  # as every other linear layer has it
        yield from zip(names, map(as_array, packed), strict=False)


def _packed_in(value: Any) -> list[Tensor]:
    """Packed weights keep the tensors that they were made from."""
    if isinstance(value, vars(torch._C)["ScriptObject"]) and value._has_method("__getstate__"):
        value = value._get_method("__getstate__")()
    elif not is_context(value):
        return []
    return [tensor for tensor in _tensors_in(value) if tensor.is_floating_point() or tensor.is_quantized]


def _tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(item)


def _is_same(one: Any, other: Any) -> bool:
    first, second = ([as_array(tensor) for tensor in _tensors_in(value)] for value in (one, other))
    return [(each.shape, each.tobytes()) for each in first] == [
        (each.shape, each.tobytes()) for each in second
    ]
