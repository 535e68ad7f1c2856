"""Quantized inputs, and post-training quantization of a float layer."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.ao import quantization

FEATURES = (5, 11)
SEQUENCES = (2, 4, 9)
IMAGES = (2, 4, 6, 7)
VOLUMES = (1, 4, 3, 4, 3)

_CALIBRATION_BATCHES = 8
# Histogram observers search for a range, and may settle on another one after a last-bit difference.
PER_TENSOR = quantization.QConfig(
    activation=quantization.MinMaxObserver, weight=quantization.default_weight_observer
)
PER_CHANNEL = quantization.QConfig(
    activation=quantization.MinMaxObserver, weight=quantization.default_per_channel_weight_observer
)


def quantized_normal(*shapes: tuple[int, ...]) -> Callable[[], list[Tensor]]:
    """`quint8` inputs of these shapes, each with a scale and a zero point of its own."""
    return lambda: [
        torch.quantize_per_tensor(torch.randn(shape), 0.027 + 0.004 * index, 120 + 9 * index, torch.quint8)
        for index, shape in enumerate(shapes)
    ]


def quantized_weight(*shape: int) -> Tensor:
    return torch.quantize_per_tensor(torch.randn(shape) / 4, 0.007, 0, torch.qint8)


def calibrated(
    model: nn.Module, shape: tuple[int, ...], *, qconfig: quantization.QConfig = PER_TENSOR
) -> nn.Module:
    """The model's quantized twin, with ranges observed on normal inputs of this shape."""
    holder: Any = nn.Sequential(model).eval()  # `convert` replaces only children
    holder.qconfig = qconfig
    quantization.prepare(holder, inplace=True)
    for _ in range(_CALIBRATION_BATCHES):
        holder(torch.randn(shape))
    quantization.convert(holder, inplace=True)
    converted: nn.Module = holder[0]
    return converted
