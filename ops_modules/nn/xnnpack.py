"""XNNPACK's operators. They have an asset of their own, so that the others run on a torch without it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import normal

asset = Asset("xnnpack_ops", needs=["xnnpack"])

asset.table(
    {
        "prepacked::conv2d_clamp_run": lambda: nn.Sequential(nn.Conv2d(4, 6, 3, groups=2), nn.ReLU6()),
        "prepacked::conv2d_transpose_clamp_run": lambda: nn.ConvTranspose2d(4, 3, 3, stride=2),
        "prepacked::linear_clamp_run": lambda: nn.Sequential(nn.Linear(7, 5), nn.ReLU()),
    },
    inputs=normal((2, 4, 6, 7)),
    form="xnnpack",
)


@asset.case(
    "prepacked::conv2d_clamp_prepack",
    inputs=normal((2, 4, 6, 7), (5, 4, 3, 3), (5,)),
    reference=lambda x, weight, bias: F.conv2d(x, weight, bias, stride=2, padding=1).clamp(-2, 3),
)
def convolution_packed_at_run_time(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    packed = torch.ops.prepacked.conv2d_clamp_prepack(weight, bias, [2, 2], [1, 1], [1, 1], 1, -2.0, 3.0)
    result: Tensor = torch.ops.prepacked.conv2d_clamp_run(x, packed)
    return result


@asset.case(
    "prepacked::conv2d_transpose_clamp_prepack",
    inputs=normal((2, 4, 6, 7), (4, 5, 3, 3), (5,)),
    reference=lambda x, weight, bias: F.conv_transpose2d(x, weight, bias, 2, 1, 1),
)
def transposed_convolution_packed_at_run_time(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    packed = torch.ops.prepacked.conv2d_transpose_clamp_prepack(
        weight, bias, [2, 2], [1, 1], [1, 1], [1, 1], 1
    )
    result: Tensor = torch.ops.prepacked.conv2d_transpose_clamp_run(x, packed)
    return result


@asset.case("prepacked::linear_clamp_prepack", inputs=normal((3, 7), (5, 7), (5,)), reference=F.linear)
def linear_packed_at_run_time(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    result: Tensor = torch.ops.prepacked.linear_clamp_run(
        x, torch.ops.prepacked.linear_clamp_prepack(weight, bias)
    )
    return result
