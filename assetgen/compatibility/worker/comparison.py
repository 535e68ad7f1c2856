"""Runs a model before and after its repair, on this machine's torch, and compares what they return."""

import contextlib
import copy
import functools
import io
import statistics
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.jit.mobile import _load_for_lite_interpreter
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_map_only

from assetgen.asset.description import EXTRA_FILE
from assetgen.asset.expected import Rule
from assetgen.asset.model_cases import ModelCase
from assetgen.asset.outputs import as_outputs, expect, leaves_of
from assetgen.compatibility.messages import Compare, Compared, Failed, NotCompared
from assetgen.documents.text import cause_of, first_line
from assetgen.ptl.full import FullModel, read_either
from assetgen.ptl.model import BUNDLED_INPUTS, Model

_Rows = Sequence[Sequence[Any]]  # the arguments of each call
_LONGEST_DIFFERENCE = 240
_TIMED_CALLS, _TIMING_SECONDS = 15, 1.0  # whichever comes first
_WIDER_FOR_NUMPY = {torch.bfloat16: torch.float32, torch.complex32: torch.complex64}


class _DifferenceError(Exception):
    pass


class _NotComparableError(Exception):
    pass


class _DtypeWatcher(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.names: set[str] = set()

    def __torch_dispatch__(self, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        tensors = (each for each in tree_flatten(arguments)[0] if isinstance(each, torch.Tensor))
        self.names.update(str(tensor.dtype).removeprefix("torch.") for tensor in tensors)
        return function(*arguments, **(keywords or {}))

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or else torch imports its compiler, which takes seconds


def reason_for(error: Exception) -> str:
    return first_line(cause_of(str(error))).strip().removesuffix("()").rstrip(" .:") or type(error).__name__


def compare(request: Compare) -> Compared | NotCompared | Failed:
    model = read_either(request.fixed)
    try:
        original = _load_original(request)
        source, rows = _inputs(request, model, original, "forward")
        expected = [_run(original, "forward", row) for row in rows]
    except Exception as error:
        return _without_original(request, reason_for(error))
    errors: dict[str, float] = {}
    reasons: dict[str, str] = {}
    name = "forward"
    try:
        fixed = _load_fixed(request)
        for name in ["forward", *_other_methods(model)]:
            try:
                inputs, wanted = rows, expected
                if name != "forward":
                    inputs, wanted = _call_original(request, model, original, name)
                errors[name] = _worst_error(wanted, [_run(fixed, name, row) for row in inputs], request.rule)
            except _NotComparableError as reason:
                reasons[name] = str(reason)
    except _DifferenceError as difference:
        outputs = "its outputs" if name == "forward" else f"the outputs of {name}"
        return Failed(f"{outputs} changed: {str(difference)[:_LONGEST_DIFFERENCE]}")
    except Exception as error:
        return Failed(f"the original runs, and the repaired model does not: {reason_for(error)}")
    if "forward" in reasons:
        return NotCompared(reasons["forward"])
    left_out = tuple(f"{method}: {reason}" for method, reason in reasons.items())
    return Compared(source, len(rows), max(errors.values()), tuple(errors), left_out)


def record_cases(request: Compare) -> list[ModelCase]:
    """A device loads the model afresh for each case, so the original is loaded afresh too."""
    cases = []
    for name, rows in example_calls(request).items():
        for number, row in enumerate(rows):
            outputs = _as_numpy(_run(_load_original(request), name, row))
            label, runtime = f"{name}_{number}", f"torch-{torch.__version__}"
            if outputs is not None:
                cases.append(ModelCase(label, name, _as_numpy(row), outputs, runtime, request.rule))
    return cases


def example_calls(request: Compare) -> dict[str, _Rows]:
    """The arguments that there are for each method."""
    model, original = read_either(request.fixed), _load_original(request)
    return {name: _inputs(request, model, original, name)[1] for name in ["forward", *_other_methods(model)]}


def dtypes_met(request: Compare) -> set[str]:
    original, calls = _load_original(request), example_calls(request)
    with _DtypeWatcher() as watcher, contextlib.suppress(RuntimeError):  # the comparison reports a failure
        for name, rows in calls.items():
            for row in rows:
                _run(original, name, row)
    return set(watcher.names)


def time_both(request: Compare) -> tuple[float, float]:
    """The two take turns, so that a busy machine slows both alike."""
    modules = _load_original(request), _load_fixed(request)
    row = _inputs(request, read_either(request.fixed), modules[0], "forward")[1][0]
    rounds: list[list[float]] = []
    while len(rounds) < 2 or (len(rounds) <= _TIMED_CALLS and sum(map(sum, rounds)) < _TIMING_SECONDS):
        rounds.append([_seconds(module, row) for module in modules])
    before, after = (1000 * statistics.median(times) for times in zip(*rounds[1:], strict=True))
    return before, after


def _seconds(module: Any, row: Sequence[Any]) -> float:
    method, arguments = _method(module, "forward"), copy.deepcopy(row)
    with torch.no_grad(), torch.jit.optimized_execution(False):
        start = time.perf_counter()
        method(*arguments)
        return time.perf_counter() - start


def _other_methods(model: Model) -> list[str]:
    """An asset's `forward` checks all of its cases, some of which never give the same bytes twice."""
    if model.extra_file(EXTRA_FILE):
        return []
    return [name for name in model.exported_methods if name != "forward"]


def _call_original(request: Compare, model: Model, original: Any, name: str) -> tuple[_Rows, list[Any]]:
    try:
        rows = _inputs(request, model, original, name)[1]
        return rows, [_run(original, name, row) for row in rows]
    except Exception as error:
        raise _NotComparableError(f"the original does not run ({reason_for(error)})") from error


def _worst_error(expected: list[Any], actual: list[Any], rule: Rule | None) -> float:
    if not expected:
        raise _NotComparableError("it has no bundled inputs, and none that suit it were given with --input")
    errors = [_error(before, after, rule) for before, after in zip(expected, actual, strict=True)]
    numbers = (leaf for leaf in leaves_of(_as_numpy(expected)) if isinstance(leaf, np.ndarray | float))
    if any(np.size(values) and np.isnan(values).all() for values in numbers):
        raise _NotComparableError("an output is all NaN, before and after")
    return max(errors)


def _without_original(request: Compare, reason: str) -> NotCompared | Failed:
    """Inputs that the user gave must at least suit the repaired model."""
    if request.inputs:
        try:
            _run(_load_fixed(request), "forward", _given(request))
        except Exception as error:
            return Failed(f"it runs on the given inputs neither before nor after: {reason_for(error)}")
    return NotCompared(f"the original does not run on this machine ({reason})")


def _load_original(request: Compare) -> Any:
    """On the interpreter that the repair is for if that can load it, and otherwise on the full one."""
    if not (request.as_source or isinstance(read_either(request.original), FullModel)):
        with contextlib.suppress(RuntimeError):
            return _load_for_lite_interpreter(io.BytesIO(request.original), map_location="cpu")
    return torch.jit.load(io.BytesIO(request.original), map_location="cpu")


def _load_fixed(request: Compare) -> Any:
    load: Any = torch.jit.load if request.as_source else _load_for_lite_interpreter
    return load(io.BytesIO(request.fixed))


def _given(request: Compare) -> Any:
    return tree_map_only(np.ndarray, torch.tensor, request.inputs)


def _inputs(request: Compare, model: Model, original: Any, name: str) -> tuple[str, _Rows]:
    """Where a method's inputs come from, and the inputs."""
    method = model.method(name)
    needed = (
        [argument.type for argument in method.signature.required] if method and method.signature else None
    )
    # A runtime crashes on arguments of the wrong type.
    kinds = ["Tensor" if isinstance(value, np.ndarray) else None for value in request.inputs]
    if request.inputs and (name == "forward" or needed == kinds):
        return "given", [_given(request)]
    bundled = BUNDLED_INPUTS if name == "forward" else f"{BUNDLED_INPUTS}_for_{name}"
    if model.method(bundled):
        return "bundled", _run(original, bundled, ())
    return "none", [()] if needed == [] else []


def _method(module: Any, name: str) -> Any:
    is_full = isinstance(module, torch.jit.ScriptModule)
    return getattr(module, name) if is_full else functools.partial(module.run_method, name)


def _run(module: Any, name: str, arguments: Sequence[Any]) -> Any:
    method = _method(module, name)
    torch.manual_seed(0)
    with torch.no_grad():
        return method(*copy.deepcopy(arguments))  # a model may change its inputs


def _error(before: Any, after: Any, rule: Rule | None = None) -> float:
    """The largest absolute error between two results that agree. Raises if they do not."""
    expected = expect(_as_numpy(before), rule)
    if rule and (problem := expected.why_it_cannot_fail()):
        raise _NotComparableError(f"the check does not suit these outputs: {problem}")
    comparison = expected.compare(as_outputs(_as_numpy(after)))
    if comparison.mismatch:
        raise _DifferenceError(comparison.mismatch)
    if _outline(before) != _outline(after):
        raise _DifferenceError(f"{_outline(before)} became {_outline(after)}")
    return comparison.worst_error or 0.0


def _as_numpy(value: Any) -> Any:
    """A result in the form that `assetgen.asset.outputs` takes apart."""
    if isinstance(value, dict):
        return {"dict": [(key, _as_numpy(item)) for key, item in value.items()]}
    if isinstance(value, tuple | list):
        return [_as_numpy(item) for item in value]
    if not isinstance(value, torch.Tensor | complex):
        return value
    tensor = torch.as_tensor(value)
    tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
    return tensor.to(_WIDER_FOR_NUMPY.get(tensor.dtype, tensor.dtype)).numpy(force=True)


def _outline(value: Any) -> object:
    """What is lost when a result is taken apart: torch's dtypes, each in its place."""
    if isinstance(value, dict):
        return {key: _outline(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_outline(item) for item in value]
    return value.dtype if isinstance(value, torch.Tensor) else type(value).__name__
