"""Runs a model before and after its repair, on this machine's torch, and compares what they return."""

import copy
import io
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.jit.mobile import _load_for_lite_interpreter

from assetgen.compatibility.messages import Compare, Compared, Failed, NotCompared
from assetgen.documents.text import first_line
from assetgen.ptl.formats import FullTorchScriptError
from assetgen.ptl.model import BUNDLED_INPUTS, Model

# Relative to an output's largest value, since a fixed tolerance would pass any model with tiny outputs.
_TOLERANCE = 1e-4


class _DifferenceError(Exception):
    pass


def reason_for(error: Exception) -> str:
    """TorchScript puts the cause after its traceback, and the lite interpreter before its own."""
    text = str(error).strip()
    line = text.rpartition("\n")[2] if "Traceback of TorchScript" in text else first_line(text)
    return line.strip().removesuffix("()").rstrip(" .:") or type(error).__name__


def compare(request: Compare) -> Compared | NotCompared | Failed:
    try:
        original = _load_original(request.original)
        source, rows = _inputs(request, original)
        expected = [_run(original, row) for row in rows]
    except Exception as error:
        return _without_original(request, reason_for(error))
    if not rows:
        return NotCompared("it has no bundled inputs, and none were given with --input")
    try:
        fixed = _load_for_lite_interpreter(io.BytesIO(request.fixed))
        actual = [_run(fixed, row) for row in rows]
        return Compared(source, len(rows), max(_errors(expected, actual), default=0.0))
    except _DifferenceError as difference:
        return Failed(f"its outputs changed: {difference}")
    except Exception as error:
        return Failed(f"the original runs, and the repaired model does not: {reason_for(error)}")


def _without_original(request: Compare, reason: str) -> NotCompared | Failed:
    """Inputs that the user gave must at least suit the repaired model."""
    if request.inputs:
        try:
            _run(_load_for_lite_interpreter(io.BytesIO(request.fixed)), _given(request))
        except Exception as error:
            return Failed(f"it runs on the given inputs neither before nor after: {reason_for(error)}")
    return NotCompared(f"the original does not run on this machine ({reason})")


def _load_original(data: bytes) -> Any:
    """The lite interpreter where it can load the file, and otherwise the full one."""
    try:
        Model(data)
        return _load_for_lite_interpreter(io.BytesIO(data), map_location="cpu")
    except (FullTorchScriptError, RuntimeError):
        return torch.jit.load(io.BytesIO(data), map_location="cpu")


def _given(request: Compare) -> list[torch.Tensor]:
    return [torch.from_numpy(array.copy()) for array in request.inputs]


def _inputs(request: Compare, original: Any) -> tuple[str, Sequence[Sequence[Any]]]:
    if request.inputs:
        return "given", [_given(request)]
    fixed = Model(request.fixed)
    if fixed.method(BUNDLED_INPUTS):
        is_full = isinstance(original, torch.jit.ScriptModule)
        return "bundled", getattr(original, BUNDLED_INPUTS)() if is_full else original.run_method(
            BUNDLED_INPUTS
        )
    forward = fixed.method("forward")
    return "none", [()] if forward and forward.signature and not forward.signature.required else []


def _run(module: Any, arguments: Sequence[Any]) -> Any:
    torch.manual_seed(0)
    with torch.no_grad():
        return module(*copy.deepcopy(arguments))  # a model may change its inputs


def _errors(expected: Any, actual: Any) -> Iterator[float]:
    """The largest absolute error of each floating-point output."""
    if isinstance(expected, dict) and isinstance(actual, dict) and expected.keys() == actual.keys():
        for key in expected:
            yield from _errors(expected[key], actual[key])
    elif (
        isinstance(expected, tuple | list)
        and isinstance(actual, tuple | list)
        and len(expected) == len(actual)
    ):
        for pair in zip(expected, actual, strict=True):
            yield from _errors(*pair)
    elif isinstance(expected, torch.Tensor | float | complex) and type(actual) is type(expected):
        yield _tensor_error(_plain(expected), _plain(actual))
    elif (
        type(expected) is not type(actual) or isinstance(expected, dict | tuple | list) or expected != actual
    ):
        raise _DifferenceError(f"{first_line(repr(expected))[:80]} became {first_line(repr(actual))[:80]}")


def _plain(value: Any) -> torch.Tensor:
    tensor = torch.as_tensor(value)
    return tensor.dequantize() if tensor.is_quantized else tensor.to_dense()


def _tensor_error(expected: torch.Tensor, actual: torch.Tensor) -> float:
    before, after = (f"{tensor.dtype} {list(tensor.shape)}" for tensor in (expected, actual))
    if before != after:
        raise _DifferenceError(f"a tensor of {before} became one of {after}")
    if not (expected.is_floating_point() or expected.is_complex()):
        if not torch.equal(expected, actual):
            raise _DifferenceError(f"{int((expected != actual).sum())} of {expected.numel()} integers differ")
        return 0.0
    scale, error = _largest_finite(expected), _largest_finite(expected - actual)
    if not torch.allclose(actual, expected, rtol=0, atol=_TOLERANCE * scale, equal_nan=True):
        raise _DifferenceError(f"values of up to {scale:.3g} differ by up to {error:.3g}")
    return error


def _largest_finite(tensor: torch.Tensor) -> float:
    sizes = tensor[tensor.isfinite()].abs()
    return float(sizes.max()) if sizes.numel() else 0.0
