"""The sizes that a method's first layers take. XNNPACK's do not check, and read past a smaller input."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from assetgen.compatibility.branches import can_avoid
from assetgen.compatibility.context import CheckContext, ModelFacts
from assetgen.compatibility.dataflow import TracedValue, follow
from assetgen.compatibility.runtimes import newest_profile
from assetgen.ptl.bytecode import Method
from assetgen.ptl.contents import Stored, as_tensor
from assetgen.ptl.inert import Instance
from assetgen.ptl.model import Model

_KEEPS_SHAPE = frozenset(
    f"aten::{name}"
    for name in (
        "clone",
        "contiguous",
        "detach",
        "dropout",
        "relu",
        "sigmoid",
        "tanh",
        "to",
        "add.Scalar",
        "div.Scalar",
        "mul.Scalar",
        "sub.Scalar",
    )
)


class RequiredSize(NamedTuple):
    axis: int  # from the end
    size: int

    def is_met_by(self, shape: Sequence[int]) -> bool:
        return len(shape) >= -self.axis and shape[self.axis] == self.size

    def __str__(self) -> str:
        return f"{self.size} values along the last axis" if self.axis == -1 else f"{self.size} channels"


def required_sizes(model: Model, method: Method) -> dict[int, RequiredSize]:
    """By the argument's position after `self`. Only for layers that every call reaches."""
    profile = newest_profile("android")
    flow = follow(method, profile, model.operator_version)
    stored = CheckContext(ModelFacts(model), profile).stored_values(method, flow)
    arguments = [value for value in flow.values if value.kind == "ARGUMENT"][1:]
    sources = {value: index for index, value in enumerate(arguments)}
    needs: dict[int, RequiredSize] = {}
    for call in flow.calls:
        if not call.inputs or call.inputs[0] not in sources:
            continue
        if {call.operator, call.operator.partition(".")[0]} & _KEEPS_SHAPE:
            sources[call] = sources[call.inputs[0]]
        elif call.operator.endswith("_"):  # it may change the shape in place
            break
        elif (need := _need_of(call, stored)) and not can_avoid(method, {call.position}):
            needs.setdefault(sources[call.inputs[0]], need)
    return needs


def _need_of(call: TracedValue, stored: Mapping[TracedValue, Any]) -> RequiredSize | None:
    operands = [stored.get(value) for value in call.inputs[1:]]
    if operands and isinstance(operands[0], Instance) and isinstance(operands[0].state, tuple):
        operands = list(operands[0].state)  # packed weights keep the arguments that they were made from
    weight = as_tensor(Stored(operands[0], "", "")) if operands else None
    if weight is None:
        return None
    if call.operator in ("aten::linear", "prepacked::linear_clamp_run") and len(weight.shape) == 2:
        return RequiredSize(-1, weight.shape[1])
    if call.operator in ("aten::conv1d", "aten::conv2d", "aten::conv3d", "prepacked::conv2d_clamp_run"):
        groups = operands[5] if len(operands) > 5 else 1
        if isinstance(groups, int) and len(weight.shape) > 2:
            return RequiredSize(1 - len(weight.shape), weight.shape[1] * groups)
    return None
