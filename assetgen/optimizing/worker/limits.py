"""Which calls Vulkan's kernels take, and compute rightly. These are the limits of 1.13, which 2.1 relaxes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from assetgen.compatibility.worker.graph_edits import is_tensor, operator_of
from assetgen.optimizing.worker.calls import LAYERS, UNKNOWN, LayerWeights, argument, is_constant, weights_of

_Shapes = Sequence[tuple[int, ...]]
NO_KERNEL = "no reliable Vulkan kernel is known"
_BEYOND_LIMITS = "Vulkan's kernel does not take these shapes or arguments"
_ELEMENTWISE = [
    *(f"aten::{name}" for name in ("relu", "relu6", "hardtanh", "hardswish", "hardsigmoid", "leaky_relu")),
    *(f"aten::{name}" for name in ("sigmoid", "tanh", "clamp")),
    *(f"aten::{name}.Scalar" for name in ("add", "sub", "mul", "div")),
]
_BINARY = [f"aten::{name}.Tensor" for name in ("add", "sub", "mul", "div")]


class SeenTensor(NamedTuple):
    shape: tuple[int, ...]
    dtype: torch.dtype


def operand_places(node: Any) -> list[tuple[Any, int]]:
    """The node and the position of each tensor that must be on the GPU for the call to run there."""
    if node.kind() == "aten::cat":
        items = node.inputsAt(0).node()
        is_its_own = items.kind() == "prim::ListConstruct" and len(node.inputsAt(0).uses()) == 1
        return [(items, place) for place in range(items.inputsSize())] if is_its_own else []
    return [(node, place) for place in range(2 if operator_of(node) in _BINARY else 1)]


def has_kernel(node: Any) -> bool:
    return node.kind() in LAYERS or operator_of(node) in _LIMITS


def needs_no_shapes(node: Any) -> bool:
    return operator_of(node) in _ELEMENTWISE


def is_scaled_by_a_constant(node: Any) -> bool:
    """Tracing turns a number into a tensor with no axes, which Vulkan takes only as a number again."""
    if operator_of(node) not in _BINARY or not is_constant(node.inputsAt(1)):
        return False
    constant = node.inputsAt(1).toIValue()
    return constant.dim() == 0 and not constant.is_complex()


def why_not_packed(layer: LayerWeights | None) -> str | None:
    if layer is None:
        return (
            "Vulkan packs only linear layers, and 2-D convolutions with even padding, whose weights are fixed"
        )
    if layer.weight.dtype != torch.float32:
        return "its weights are not float32"
    is_depthwise = layer.weight.shape[:2] == (layer.groups, 1) and layer.output_padding is None
    if layer.groups != 1 and not is_depthwise:
        return "Vulkan has no grouped convolutions other than depthwise ones"
    if layer.output_padding is not None and layer.dilation != (1, 1):
        return "Vulkan has no dilated transposed convolutions"
    return None


def why_not_on_vulkan(node: Any, seen: Sequence[Sequence[SeenTensor]]) -> str | None:
    """`seen` has the operands of each time that the examples made the call."""
    layer, values = weights_of(node), [owner.inputsAt(place) for owner, place in operand_places(node)]
    if node.kind() in LAYERS and (reason := why_not_packed(layer)):
        return reason
    if layer and max(layer.dilation, default=1) > 1 and any(layer.padding):
        return "Vulkan gets the edges wrong in a convolution that is both dilated and padded"
    if not values or not all(map(is_tensor, values)):
        return _BEYOND_LIMITS
    if any(map(is_constant, values)) and operator_of(node) not in _BINARY:  # those upload a constant
        return _BEYOND_LIMITS
    for operands in seen:
        tensors = operands[:1] if is_scaled_by_a_constant(node) else operands
        if any(
            each.dtype != torch.float32 or 0 in each.shape or not 0 < len(each.shape) <= 4 for each in tensors
        ):
            return "Vulkan holds only float32 tensors of one to four axes"
        shapes = [each.shape for each in tensors]
        if any(len(shape) == 4 and shape[0] > 1 for shape in shapes):
            return "Vulkan computes only the first image of a batch rightly"
        if not (_suits_layer(layer, shapes[0]) if layer else _LIMITS[operator_of(node)](node, shapes)):
            return _BEYOND_LIMITS
    return None


def _suits_layer(layer: LayerWeights, shape: tuple[int, ...]) -> bool:
    return len(shape) >= 2 if layer.is_linear else _is_image(shape)


def _is_image(shape: tuple[int, ...]) -> bool:
    return len(shape) == 4


def _broadcasts(node: Any, shapes: _Shapes) -> bool:
    """Four channels share a texel, so batch and channels must match, or one side must have a single plane."""
    planes = {(1, 1, 1, 1, *shape)[-4:-2] for shape in shapes}
    # The unused channels of a texel hold anything in an uploaded constant, and 0 / 0 in a quotient. A NaN
    # there would spread through the next convolution.
    has_unused = any(len(shape) == 4 for shape in shapes) and max(channels for _, channels in planes) % 4 != 0
    is_risky = node.kind() == "aten::div" or any(is_constant(node.inputsAt(place)) for place in range(2))
    return len(planes - {(1, 1)}) <= 1 and not (has_unused and is_risky and len(shapes) == 2)


def _pools_evenly(node: Any, shapes: _Shapes) -> bool:
    size = argument(node, "output_size")
    if size is UNKNOWN or not _is_image(shapes[0]):
        return False
    return all(side % wanted == 0 for side, wanted in zip(shapes[0][2:], (size * 2)[:2], strict=True))


def _averages_whole_windows(node: Any, shapes: _Shapes) -> bool:
    padding, is_ceiled, divisor = (
        argument(node, name) for name in ("padding", "ceil_mode", "divisor_override")
    )
    return _is_image(shapes[0]) and padding in ([0], [0, 0]) and is_ceiled is False and divisor is None


def _has_plain_windows(node: Any, shapes: _Shapes) -> bool:
    dilation, padding, is_ceiled = (argument(node, name) for name in ("dilation", "padding", "ceil_mode"))
    return (
        _is_image(shapes[0])
        and dilation in ([1], [1, 1])
        and (padding in ([0], [0, 0]) or is_ceiled is False)
    )


def _normalises_whole_texels(node: Any, shapes: _Shapes) -> bool:
    tensors = (argument(node, name) for name in ("weight", "bias", "running_mean", "running_var"))
    is_fixed = all(isinstance(each, torch.Tensor) for each in tensors) and argument(node, "training") is False
    return is_fixed and _is_image(shapes[0]) and shapes[0][1] % 4 == 0


_LIMITS: dict[str, Callable[[Any, _Shapes], bool]] = {
    **dict.fromkeys(_ELEMENTWISE, lambda node, shapes: True),
    **dict.fromkeys(_BINARY, _broadcasts),
    "aten::adaptive_avg_pool2d": _pools_evenly,
    "aten::avg_pool2d": _averages_whole_windows,
    "aten::batch_norm": _normalises_whole_texels,
    "aten::cat": lambda node, shapes: argument(node, "dim") == 1 and all(map(_is_image, shapes)),
    "aten::flatten.using_ints": lambda node, shapes: True,
    "aten::max_pool2d": _has_plain_windows,
    "aten::mean.dim": lambda node, shapes: _is_image(shapes[0]) and argument(node, "dim") == [2, 3],
    "aten::upsample_nearest2d.vec": lambda node, shapes: _is_image(shapes[0]),
}
