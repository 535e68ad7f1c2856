"""Makes the CPU twin of a Vulkan model: the same file, with its transfers and packed layers on the CPU.

A packed context becomes a tuple of its class's name and its state, as device-independent as its pickle.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from assetgen.ptl import pickler, unpickler
from assetgen.ptl.bytecode import Method, Operator
from assetgen.ptl.contents import custom_class
from assetgen.ptl.inert import Global, Instance, PickledCall, device_named, untagged
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer

STAND_IN_DEVICE = "cpu:0"  # it is the CPU, and can still be told from a transfer back to "cpu"
PACKED_NAMESPACE, TWIN_NAMESPACE = "vulkan_prepack::", "assetgen_twin::"
CONVOLUTION, LINEAR = "vulkan.Conv2dPackedContext", "vulkan.LinearPackedContext"


def twin_methods(model: Model) -> list[Method]:
    """The methods whose operators a CPU has. Their instructions keep their positions."""
    return [
        replace(
            method,
            operator_table=tuple(map(_twin_operator, method.operator_table)),
            constants=tuple(map(_twin_constant, method.constants)),
        )
        for method in model.methods
    ]


def write_twin(model: Model, methods: Sequence[Method]) -> bytes:
    """The model with `methods`, which are those of `twin_methods` or were made from them."""
    writer = Writer(model)
    writer.set_methods(methods)
    if b"torch.classes.vulkan" in writer.records["data.pkl"]:
        writer.records["data.pkl"] = pickler.dumps(_twin_value(unpickler.loads(writer.records["data.pkl"])))
    return writer.to_bytes()


def is_context(value: Any) -> bool:
    return isinstance(value, tuple) and bool(value) and isinstance(value[0], str) and "vulkan." in value[0]


def _twin_operator(operator: Operator) -> Operator:
    return operator._replace(name=operator.name.replace(PACKED_NAMESPACE, TWIN_NAMESPACE))


def _twin_constant(value: Any) -> Any:
    return STAND_IN_DEVICE if isinstance(value, str) and value == "vulkan" else _twin_value(value)


def _twin_value(value: Any) -> Any:
    """Changes modules in place, so that one that is stored twice stays one."""
    if device_named(value) == "vulkan":
        return PickledCall(Global("torch", "device"), (STAND_IN_DEVICE,))
    if (name := custom_class(value)) and name.startswith("vulkan."):
        return (name, *untagged(value.state))
    if isinstance(value, Instance) and isinstance(value.state, dict):
        value.state = {key: _twin_value(item) for key, item in value.state.items()}
    return value


def _create_convolution(
    weight: Tensor, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int, *bounds: Any
) -> tuple[Any, ...]:
    low, high = (*bounds, None, None)[:2]  # trailing defaults are not passed
    return CONVOLUTION, weight, bias, stride, padding, dilation, False, False, [0], groups, low, high


def _create_transposed(weight: Tensor, bias: Any, stride: Any, padding: Any, extra: Any, *rest: Any) -> Any:
    dilation, groups, low, high = (*rest, None, None)[:4]
    return CONVOLUTION, weight, bias, stride, padding, dilation, True, False, extra, groups, low, high


def _run_convolution(x: Tensor, context: tuple[Any, ...]) -> Tensor:
    if context[0] == "vulkan.Conv2dOpContext":
        context = _create_convolution(*context[1:])
    _, weight, bias, stride, padding, dilation, is_transposed, _, extra, groups, low, high = context
    if is_transposed:
        result = F.conv_transpose2d(x, weight, bias, stride, padding, extra, groups, dilation)
    else:
        result = F.conv2d(x, weight, bias, stride, padding, dilation, groups)
    return result if low is None and high is None else result.clamp(low, high)


def _run_batch_norm(x: Tensor, context: tuple[Any, ...]) -> Tensor:
    _, weight, bias, mean, variance, epsilon = context
    return F.batch_norm(x, mean, variance, weight, bias, eps=epsilon)


_CONVOLUTION = "Tensor W, Tensor? B, int[2] stride, int[2] padding, {}int[2] dilation, int groups, "
_BOUNDS = "Scalar? output_min=None, Scalar? output_max=None"
_PLAIN, _TRANSPOSED = (_CONVOLUTION.format(extra) + _BOUNDS for extra in ("", "int[2] output_padding, "))
_RUN = "(Tensor X, Any context) -> Tensor"
_KERNELS: dict[str, Callable[..., Any]] = {
    f"create_conv2d_context({_PLAIN}) -> Any": _create_convolution,
    f"conv2d_clamp_prepack({_PLAIN}) -> Any": lambda *state: (
        "vulkan.Conv2dOpContext",
        *(*state, None, None)[:8],
    ),
    f"create_tconv2d_context({_TRANSPOSED}) -> Any": _create_transposed,
    "create_linear_context(Tensor W, Tensor? B) -> Any": lambda weight, bias: (LINEAR, weight, bias),
    f"run_conv2d_context{_RUN}": _run_convolution,
    f"run_tconv2d_context{_RUN}": _run_convolution,
    f"conv2d_clamp_run{_RUN}": _run_convolution,
    f"run_linear_context{_RUN}": lambda x, context: F.linear(x, context[1].t(), context[2]),
    f"run_batchnorm_context{_RUN}": _run_batch_norm,
}
_LIBRARY = torch.library.Library(TWIN_NAMESPACE.rstrip(":"), "DEF")
for _schema, _kernel in _KERNELS.items():
    _LIBRARY.impl(_LIBRARY.define(_schema), _kernel, "CompositeExplicitAutograd")
