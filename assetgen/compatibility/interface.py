"""What a method's arguments must be, going by the first layers that they reach, and what it returns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from assetgen.compatibility.branches import can_avoid
from assetgen.compatibility.context import CheckContext, ModelFacts
from assetgen.compatibility.dataflow import Flow, TracedValue, follow
from assetgen.compatibility.layers import is_float_layer, layer_of, needs_a_batch_axis
from assetgen.compatibility.runtimes import newest_profile
from assetgen.compatibility.tensor_facts import (
    ANY_AXES,
    ANY_SIZE,
    FLOAT32,
    UNKNOWN,
    Dtypes,
    Shape,
    TensorFacts,
    infer,
    keeps_dtype,
    keeps_shape,
    may_change_a_shape,
)
from assetgen.ptl.bytecode import Method, Signature
from assetgen.ptl.model import Model

# The dtypes that cross to Java, and the method of its `Tensor` that reads each.
JAVA_ARRAYS = {
    "uint8": "getDataAsUnsignedByteArray",
    "int8": "getDataAsByteArray",
    "int32": "getDataAsIntArray",
    "int64": "getDataAsLongArray",
    "float32": "getDataAsFloatArray",
    "float64": "getDataAsDoubleArray",
}
_JAVA_VALUES = {
    "Tensor": "toTensor()",
    "bool": "toBool()",
    "int": "toLong()",
    "float": "toDouble()",
    "str": "toStr()",
    "List[Tensor]": "toTensorList()",
    "List[bool]": "toBoolList()",
    "List[int]": "toLongList()",
    "List[float]": "toDoubleList()",
    "List[": "toList()",
    "Dict[str": "toDictStringKey()",
    "Dict[int": "toDictLongKey()",
    "Tuple[": "toTuple()",
}


class RequiredSize(NamedTuple):
    axis: int  # from the end
    size: int
    needs_a_batch_axis: bool = False

    @property
    def shape(self) -> Shape:
        return (ANY_SIZE if self.needs_a_batch_axis else ANY_AXES, self.size, *[ANY_SIZE] * (-1 - self.axis))

    def is_met_by(self, shape: Sequence[int]) -> bool:
        has_the_axes = len(shape) == len(self.shape) if self.needs_a_batch_axis else len(shape) >= -self.axis
        return has_the_axes and shape[self.axis] == self.size

    def __str__(self) -> str:
        if self.needs_a_batch_axis:
            return f"four axes: a batch, {self.size} channels, a height and a width"
        return f"{self.size} values along the last axis" if self.axis == -1 else f"{self.size} channels"


@dataclass(frozen=True)
class Port:
    """An argument, or a part of the result. What the file does not show is None."""

    name: str
    type: str
    dtype: str | None = None
    shape: str | None = None  # such as `[..., 3, ?, ?]`
    java: str | None = None  # for a result, the calls on its `IValue` that read it


@dataclass(frozen=True)
class Interface:
    inputs: list[Port]
    outputs: list[Port]


class _Needs(NamedTuple):
    """By the argument's position after `self`."""

    sizes: dict[int, RequiredSize]
    dtypes: dict[int, Dtypes]


def required_sizes(model: Model, method: Method) -> dict[int, RequiredSize]:
    """By the argument's position after `self`. XNNPACK's layers would read past a smaller input."""
    context = CheckContext(ModelFacts(model), newest_profile("android"))
    return _needs(context, method, follow(method, context.profile, model.operator_version)).sizes


def interfaces(model: Model) -> dict[str, Interface]:
    """The inputs and outputs of each method that an app calls."""
    context = CheckContext(ModelFacts(model), newest_profile("android"))
    return {
        method.name: _interface(context, method, method.signature)
        for method in model.methods
        if context.subject.is_called_by_an_app(method) and method.signature is not None
    }


def _interface(context: CheckContext, method: Method, signature: Signature) -> Interface:
    flow = follow(method, context.profile, context.model.operator_version)
    needs = _needs(context, method, flow)
    inputs = []
    for index, argument in enumerate(signature.arguments[1:]):
        facts = TensorFacts(needs.dtypes.get(index, UNKNOWN.dtypes))
        if size := needs.sizes.get(index):
            facts = replace(facts, shape=size.shape)
        inputs.append(_port(argument.name, argument.type, facts))
    if not signature.returns:
        return Interface(inputs, [])
    known = infer(flow, context.subject.stored_values(method, flow))
    return Interface(inputs, list(_outputs("result", signature.returns[0].type, flow.result, known, "")))


def _needs(context: CheckContext, method: Method, flow: Flow) -> _Needs:
    """Only layers that every call reaches count."""
    stored, needs = context.subject.stored_values(method, flow), _Needs({}, {})
    arguments = [value for value in flow.values if value.kind == "ARGUMENT"][1:]
    # For each value that has the shape, or the dtype, of an argument: that argument's position.
    same_shape = {value: index for index, value in enumerate(arguments)}
    same_dtype = dict(same_shape)
    for call in flow.calls:
        first = next(iter(call.inputs), None)
        if first in same_shape and may_change_a_shape(call):
            break
        layer, dtypes, operand = layer_of(call, stored), None, first
        if layer and is_float_layer(call):
            dtypes = frozenset({layer.dtype})
        elif re.match(r"aten::quantize_per_|quantized::linear(_relu)?_dynamic", call.operator):
            dtypes = FLOAT32
        elif call.operator == "aten::embedding":
            dtypes, operand = frozenset({"int32", "int64"}), call.argument("indices")
        if dtypes and operand in same_dtype and not can_avoid(method, {call.position}):
            needs.dtypes.setdefault(same_dtype[operand], dtypes)
        if layer and layer.takes and first in same_shape and not can_avoid(method, {call.position}):
            size = RequiredSize(-1 - layer.spatial_axes, layer.takes, needs_a_batch_axis(call))
            needs.sizes.setdefault(same_shape[first], size)
        if first in same_shape and keeps_shape(call):
            same_shape[call] = same_shape[first]
        if first in same_dtype and keeps_dtype(call):
            same_dtype[call] = same_dtype[first]
    return needs


def _outputs(
    name: str, kind: str, value: TracedValue | None, known: Mapping[TracedValue, TensorFacts], holder: str
) -> Iterator[Port]:
    if value and value.kind == "TUPLE_CONSTRUCT" and len(kinds := _parts(kind)) == len(value.inputs):
        for index, (part_kind, part) in enumerate(zip(kinds, value.inputs, strict=True)):
            yield from _outputs(f"{name}[{index}]", part_kind, part, known, f"{holder}toTuple()[{index}].")
        return
    facts = known[value] if value and kind == "Tensor" else UNKNOWN
    reader = next((holder + call for start, call in _JAVA_VALUES.items() if kind.startswith(start)), None)
    if facts.dtypes.isdisjoint(JAVA_ARRAYS):
        reader = None
    elif facts.dtype:
        reader = f"{reader}.{JAVA_ARRAYS[facts.dtype]}()"
    yield replace(_port(name, kind, facts), java=reader)


def _parts(tuple_type: str) -> list[str]:
    if not tuple_type.startswith("Tuple["):
        return []
    parts, depth = [""], 0
    for letter in tuple_type.removeprefix("Tuple[")[:-1]:
        depth += (letter == "[") - (letter == "]")
        if letter == "," and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part]


def _port(name: str, kind: str, facts: TensorFacts) -> Port:
    shape = None if facts.shape == UNKNOWN.shape else f"[{', '.join(map(str, facts.shape))}]"
    return Port(name, kind, facts.kind, shape)
