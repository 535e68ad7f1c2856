"""The dtypes that each of a method's tensors can have, and as much of its shape as the file shows.

A fact holds whenever the call that made the tensor returned. What is in doubt is left open.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from assetgen.compatibility.dataflow import Flow, TracedValue
from assetgen.compatibility.layers import WeightedLayer, is_convolution, layer_of
from assetgen.ptl.contents import Stored, as_tensor
from assetgen.ptl.dtypes import DTYPES
from assetgen.ptl.inert import untagged

Dtypes = frozenset[str]
ANY = frozenset(dtype.name for dtype in DTYPES)
COMPLEX = frozenset(name for name in ANY if name.startswith("complex"))
QUANTIZED = frozenset(name for name in ANY if name.startswith("q"))
FLOATS = frozenset(name for name in ANY if "float" in name)
FLOAT32 = frozenset({"float32"})
ANY_SIZE, ANY_AXES = "?", "..."
Shape = tuple[int | str, ...]  # only the first entry can be ANY_AXES


def _names(text: str) -> frozenset[str]:
    """With their in-place forms."""
    return frozenset(f"aten::{name}{end}" for name in text.split() for end in ("", "_"))


_UNCHANGED = _names(
    "batch_norm clone conj contiguous cpu detach dropout feature_dropout flip gelu group_norm hardsigmoid "
    "hardswish hardtanh instance_norm layer_norm leaky_relu log_softmax neg relu relu6 roll silu softmax "
    "fft_fftshift fft_ifftshift"
)
_TO_FLOAT = _names("cos exp log sigmoid sin sqrt tanh")
_POOLS = _names("adaptive_avg_pool2d avg_pool2d max_pool2d upsample_bilinear2d upsample_nearest2d")
_REARRANGED = _names(
    "adjoint expand flatten mH mean narrow pad permute repeat reshape select slice squeeze t transpose "
    "unsqueeze view"
)
_ARITHMETIC = _names("add bmm cat div matmul mm mul pow stack sub sum")
_CHANGES_A_SHAPE = re.compile(r"aten::((un)?squeeze|resize\w*|as_strided|set|swap\w+|t|transpose)_\b")
_CHANGES_A_LIST = re.compile(r"aten::(append|clear|extend|insert|pop|remove|_set_item|Delete|add_\.t)\b")
_MAKERS = [
    (re.compile(pattern), frozenset(dtypes))
    for pattern, dtypes in (
        (r"aten::(eq|ne|[gl][te]|logical_(and|or|not|xor)|is(nan|inf|finite|close|in)|signbit)$", {"bool"}),
        (r"aten::(any|all)$", {"bool", "uint8"}),
        (r"aten::(argmax|argmin|argsort|nonzero)$", {"int64"}),
        (r"aten::dequantize$|quantized::linear(_relu)?_dynamic(_fp16)?$", FLOAT32),
        (r"aten::quantize_per_|quantized::(add|mul|cat|conv\dd|linear)(_relu)?$", QUANTIZED),
        (r"aten::(fft_(r|i|ih)?fft[2n]?|complex|polar|view_as_complex)$", COMPLEX),
        (r"aten::(angle|imag|view_as_real|fft_(ir|h)fft[2n]?)$", FLOATS),
    )
]


@dataclass(frozen=True)
class TensorFacts:
    dtypes: Dtypes = ANY
    shape: Shape = (ANY_AXES,)

    @property
    def dtype(self) -> str | None:
        return next(iter(self.dtypes)) if len(self.dtypes) == 1 else None

    @property
    def is_complex(self) -> bool | None:
        """None where it may be either."""
        if self.dtypes <= COMPLEX:
            return True
        return False if self.dtypes.isdisjoint(COMPLEX) else None

    @property
    def kind(self) -> str | None:
        """Its dtype, or else the family or the two that it is among."""
        families = {"quantized": QUANTIZED, "complex": COMPLEX, "floating-point": FLOATS}
        family = next((name for name, members in families.items() if self.dtypes <= members), None)
        return self.dtype or family or (" or ".join(sorted(self.dtypes)) if len(self.dtypes) == 2 else None)


UNKNOWN = TensorFacts()


def keeps_shape(call: TracedValue) -> bool:
    """Whether the result has the shape of the first argument."""
    name, _, overload = call.operator.partition(".")
    is_conversion = name in ("aten::to", "aten::quantize_per_tensor", "aten::dequantize")
    has_a_scalar_operand = name in _ARITHMETIC and overload == "Scalar" and name != "aten::pow"
    is_kept = name in _UNCHANGED or name in _TO_FLOAT or is_conversion or has_a_scalar_operand
    return is_kept and not call.argument("out")


def keeps_dtype(call: TracedValue) -> bool:
    """Whether the result has the dtype of the first argument."""
    name, asked = call.operator.partition(".")[0], call.argument("dtype")
    is_move = name == "aten::to" and call.operator != "aten::to.other"
    is_kept = is_move or name in _UNCHANGED or name in _POOLS or name in _REARRANGED
    return is_kept and (asked is None or asked.is_none) and not call.argument("out")


def only_rearranges(call: TracedValue) -> bool:
    """Whether it may be no more than a view of its first argument."""
    return call.operator.partition(".")[0] in _REARRANGED - _names("mean pad repeat")


def keeps_memory_order(call: TracedValue) -> bool:
    """Whether a first argument in channels-last order gives a result in that order."""
    name = call.operator.partition(".")[0]
    if name in _names("contiguous flip group_norm instance_norm layer_norm log_softmax roll softmax"):
        return False
    return keeps_shape(call) or name in _POOLS or name in _names("add div mul sub") or is_convolution(call)


def may_change_a_shape(call: TracedValue) -> bool:
    return bool(_CHANGES_A_SHAPE.match(call.operator) or call.argument("out"))


def infer(
    flow: Flow, stored: Mapping[TracedValue, Any], arguments: Dtypes = ANY
) -> dict[TracedValue, TensorFacts]:
    """`stored` has the values that the file holds, and `arguments` the dtypes that a caller can pass."""
    known: dict[TracedValue, TensorFacts] = {}
    calls = flow.calls
    are_shapes_stable = not any(map(may_change_a_shape, calls))
    are_lists_stable = not any(_CHANGES_A_LIST.match(call.operator) for call in calls)
    for value in flow.values:
        facts = UNKNOWN
        if value in stored:
            if tensor := as_tensor(Stored(stored[value], "", "")):
                facts = TensorFacts(frozenset({tensor.dtype}), tensor.shape)
        elif value.kind == "ARGUMENT":
            facts = TensorFacts(arguments) if value.detail == "Tensor" else UNKNOWN
        elif value.kind == "MERGE" or (value.kind == "LIST_CONSTRUCT" and are_lists_stable):
            facts = _either([known[part] for part in value.inputs if part.kind != "UN_INITIALIZED"], value)
        elif value.schema and value.schema.results == ("Tensor",):
            layer = layer_of(value, stored)
            facts = TensorFacts(_dtypes(value, known, layer) or ANY, _shape(value, known, layer))
        known[value] = facts if are_shapes_stable else replace(facts, shape=UNKNOWN.shape)
    return known


def _either(options: list[TensorFacts], holder: TracedValue) -> TensorFacts:
    if not options:
        return UNKNOWN
    shapes = {option.shape for option in options}
    shape = shapes.pop() if len(shapes) == 1 and holder.kind == "MERGE" else UNKNOWN.shape
    return TensorFacts(frozenset().union(*(option.dtypes for option in options)), shape)


def _dtypes(
    call: TracedValue, known: Mapping[TracedValue, TensorFacts], layer: WeightedLayer | None
) -> Dtypes:
    name = call.operator.partition(".")[0]
    first = known[call.inputs[0]].dtypes if call.inputs else ANY
    if out := call.argument("out"):
        return known[out].dtypes
    if call.requested_dtype and "norm" not in name:  # a norm computes in that dtype, and is real all the same
        return frozenset({call.requested_dtype})
    if made := next((dtypes for pattern, dtypes in _MAKERS if pattern.match(name)), None):
        return made
    if (asked := call.argument("dtype")) and not asked.is_none:
        return ANY
    if layer:
        return frozenset({layer.dtype})
    if keeps_dtype(call):
        return first
    if name in _TO_FLOAT:
        inexact = first & (FLOATS | COMPLEX | QUANTIZED)
        return inexact if inexact == first else inexact | FLOAT32
    if name in ("aten::abs", "aten::real"):
        return first if first.isdisjoint(COMPLEX) else (first - COMPLEX) | FLOATS
    if name == "aten::stft" and (flag := call.argument("return_complex")) and isinstance(flag.detail, bool):
        return COMPLEX if flag.detail else FLOATS
    return _promoted(call, known) if name in _ARITHMETIC else ANY


def _promoted(call: TracedValue, known: Mapping[TracedValue, TensorFacts]) -> Dtypes:
    name = call.operator.partition(".")[0]
    operands = call.inputs[: 1 if name in ("aten::cat", "aten::stack", "aten::sum") else 2]
    tensors = [known[operand].dtypes for operand in operands if not isinstance(operand.detail, int | float)]
    possible = frozenset().union(*tensors)
    if name.endswith("_"):
        return tensors[0] if tensors else ANY
    if any(dtypes <= COMPLEX for dtypes in tensors):
        return COMPLEX
    if possible <= FLOATS:
        return possible if len(possible) == 1 else possible | FLOAT32
    ruled_out = (family for family in (COMPLEX, QUANTIZED) if possible.isdisjoint(family))
    return ANY.difference(*ruled_out)


def _shape(call: TracedValue, known: Mapping[TracedValue, TensorFacts], layer: WeightedLayer | None) -> Shape:
    name = call.operator.partition(".")[0]
    first = known[call.inputs[0]].shape if call.inputs else UNKNOWN.shape
    if layer and layer.gives is not None:
        if layer.spatial_axes:
            batch = first[: -1 - layer.spatial_axes] or UNKNOWN.shape
            return (*batch, layer.gives, *[ANY_SIZE] * layer.spatial_axes)
        return (*(first[:-1] or UNKNOWN.shape), layer.gives) if len(first) != 1 else (ANY_AXES, layer.gives)
    if keeps_shape(call):
        return first
    if name in _POOLS and len(first) > 2:
        return (*first[:-2], ANY_SIZE, ANY_SIZE)
    if sizes := requested_sizes(call):
        return tuple(size if size is not None and size >= 0 else ANY_SIZE for size in sizes)
    return UNKNOWN.shape


def requested_sizes(call: TracedValue) -> list[int | None] | None:
    """What a view or a reshape asks for. None stands for a size that is computed."""
    if call.operator not in ("aten::view", "aten::reshape") or len(call.inputs) < 2:
        return None
    return listed_integers(call.inputs[1])


def listed_integers(value: TracedValue) -> list[int | None] | None:
    """The items of a list that the code spells out. None stands for an item that is computed."""
    items = (
        [item.detail for item in value.inputs] if value.kind == "LIST_CONSTRUCT" else untagged(value.detail)
    )
    return [item if type(item) is int else None for item in items] if isinstance(items, list) else None
