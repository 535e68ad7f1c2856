"""Distances and similarities between vectors."""

import math
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import normal

asset = Asset("distance_function_ops")

PAIRS = normal((5, 7), (5, 7))


def pairs_and_order(order: float) -> list[Tensor | float]:
    return [*PAIRS(), order]


asset.table(
    {
        "aten::cosine_similarity": lambda: nn.CosineSimilarity(),
        "aten::pairwise_distance": lambda: nn.PairwiseDistance(),
    },
    inputs=PAIRS,
)
asset.table(
    {
        "aten::cdist": lambda x, y: torch.cdist(x, y),
        "aten::pdist": lambda x, y: F.pdist(torch.cat([x, y])),
    },
    inputs=PAIRS,
)
asset.table(
    {
        "aten::cosine_similarity": lambda x, y: F.cosine_similarity(x[:, None], y[None], dim=2),
        "aten::pairwise_distance": lambda x, y: F.pairwise_distance(x, y[0], eps=0.1, keepdim=True),
    },
    suffix="broadcast",
    inputs=PAIRS,
)

# Each of these norms has a kernel of its own.
for variant, order in {"manhattan": 1.0, "cubic": 3.0, "chebyshev": math.inf}.items():
    asset.table(
        {
            "aten::pairwise_distance": lambda x, y, p: F.pairwise_distance(x, y, p),
            "aten::cdist": lambda x, y, p: torch.cdist(x, y, p),
            "aten::pdist": lambda x, y, p: F.pdist(x - y, p),
        },
        suffix=variant,
        inputs=partial(pairs_and_order, order),
    )

asset.table(
    {"aten::cdist": lambda x, y: torch.cdist(x, y, 2.0, "use_mm_for_euclid_dist")},
    suffix="by_matrix_product",
    inputs=normal((2, 4, 7), (2, 3, 7)),
)
