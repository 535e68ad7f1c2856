"""Batch, instance, group, layer and local response normalization."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import normal, trained

asset = Asset("normalization_ops")

SEQUENCES = normal((3, 4, 7), std=2.0)
IMAGES = normal((2, 4, 3, 5), std=2.0)
VOLUMES = normal((2, 4, 2, 3, 2), std=2.0)

asset.table(
    {
        "aten::batch_norm": lambda: trained(nn.BatchNorm1d(4, eps=0.1)),
        "aten::instance_norm": lambda: nn.InstanceNorm1d(4),
        "aten::group_norm": lambda: nn.GroupNorm(1, 4, affine=False),
        "aten::layer_norm": lambda: trained(nn.LayerNorm(7)),
        "aten::avg_pool2d": lambda: nn.LocalResponseNorm(3, alpha=0.5, k=2.0),
    },
    suffix="1d",
    inputs=SEQUENCES,
)
asset.table(
    {
        "aten::batch_norm": lambda: trained(nn.BatchNorm2d(4)),
        "aten::instance_norm": lambda: trained(nn.InstanceNorm2d(4, affine=True)),
        "aten::group_norm": lambda: trained(nn.GroupNorm(2, 4, eps=0.1)),
        "aten::layer_norm": lambda: trained(nn.LayerNorm([3, 5], eps=0.1)),
        "aten::avg_pool3d": lambda: nn.LocalResponseNorm(2, alpha=0.3, beta=0.5),
    },
    suffix="2d",
    inputs=IMAGES,
)
asset.table(
    {
        "aten::batch_norm": lambda: trained(nn.BatchNorm3d(4, affine=False)),
        "aten::instance_norm": lambda: trained(nn.InstanceNorm3d(4, affine=True, track_running_stats=True)),
        "aten::group_norm": lambda: trained(nn.GroupNorm(4, 4)),
    },
    suffix="3d",
    inputs=VOLUMES,
)
asset.table({"aten::layer_norm": lambda x: F.layer_norm(x, [2, 3, 2])}, suffix="3d", inputs=VOLUMES)
asset.table(
    {
        "aten::batch_norm": lambda: trained(nn.BatchNorm2d(4)),
        "aten::group_norm": lambda: trained(nn.GroupNorm(2, 4)),
    },
    suffix="channels_last",
    inputs=lambda: [torch.randn(2, 4, 3, 5).contiguous(memory_format=torch.channels_last)],
)

# These also return the mean and the inverse deviation.
asset.table(
    {
        "aten::native_batch_norm": lambda x, w, b: torch.native_batch_norm(
            x, w, b, None, None, True, 0.1, 0.01
        ),
        "aten::native_group_norm": lambda x, w, b: torch.native_group_norm(x, w, b, 3, 4, 4, 2, 0.01),
        "aten::native_layer_norm": lambda x, w, b: torch.native_layer_norm(x, [4], w, b, 0.01),
    },
    inputs=normal((3, 4, 4), (4,), (4,)),
)
asset.table(
    {"aten::norm.ScalarOpt_dim": lambda x: F.normalize(x, p=2.0, dim=1)}, suffix="normalize", inputs=SEQUENCES
)


def batch_and_statistics() -> list[Tensor]:
    return [torch.randn(3, 4, 5) * 2 + 1, torch.randn(4), torch.rand(4) + 0.5]


# The running statistics are inputs that the call changes, so they are compared too.
asset.table(
    {
        "aten::batch_norm": lambda x, mean, var: F.batch_norm(x, mean, var, training=True, momentum=0.3),
        "aten::instance_norm": lambda x, mean, var: F.instance_norm(x, mean, var, momentum=0.3),
    },
    suffix="updating_statistics",
    inputs=batch_and_statistics,
)
