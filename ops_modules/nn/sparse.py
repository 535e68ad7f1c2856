"""Embeddings, embedding bags and one-hot vectors."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset

asset = Asset("sparse_ops")

BAG = "aten::embedding_bag.padding_idx"


def tokens() -> list[Tensor]:
    return [torch.tensor([[4, 0, 9, 4], [2, 7, 0, 0], [1, 8, 3, 5]])]


def bags() -> list[Tensor]:
    """Four bags, of which the second is empty."""
    return [torch.tensor([4, 0, 9, 4, 2, 7, 0, 1]), torch.tensor([0, 3, 3, 7])]


asset.table(
    {
        "aten::embedding": lambda: nn.Embedding(10, 5, padding_idx=0),
        BAG: lambda: nn.EmbeddingBag(10, 5),
    },
    inputs=tokens,
)
asset.table({"aten::one_hot": lambda x: F.one_hot(x, 12)}, inputs=tokens)
asset.table({"aten::one_hot": lambda x: F.one_hot(x)}, suffix="inferred_classes", inputs=tokens)
asset.table(
    {
        "aten::embedding": lambda x, table: F.embedding(x.int(), table),
        "aten::embedding_renorm_": lambda x, table: torch.embedding_renorm_(table, x, 1.5, 2.0),
    },
    suffix="functional",
    inputs=lambda: [*tokens(), torch.randn(10, 5)],
)

for variant, layer in {
    "sum": lambda: nn.EmbeddingBag(10, 5, mode="sum"),
    "max": lambda: nn.EmbeddingBag(10, 5, mode="max"),
    "skipping_padding": lambda: nn.EmbeddingBag(10, 5, mode="mean", padding_idx=0),
}.items():
    asset.table({BAG: layer}, suffix=variant, inputs=bags)

asset.table(
    {BAG: lambda: nn.EmbeddingBag(10, 5, mode="sum")},
    suffix="weighted",
    inputs=lambda: [*bags(), torch.randn(8)],
)
asset.table(
    {BAG: lambda: nn.EmbeddingBag(10, 5, mode="sum", include_last_offset=True)},
    suffix="last_offset",
    inputs=lambda: [torch.randint(10, (8,)), torch.tensor([0, 2, 7, 8])],
)
asset.table(
    # The other three results serve the backward pass, and differ between kernels.
    {"aten::embedding_bag": lambda x, offsets, table: torch.embedding_bag(table, x, offsets, False, 1)[0]},
    inputs=lambda: [*bags(), torch.randn(10, 5)],
)
