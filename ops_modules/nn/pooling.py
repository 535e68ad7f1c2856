"""Maximum, average, power and fractional pooling, and unpooling."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import normal

asset = Asset("pooling_ops")

SEQUENCES = normal((2, 3, 11))
IMAGES = normal((2, 3, 7, 8))
VOLUMES = normal((1, 2, 5, 6, 7))

asset.table(
    {
        "aten::max_pool1d": lambda: nn.MaxPool1d(3, stride=2, padding=1),
        "aten::avg_pool1d": lambda: nn.AvgPool1d(4, stride=3, padding=1, count_include_pad=False),
        "aten::adaptive_avg_pool1d": lambda: nn.AdaptiveAvgPool1d(4),
    },
    inputs=SEQUENCES,
)
asset.table(
    {
        "aten::max_pool1d_with_indices": lambda x: F.max_pool1d(x, 2, 3, dilation=2, return_indices=True),
        "aten::adaptive_max_pool1d": lambda x: F.adaptive_max_pool1d(x, 4, return_indices=True),
    },
    inputs=SEQUENCES,
)
asset.table(
    {
        "aten::max_pool2d": lambda: nn.MaxPool2d(3, stride=2, padding=1),
        "aten::avg_pool2d": lambda: nn.AvgPool2d((3, 2), stride=2, padding=1),
        "aten::adaptive_avg_pool2d": lambda: nn.AdaptiveAvgPool2d((3, 5)),
        "aten::adaptive_max_pool2d": lambda: nn.AdaptiveMaxPool2d((2, 3)),
    },
    inputs=IMAGES,
)
asset.table(
    {"aten::max_pool2d_with_indices": lambda x: F.max_pool2d(x, [2, 3], [2, 1], return_indices=True)},
    inputs=IMAGES,
)
asset.table(
    {
        "aten::max_pool3d": lambda: nn.MaxPool3d((2, 3, 3), stride=2, padding=(0, 1, 1)),
        "aten::avg_pool3d": lambda: nn.AvgPool3d(3, stride=(1, 2, 3), padding=1),
        "aten::adaptive_avg_pool3d": lambda: nn.AdaptiveAvgPool3d((2, 4, 3)),
    },
    inputs=VOLUMES,
)
asset.table(
    {
        "aten::max_pool3d_with_indices": lambda x: F.max_pool3d(x, 2, 2, dilation=2, return_indices=True),
        "aten::adaptive_max_pool3d": lambda x: F.adaptive_max_pool3d(x, [2, 2, 3], return_indices=True),
    },
    inputs=VOLUMES,
)
asset.table(
    {
        "aten::max_pool2d": lambda x: F.max_pool2d(x, 2, 2, dilation=[1, 2], ceil_mode=True),
        "aten::avg_pool2d": lambda x: F.avg_pool2d(x, 3, 2, ceil_mode=True, divisor_override=5),
    },
    suffix="ceil_mode",
    inputs=IMAGES,
)
asset.table(
    {
        "aten::adaptive_avg_pool2d": lambda x: F.adaptive_avg_pool2d(x, 1),
        "aten::adaptive_max_pool2d": lambda x: F.adaptive_max_pool2d(x, 1),
    },
    suffix="global",
    inputs=IMAGES,
)
asset.table(
    {
        "aten::max_pool2d": lambda x: F.max_pool2d(x.contiguous(memory_format=torch.channels_last), 3, 2),
        "aten::avg_pool2d": lambda x: F.avg_pool2d(x.contiguous(memory_format=torch.channels_last), 3, 2),
    },
    suffix="channels_last",
    inputs=IMAGES,
)
asset.table({"aten::avg_pool1d": lambda: nn.LPPool1d(2, 3, stride=2)}, suffix="power", inputs=SEQUENCES)
asset.table({"aten::avg_pool2d": lambda: nn.LPPool2d(4, 2)}, suffix="power", inputs=IMAGES)


@asset.case("aten::fractional_max_pool2d", inputs=lambda: [torch.randn(2, 3, 9, 8), torch.rand(2, 3, 2)])
def fractional_max_pool2d(x: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
    return F.fractional_max_pool2d_with_indices(x, [2, 2], [4, 5], _random_samples=offsets)


@asset.case("aten::fractional_max_pool3d", inputs=lambda: [torch.randn(1, 2, 6, 7, 6), torch.rand(1, 2, 3)])
def fractional_max_pool3d(x: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
    return F.fractional_max_pool3d_with_indices(x, [2, 2, 2], [3, 4, 3], _random_samples=offsets)


@asset.case("aten::max_unpool2d", inputs=SEQUENCES)
def max_unpool1d(x: Tensor) -> Tensor:
    pooled, indices = F.max_pool1d_with_indices(x, [2])
    return F.max_unpool1d(pooled, indices, [2])


@asset.case("aten::max_unpool2d", inputs=IMAGES)
def max_unpool2d(x: Tensor) -> Tensor:
    pooled, indices = F.max_pool2d_with_indices(x, [2, 2])
    return F.max_unpool2d(pooled, indices, [2, 2], output_size=[7, 8])


@asset.case("aten::max_unpool3d", inputs=VOLUMES)
def max_unpool3d(x: Tensor) -> Tensor:
    pooled, indices = F.max_pool3d_with_indices(x, [2, 3, 2])
    return F.max_unpool3d(pooled, indices, [2, 3, 2], output_size=[5, 6, 7])
