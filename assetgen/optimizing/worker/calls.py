"""What a node of a frozen graph says of the call that it makes."""

import re
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from assetgen.compatibility.worker.graph_edits import is_tensor

_CONVOLUTIONS = tuple(
    f"aten::{name}"
    for name in (
        "conv1d",
        "conv2d",
        "conv3d",
        "conv_transpose1d",
        "conv_transpose2d",
        "conv_transpose3d",
        "convolution",
        "_convolution",
        "_convolution_mode",
    )
)
LAYERS = (*_CONVOLUTIONS, "aten::linear")
_SUBMODULE = re.compile(r"(?:^|\.)(?!SELF\(|UNKNOWN_INSTANCE\()(\w+)\(")
UNKNOWN = object()


@dataclass(frozen=True)
class LayerWeights:
    """A linear layer, or a 2-D convolution, whose arguments are all constants."""

    weight: Tensor
    bias: Tensor | None
    stride: tuple[int, ...] = ()
    padding: tuple[int, ...] = ()
    dilation: tuple[int, ...] = ()
    groups: int = 1
    output_padding: tuple[int, ...] | None = None  # None unless it is transposed

    @property
    def is_linear(self) -> bool:
        return self.weight.dim() == 2


def computes_a_tensor(node: Any) -> bool:
    """As opposed to fetching one from a container, or the like."""
    is_builtin = node.kind().startswith("prim::") or node.kind() == "aten::__getitem__"
    return not is_builtin and any(map(is_tensor, node.outputs()))


def module_of(node: Any) -> str | None:
    return ".".join(_SUBMODULE.findall(node.getModuleHierarchy())) or None


def is_constant(value: Any) -> bool:
    return bool(value.node().kind() == "prim::Constant")


def argument(node: Any, name: str, default: Any = UNKNOWN) -> Any:
    """Its value if it is a constant, or else `UNKNOWN`. `default` is for an operator that has no such one."""
    names = [each.name for each in torch._C.parse_schema(node.schema()).arguments]
    if name not in names:
        return default
    value = node.inputsAt(names.index(name))
    return value.toIValue() if is_constant(value) else UNKNOWN


def is_1d_convolution(node: Any) -> bool:
    weight = argument(node, "weight") if node.kind() in _CONVOLUTIONS else None
    return isinstance(weight, Tensor) and weight.dim() == 3


def weights_of(node: Any) -> LayerWeights | None:
    if node.kind() not in LAYERS:
        return None
    weight, bias = argument(node, "weight"), argument(node, "bias")
    if weight is UNKNOWN or bias is UNKNOWN or weight.dim() != (2 if node.kind() == "aten::linear" else 4):
        return None
    weight, bias = weight.detach(), None if bias is None else bias.detach()
    if weight.dim() == 2:
        return LayerWeights(weight, bias)
    stride, padding, dilation, groups = (
        argument(node, name) for name in ("stride", "padding", "dilation", "groups")
    )
    is_transposed = argument(node, "transposed", "transpose" in node.kind())
    extra = argument(node, "output_padding", None)
    if UNKNOWN in (stride, padding, dilation, groups, is_transposed, extra):
        return None
    if isinstance(padding, str):
        totals = [
            (size - 1) * step * (padding == "same")
            for size, step in zip(weight.shape[2:], _pair(dilation), strict=True)
        ]
        if any(total % 2 for total in totals):
            return None
        padding = [total // 2 for total in totals]
    shape = _pair(stride), _pair(padding), _pair(dilation)
    return LayerWeights(weight, bias, *shape, groups, _pair(extra) if is_transposed else None)


def bounds_of(node: Any) -> tuple[float | None, float | None] | None:
    """Those of a clamp that a packed convolution can do itself. Vulkan refuses ints."""
    if node.kind() in ("aten::relu", "aten::relu_"):
        return 0.0, None
    if node.kind() in ("aten::relu6", "aten::relu6_"):
        return 0.0, 6.0
    if node.kind() in ("aten::hardtanh", "aten::hardtanh_"):
        low, high = argument(node, "min_val"), argument(node, "max_val")
        return None if UNKNOWN in (low, high) else (float(low), float(high))
    return None


def _pair(sizes: list[int]) -> tuple[int, ...]:
    return tuple(sizes * 2 if len(sizes) == 1 else sizes)
