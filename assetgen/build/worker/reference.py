"""Computes what a case must return, with eager torch, and chooses the rule that compares each tensor."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from assetgen.asset.expected import Expected, Outputs, Rule
from assetgen.build.worker.script_types import ScriptType, parts_of
from assetgen.build.worker.steps import Refusal
from assetgen.cases import Distribution, ShapeOnly, Tolerance
from assetgen.cases.checks import Check, Cosine, SignalToNoise, TopK, rule_of
from assetgen.ptl.dtypes import DTYPES
from assetgen.ptl.tensors import Array

# In the order of their codes, which is all that TorchScript knows of a dtype.
DTYPE_NAMES = [dtype.name for dtype in DTYPES]

_SINGLE_PRECISION = Tolerance(rtol=1e-4, atol=1e-5)
_DOUBLE_PRECISION = Tolerance(rtol=1e-7, atol=1e-9)
_TOLERANCES = {
    torch.bfloat16: Tolerance(rtol=2e-2, atol=1e-2),
    torch.float16: Tolerance(rtol=4e-3, atol=1e-3),
    torch.complex32: Tolerance(rtol=4e-3, atol=1e-3),
    torch.float64: _DOUBLE_PRECISION,
    torch.complex128: _DOUBLE_PRECISION,
}
QUANTIZATION_STEPS_ALLOWED = 1.01  # kernels for different CPUs round a tie differently
_MINIMUM_SAMPLE = 1000
_STANDARD_ERRORS_ALLOWED = 7  # a correct operator then fails about once in 10^11 runs


@dataclass(frozen=True)
class Numbers:
    """A tensor or float of a result, with the tolerance that suits its type."""

    values: Array
    tolerance: Tolerance


@dataclass(frozen=True)
class Reference:
    expected: Expected
    changed_inputs: tuple[int, ...]  # compared after the result, which proves that a case works in place


def compute_reference(
    function: Callable[..., Any],
    inputs: Sequence[Any],
    input_types: Sequence[ScriptType],
    result_type: ScriptType,
    check: Check | None,
) -> Reference:
    arguments = [copy.deepcopy(value) for value in inputs]
    with torch.no_grad():
        pieces = list(take_apart(result_type, function(*arguments)))
    changed_inputs = []
    for index, (input_type, before, after) in enumerate(zip(input_types, inputs, arguments, strict=True)):
        pieces_after = list(take_apart(input_type, after))
        if _fingerprint(list(take_apart(input_type, before))) != _fingerprint(pieces_after):
            changed_inputs.append(index)
            pieces += pieces_after
    return Reference(_expect(pieces, check), tuple(changed_inputs))


def require_error(function: Callable[..., Any], inputs: Sequence[Any], text: str) -> Reference:
    if problem := unmet_error(text, lambda: function(*copy.deepcopy(inputs))):
        raise Refusal(f"In eager torch, {problem}.")
    return Reference(Expected([], [], []), ())


def unmet_error(text: str, call: Callable[[], object]) -> str | None:
    """What is wrong, unless `call` raises an error with `text` in it."""
    try:
        call()
    except Exception as error:  # torch raises several unrelated types
        return None if text in str(error) else f"the error lacks {text!r}: {error}"
    return f"the case returns, and should raise {text!r}"


def take_apart(script_type: ScriptType, value: Any) -> Iterator[str | Numbers]:
    """The facts and numbers in `value`. The script's type leads, since eager torch's often differs."""
    parts = parts_of(script_type)
    match script_type.kind():
        case "TensorType":
            yield from _take_tensor_apart(value)
        case "FloatType" | "NumberType":
            # Most floats come out of a float32 tensor.
            yield from _take_tensor_apart(torch.tensor(float(value), dtype=torch.float64), _SINGLE_PRECISION)
        case "ComplexType":
            yield from _take_tensor_apart(torch.tensor(value, dtype=torch.complex128), _SINGLE_PRECISION)
        case "StringType":
            yield f'"{value}"'
        case "IntType" if isinstance(value, torch.dtype):
            yield str(DTYPE_NAMES.index(dtype_name(value)))
        case "ListType":
            yield f"a list of {len(value)}"
            for item in value:
                yield from take_apart(parts[0], item)
        case "DictType":
            yield f"a dict of {len(value)}"
            for key, item in value.items():
                yield from take_apart(parts[0], key)
                yield from take_apart(parts[1], item)
        case "OptionalType" if value is not None:
            yield from take_apart(parts[0], value)
        case "TupleType":
            yield f"a tuple of {len(parts)}"
            for part, item in zip(parts, value, strict=True):
                yield from take_apart(part, item)
        case _:
            yield str(value)


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def _take_tensor_apart(tensor: Any, tolerance: Tolerance | None = None) -> Iterator[str | Numbers]:
    if not isinstance(tensor, Tensor):
        raise Refusal(f"TorchScript has a Tensor where eager torch has a {type(tensor).__name__}.")
    yield f"{'sparse ' if tensor.is_sparse else ''}{dtype_name(tensor.dtype)} {list(tensor.shape)}"
    tolerance = tolerance or _default_tolerance(tensor)
    tensor = tensor.detach()
    if tensor.is_sparse:
        tensor = tensor.to_dense()
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor.resolve_conj())
    if tensor.dtype != torch.float32:
        tensor = tensor.to(torch.float64 if tensor.is_floating_point() else torch.int64)
    yield Numbers(tensor.resolve_neg().numpy().copy(), tolerance)


def _default_tolerance(tensor: Tensor) -> Tolerance:
    if not tensor.is_quantized:
        return _TOLERANCES.get(tensor.dtype, _SINGLE_PRECISION)
    per_tensor = tensor.qscheme() == torch.per_tensor_affine
    step = tensor.q_scale() if per_tensor else float(tensor.q_per_channel_scales().max())
    return Tolerance(atol=QUANTIZATION_STEPS_ALLOWED * step)


def _fingerprint(pieces: list[str | Numbers]) -> list[str | bytes]:
    return [piece if isinstance(piece, str) else piece.values.tobytes() for piece in pieces]


def _expect(pieces: list[str | Numbers], check: Check | None) -> Expected:
    facts = [piece for piece in pieces if isinstance(piece, str)]
    numbers = [piece for piece in pieces if isinstance(piece, Numbers)]
    sample = [piece.values for piece in numbers]
    if not isinstance(check, Distribution | ShapeOnly):
        rules = [_rule(piece.values, check or piece.tolerance) for piece in numbers]
        expected = Expected(facts, sample, rules)
        if problem := expected.why_it_cannot_fail():
            raise Refusal(
                f"The check cannot fail: {problem}. Scale the inputs or weights, or tighten the check."
            )
        return expected

    # Only the shape is stored: the values are random, or garbage that would change the file's bytes.
    shapes = [np.broadcast_to(np.zeros((), values.dtype), values.shape) for values in sample]
    if isinstance(check, ShapeOnly):
        return Expected(facts, shapes, [{} for _ in sample])
    if not sample:
        raise Refusal("A distribution is checked on tensors, and the case returns none.")
    expected = Expected(facts, shapes, [_distribution_rule(values, check) for values in sample])
    if mismatch := expected.compare(Outputs(facts, sample)).mismatch:
        raise Refusal(f"Eager torch does not follow the declared distribution: {mismatch}.")
    return expected


def _rule(values: Array, check: Tolerance | TopK | Cosine | SignalToNoise) -> Rule:
    if values.dtype.kind != "f":
        return asdict(Tolerance())
    if values.size and np.isnan(values).all():
        raise Refusal("An expected tensor is all NaN, which proves little; choose inputs in the domain.")
    return rule_of(check)


def _distribution_rule(sample: Array, distribution: Distribution) -> Rule:
    size, std = sample.size, distribution.std
    if size < _MINIMUM_SAMPLE:
        raise Refusal(f"A distribution needs at least {_MINIMUM_SAMPLE} values in each tensor, not {size}.")
    spread = _STANDARD_ERRORS_ALLOWED / math.sqrt(size)
    kurtosis = float(np.mean(((sample - distribution.mean) / std) ** 4))
    # The second term is the sample mean's own error, which is all that is left for a fair coin.
    std_slack = std * (spread * math.sqrt(max(kurtosis - 1, 0)) + spread**2) / 2
    if not std_slack < std:
        raise Refusal("The sample is too small for its tails, or far from the declared mean and std.")
    rule = {**asdict(distribution), "mean_slack": std * spread, "std_slack": std_slack}
    return {key: float(value) for key, value in rule.items()}
