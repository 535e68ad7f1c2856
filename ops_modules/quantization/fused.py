"""Quantized layers fused with the batch norm or the ReLU that follows them."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.ao import quantization

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import trained
from assetgen.ops_modules.quantization.samples import (
    FEATURES,
    IMAGES,
    SEQUENCES,
    VOLUMES,
    calibrated,
    quantized_normal,
    quantized_weight,
)

asset = Asset("fused_quant_ops")

# Calibration puts zero at the bottom of a ReLU's range, where saturation alone would pass for the ReLU.
ZERO_POINT_SHIFT = 16


def fused(shape: tuple[int, ...], *layers: nn.Module) -> nn.Module:
    names = [str(index) for index in range(len(layers))]
    model = quantization.fuse_modules(trained(nn.Sequential(*layers)).eval(), names)
    layer: Any = calibrated(model[0], shape)
    if isinstance(layers[-1], nn.ReLU):
        layer.zero_point += ZERO_POINT_SHIFT
    return nn.Sequential(layer)


asset.table(
    {"quantized::linear_relu": lambda: fused(FEATURES, nn.Linear(11, 7), nn.ReLU())},
    inputs=quantized_normal(FEATURES),
    form="trace",
)
asset.table(
    {"quantized::linear": lambda: fused(FEATURES, nn.Linear(11, 7), nn.BatchNorm1d(7))},
    suffix="batch_norm",
    inputs=quantized_normal(FEATURES),
    form="trace",
)
asset.table(
    {
        "quantized::conv1d": lambda: fused(SEQUENCES, nn.Conv1d(4, 5, 3), nn.BatchNorm1d(5)),
        "quantized::conv1d_relu": lambda: fused(
            SEQUENCES, nn.Conv1d(4, 5, 3, 2), nn.BatchNorm1d(5), nn.ReLU()
        ),
    },
    suffix="batch_norm",
    inputs=quantized_normal(SEQUENCES),
    form="trace",
)
asset.table(
    {
        "quantized::conv2d_relu.new": lambda: fused(
            IMAGES, nn.Conv2d(4, 4, 3, padding=1, groups=4), nn.ReLU()
        ),
        "quantized::batch_norm2d_relu": lambda: fused(IMAGES, nn.BatchNorm2d(4), nn.ReLU()),
    },
    inputs=quantized_normal(IMAGES),
    form="trace",
)
asset.table(
    {
        "quantized::conv2d.new": lambda: fused(IMAGES, nn.Conv2d(4, 5, 3, bias=False), nn.BatchNorm2d(5)),
        "quantized::conv2d_relu.new": lambda: fused(
            IMAGES, nn.Conv2d(4, 5, 3, 2), nn.BatchNorm2d(5), nn.ReLU()
        ),
    },
    suffix="batch_norm",
    inputs=quantized_normal(IMAGES),
    form="trace",
)
asset.table(
    {"quantized::batch_norm3d_relu": lambda: fused(VOLUMES, nn.BatchNorm3d(4), nn.ReLU())},
    inputs=quantized_normal(VOLUMES),
    form="trace",
)
asset.table(
    {
        "quantized::add_relu": lambda a, b: torch.ops.quantized.add_relu(a, b, 0.023, 60),
        "quantized::mul_relu": lambda a, b: torch.ops.quantized.mul_relu(a, b, 0.019, 60),
        "quantized::cat_relu": lambda a, b: torch.ops.quantized.cat_relu([a, b], 0, 0.017, 60),
    },
    inputs=quantized_normal(FEATURES, FEATURES),
    form="trace",
)
asset.table(
    {
        "quantized::add_relu.Scalar": lambda q: torch.ops.quantized.add_relu(q, 0.4),
        "quantized::mul_relu.Scalar": lambda q: torch.ops.quantized.mul_relu(q, 1.5),
    },
    inputs=quantized_normal(FEATURES),
    form="trace",
)


@asset.case(
    "quantized::conv3d_prepack",
    "quantized::conv3d_relu.new",
    inputs=lambda: [*quantized_normal(VOLUMES)(), quantized_weight(3, 4, 2, 2, 2), torch.randn(3)],
)
def conv3d_relu_packed_at_run_time(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """QNNPACK cannot save a packed 3-D weight, so there is no traced form."""
    packed = torch.ops.quantized.conv3d_prepack(weight, bias, [1, 1, 1], [0, 1, 0], [1, 1, 1], 1)
    output: Tensor = torch.ops.quantized.conv3d_relu(x, packed, 0.047, 128)
    return output
