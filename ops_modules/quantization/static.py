"""Statically quantized layers, calibrated and traced.

Most cases are one layer from a quantized input to a quantized output, so that they hold to one step.
"""

from typing import Optional

import torch
from torch import Tensor, nn
from torch.ao import quantization
from torch.ao.nn import quantized

from assetgen.cases import Asset, Tolerance
from assetgen.ops_modules.nn.samples import normal, trained
from assetgen.ops_modules.quantization.samples import (
    FEATURES,
    IMAGES,
    PER_CHANNEL,
    SEQUENCES,
    VOLUMES,
    calibrated,
    quantized_normal,
    quantized_weight,
)

asset = Asset("static_quant_ops")

asset.table(
    {
        "quantized::linear": lambda: calibrated(nn.Linear(11, 7), FEATURES),
        "quantized::layer_norm": lambda: calibrated(trained(nn.LayerNorm(11)), FEATURES),
        "quantized::hardswish": lambda: calibrated(nn.Hardswish(), FEATURES),
        "quantized::leaky_relu": lambda: calibrated(nn.LeakyReLU(0.2), FEATURES),
        "quantized::elu": lambda: calibrated(nn.ELU(1.3), FEATURES),
    },
    inputs=quantized_normal(FEATURES),
    form="trace",
)
asset.table(
    {
        "quantized::conv1d": lambda: calibrated(nn.Conv1d(4, 6, 3, stride=2, padding=1), SEQUENCES),
        "quantized::conv_transpose1d": lambda: calibrated(nn.ConvTranspose1d(4, 3, 3, stride=2), SEQUENCES),
    },
    inputs=quantized_normal(SEQUENCES),
    form="trace",
)
asset.table(
    {
        "quantized::conv2d.new": lambda: calibrated(nn.Conv2d(4, 6, (3, 2), (2, 1), 1, groups=2), IMAGES),
        "quantized::conv_transpose2d": lambda: calibrated(nn.ConvTranspose2d(4, 2, 3, 2, 1, 1), IMAGES),
        "quantized::batch_norm2d": lambda: calibrated(trained(nn.BatchNorm2d(4)), IMAGES),
        "quantized::group_norm": lambda: calibrated(trained(nn.GroupNorm(2, 4)), IMAGES),
        "quantized::instance_norm": lambda: calibrated(trained(nn.InstanceNorm2d(4, affine=True)), IMAGES),
    },
    inputs=quantized_normal(IMAGES),
    form="trace",
)
asset.table(
    {"quantized::batch_norm3d": lambda: calibrated(trained(nn.BatchNorm3d(4)), VOLUMES)},
    inputs=quantized_normal(VOLUMES),
    form="trace",
)

# QNNPACK has a kernel for each of these.
for variant, layer in {
    "depthwise": lambda: calibrated(nn.Conv2d(4, 4, 3, padding=1, groups=4), IMAGES),
    "depthwise_5x5": lambda: calibrated(nn.Conv2d(4, 4, 5, padding=2, groups=4), IMAGES),
    "pointwise": lambda: calibrated(nn.Conv2d(4, 9, 1, bias=False), IMAGES),
    "per_channel": lambda: calibrated(nn.Conv2d(4, 5, 3, dilation=2), IMAGES, qconfig=PER_CHANNEL),
}.items():
    asset.table(
        {"quantized::conv2d.new": layer}, suffix=variant, inputs=quantized_normal(IMAGES), form="trace"
    )

asset.table(
    {"quantized::linear": lambda: calibrated(nn.Linear(11, 7), FEATURES, qconfig=PER_CHANNEL)},
    suffix="per_channel",
    inputs=quantized_normal(FEATURES),
    form="trace",
)


class ResidualClassifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.quantize = quantization.QuantStub()
        self.convolution = nn.Conv2d(4, 4, 3, padding=1)
        self.residual = quantized.FloatFunctional()
        self.head = nn.Sequential(
            nn.MaxPool2d(3), nn.Flatten(), nn.Linear(16, 10), quantization.DeQuantStub()
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.quantize(x)
        logits: Tensor = self.head(self.residual.add(x, self.convolution(x)))
        return logits


@asset.case(
    "aten::quantize_per_tensor",
    "quantized::conv2d.new",
    "quantized::add",
    "quantized::linear",
    "aten::dequantize.self",
    inputs=normal(IMAGES),
    check=Tolerance(atol=0.08),  # a few steps of the output, since each layer may be one off
    form="trace",
)
def whole_model() -> nn.Module:
    return calibrated(ResidualClassifier(), IMAGES)


# Older models pack their weights when they run. Unpacking comes first: a phone frees the original
# weight when it first uses the packed one.
def linear_operands() -> list[Tensor]:
    return [*quantized_normal(FEATURES)(), quantized_weight(7, 11), torch.randn(7)]


def convolution_operands() -> list[Tensor]:
    return [*quantized_normal(IMAGES)(), quantized_weight(3, 4, 3, 3), torch.randn(3)]


@asset.case(
    "quantized::linear_prepack", "quantized::linear", "quantized::linear_unpack", inputs=linear_operands
)
def linear_packed_at_run_time(
    x: Tensor, weight: Tensor, bias: Tensor
) -> tuple[Tensor, Tensor, Optional[Tensor]]:
    packed = torch.ops.quantized.linear_prepack(weight, bias)
    unpacked_weight, unpacked_bias = torch.ops.quantized.linear_unpack(packed)
    return torch.ops.quantized.linear(x, packed, 0.037, 128), unpacked_weight, unpacked_bias


@asset.case("quantized::conv2d_prepack", "quantized::conv2d.new", inputs=convolution_operands)
def conv2d_packed_at_run_time(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    packed = torch.ops.quantized.conv2d_prepack(weight, bias, [2, 1], [1, 0], [1, 1], 1)
    output: Tensor = torch.ops.quantized.conv2d(x, packed, 0.053, 128)
    return output


@asset.case("quantized::conv_prepack", "quantized::conv2d", inputs=convolution_operands)
def conv2d_with_legacy_arguments(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    packed = torch.ops.quantized.conv_prepack(weight, bias, [1, 2], [0, 1], [1, 1], 1)
    output: Tensor = torch.ops.quantized.conv2d(x, packed, [1, 2], [0, 1], [1, 1], 1, 0.053, 128)
    return output


@asset.case(
    "quantized::conv1d_prepack",
    "quantized::conv1d",
    inputs=lambda: [*quantized_normal(SEQUENCES)(), quantized_weight(6, 2, 3)],
)
def conv1d_packed_at_run_time(x: Tensor, weight: Tensor) -> Tensor:
    packed = torch.ops.quantized.conv1d_prepack(weight, None, [1], [2], [2], 2)
    output: Tensor = torch.ops.quantized.conv1d(x, packed, 0.019, 128)
    return output


@asset.case(
    "quantized::conv_transpose2d_prepack",
    "quantized::conv_transpose2d",
    inputs=lambda: [*quantized_normal(IMAGES)(), quantized_weight(4, 2, 2, 2)],
)
def conv_transpose2d_packed_at_run_time(x: Tensor, weight: Tensor) -> Tensor:
    packed = torch.ops.quantized.conv_transpose2d_prepack(weight, None, [2, 1], [0, 0], [0, 0], [1, 1], 1)
    output: Tensor = torch.ops.quantized.conv_transpose2d(x, packed, 0.023, 128)
    return output


@asset.case(
    "quantized::conv3d_prepack",
    "quantized::conv3d.new",
    inputs=lambda: [*quantized_normal(VOLUMES)(), quantized_weight(3, 4, 2, 2, 2), torch.randn(3)],
)
def conv3d_packed_at_run_time(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """QNNPACK cannot save a packed 3-D weight, so there is no traced form."""
    packed = torch.ops.quantized.conv3d_prepack(weight, bias, [1, 1, 1], [0, 1, 0], [1, 1, 1], 1)
    output: Tensor = torch.ops.quantized.conv3d(x, packed, 0.047, 128)
    return output
