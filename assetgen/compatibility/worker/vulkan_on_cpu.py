"""What Vulkan's packed layers compute, for a torch that has no Vulkan.

A packed context is a tuple of its class's name and its state, as device-independent as its pickle.
"""

from collections.abc import Callable
from typing import Any

import torch.nn.functional as F
from torch import Tensor

Context = tuple[Any, ...]

_CONVOLUTION, _LINEAR = "vulkan.Conv2dPackedContext", "vulkan.LinearPackedContext"
_OLD_CONVOLUTION = "vulkan.Conv2dOpContext"


def _create_convolution(
    weight: Tensor, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int, *bounds: Any
) -> Context:
    low, high = (*bounds, None, None)[:2]  # trailing defaults are not passed
    return _CONVOLUTION, weight, bias, stride, padding, dilation, False, False, [0], groups, low, high


def _create_old_convolution(*state: Any) -> Context:
    return _OLD_CONVOLUTION, *(*state, None, None)[:8]


def _create_transposed(
    weight: Tensor, bias: Any, stride: Any, padding: Any, extra: Any, *rest: Any
) -> Context:
    dilation, groups, low, high = (*rest, None, None)[:4]
    return _CONVOLUTION, weight, bias, stride, padding, dilation, True, False, extra, groups, low, high


def _create_linear(weight: Tensor, bias: Tensor | None) -> Context:
    return _LINEAR, weight, bias


def _run_convolution(x: Tensor, context: Context) -> Tensor:
    if context[0] == _OLD_CONVOLUTION:
        context = _create_convolution(*context[1:])
    _, weight, bias, stride, padding, dilation, is_transposed, _, extra, groups, low, high = context
    if is_transposed:
        result = F.conv_transpose2d(x, weight, bias, stride, padding, extra, groups, dilation)
    else:
        result = F.conv2d(x, weight, bias, stride, padding, dilation, groups)
    return result if low is None and high is None else result.clamp(low, high)


def _run_linear(x: Tensor, context: Context) -> Tensor:
    _, weight, bias, *_ = context
    return F.linear(x, weight.t(), bias)


def _run_batch_norm(x: Tensor, context: Context) -> Tensor:
    _, weight, bias, mean, variance, epsilon = context
    return F.batch_norm(x, mean, variance, weight, bias, eps=epsilon)


_START = "Tensor W, Tensor? B, int[2] stride, int[2] padding"
_END = "int[2] dilation, int groups, Scalar? output_min=None, Scalar? output_max=None"
# The operators that make a context, each with its parameters.
PACKERS: dict[str, Callable[..., Context]] = {
    f"create_conv2d_context({_START}, {_END})": _create_convolution,
    f"conv2d_clamp_prepack({_START}, {_END})": _create_old_convolution,
    f"create_tconv2d_context({_START}, int[2] output_padding, {_END})": _create_transposed,
    "create_linear_context(Tensor W, Tensor? B)": _create_linear,
}
# Those that run one on a tensor.
RUNNERS: dict[str, Callable[[Tensor, Context], Tensor]] = {
    "run_conv2d_context": _run_convolution,
    "run_tconv2d_context": _run_convolution,
    "conv2d_clamp_run": _run_convolution,
    "run_linear_context": _run_linear,
    "run_batchnorm_context": _run_batch_norm,
}
