"""Linear and convolution layers, whose stored weights say what they take and give."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from assetgen.compatibility.dataflow import TracedValue
from assetgen.ptl.contents import Stored, as_tensor
from assetgen.ptl.inert import Instance

_LINEAR = re.compile(r"aten::linear$|prepacked::linear_clamp_run|quantized::linear(_relu)?(_dynamic)?$")
_CONVOLUTION = re.compile(r"aten::(conv[123]d|_?convolution)\b|prepacked::conv2d_clamp_run")
_TRANSPOSED = re.compile(r"aten::conv_transpose[123]d\b|prepacked::conv2d_transpose_clamp_run")
_GROUPS_IN_PACKED_WEIGHTS = 5


class WeightedLayer(NamedTuple):
    dtype: str  # of its weight
    spatial_axes: int  # those behind the channels
    takes: int | None  # channels or features
    gives: int | None


def layer_of(call: TracedValue, stored: Mapping[TracedValue, Any]) -> WeightedLayer | None:
    is_linear, is_transposed = _LINEAR.match(call.operator), _TRANSPOSED.match(call.operator)
    if len(call.inputs) < 2 or not (is_linear or is_transposed or _CONVOLUTION.match(call.operator)):
        return None
    content = stored.get(call.inputs[1])
    groups_argument = call.argument("groups")
    groups = stored.get(groups_argument) if groups_argument else 1
    if isinstance(content, Instance) and isinstance(content.state, tuple) and content.state:
        # Packed weights keep the arguments that they were made from.
        packed = content.state
        content = packed[0]
        groups = packed[_GROUPS_IN_PACKED_WEIGHTS] if len(packed) > _GROUPS_IN_PACKED_WEIGHTS else 1
    weight = as_tensor(Stored(content, "", ""))
    if weight is None or len(weight.shape) < 2 or (len(weight.shape) == 2) != bool(is_linear):
        return None
    gives, takes, *kernel = weight.shape
    if is_linear:
        return WeightedLayer(weight.dtype, 0, takes, gives)
    flag = call.argument("transposed")
    if is_transposed or (flag and stored.get(flag) is not False) or not isinstance(groups, int):
        return WeightedLayer(weight.dtype, len(kernel), None, None)
    return WeightedLayer(weight.dtype, len(kernel), takes * groups, gives)


def is_float_layer(call: TracedValue) -> bool:
    is_layer = any(kind.match(call.operator) for kind in (_LINEAR, _CONVOLUTION, _TRANSPOSED))
    return is_layer and not call.operator.startswith("quantized::")


def is_convolution(call: TracedValue) -> bool:
    return bool(_CONVOLUTION.match(call.operator) or _TRANSPOSED.match(call.operator))


def needs_a_batch_axis(call: TracedValue) -> bool:
    return is_convolution(call) and call.operator.startswith("prepacked::")
