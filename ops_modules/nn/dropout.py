"""Dropout: by its distribution in training mode, and as the identity in evaluation mode."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset, Distribution, Tolerance
from assetgen.ops_modules.nn.samples import normal

asset = Asset("dropout_ops")

RATE = 0.25  # TorchScript cannot read a global number, so the cases take it as an input
SELU_SATURATION = 1.7580993408473766


def ones(*shape: int) -> list[Tensor | float]:
    return [torch.ones(shape), RATE]


def two_values(dropped: float, kept: float) -> Distribution:
    rounding = 1e-5
    return Distribution(
        mean=RATE * dropped + (1 - RATE) * kept,
        std=(kept - dropped) * math.sqrt(RATE * (1 - RATE)),
        low=dropped - rounding,
        high=kept + rounding,
    )


def alpha_dropout_of_ones() -> Distribution:
    scale = 1 / math.sqrt((SELU_SATURATION**2 * RATE + 1) * (1 - RATE))
    shift = scale * SELU_SATURATION * RATE
    return two_values(shift - scale * SELU_SATURATION, shift + scale)


DROPOUT_OF_ONES = two_values(0.0, 1 / (1 - RATE))

asset.table(
    {
        "aten::dropout": lambda x, p: F.dropout(x, p, training=True),
        "aten::dropout_": lambda x, p: F.dropout(x, p, training=True, inplace=True),
        "aten::feature_dropout_": lambda x, p: F.dropout1d(x, p, training=True, inplace=True),
        "aten::native_dropout": lambda x, p: torch.native_dropout(x, p, True)[0],
    },
    inputs=lambda: ones(32, 64, 1),
    check=DROPOUT_OF_ONES,
)
asset.table(
    {
        "aten::alpha_dropout": lambda x, p: F.alpha_dropout(x, p, training=True),
        "aten::alpha_dropout_": lambda x, p: F.alpha_dropout(x, p, training=True, inplace=True),
        "aten::feature_alpha_dropout_": lambda x, p: F.feature_alpha_dropout(x, p, True, inplace=True),
    },
    inputs=lambda: ones(32, 64, 1),
    check=alpha_dropout_of_ones(),
)

# A channel's mean keeps the full spread only if the channel is dropped as a whole.
asset.table(
    {"aten::feature_dropout": lambda x, p: F.dropout2d(x, p, training=True).mean([2, 3])},
    inputs=lambda: ones(32, 64, 2, 2),
    check=DROPOUT_OF_ONES,
)
asset.table(
    {"aten::feature_alpha_dropout": lambda x, p: F.feature_alpha_dropout(x, p, training=True).mean([2, 3])},
    inputs=lambda: ones(32, 64, 2, 2),
    check=alpha_dropout_of_ones(),
)

asset.table(
    {
        "aten::dropout": lambda: nn.Dropout(0.9),
        "aten::dropout_": lambda: nn.Dropout(0.9, inplace=True),
        "aten::feature_dropout": lambda: nn.Dropout3d(0.9),
        "aten::alpha_dropout": lambda: nn.AlphaDropout(0.9),
        "aten::feature_alpha_dropout": lambda: nn.FeatureAlphaDropout(0.9),
    },
    suffix="evaluating",
    inputs=normal((2, 3, 2, 2, 2)),
    check=Tolerance(),
)
