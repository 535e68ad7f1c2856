"""Cases that a selective build may or may not be able to run."""

import torch
from torch import nn

from assetgen.cases import Asset

SHARED = torch.tensor([0.5, -1.0, 2.0, 3.5])  # one case changes it, and a later one reads it

asset = Asset("picked")
asset.table({"aten::add_.Tensor": lambda x, y: x.add_(y)}, inputs=lambda: [SHARED, torch.randn(4)])
asset.table(
    {
        "aten::sin": lambda x: torch.sin(x),
        "aten::exp": lambda x: torch.exp(x),
        "aten::cos": lambda x: torch.cos(-x),
        "aten::gt.Scalar": lambda x: x > 0,
        "aten::quantize_per_tensor": lambda x: torch.quantize_per_tensor(x, 0.1, 128, torch.quint8),
    },
    inputs=lambda: [SHARED],
)


@asset.case("aten::sin", inputs=lambda: [torch.randn(4, dtype=torch.float64)])
def sin_of_doubles(x):
    return torch.sin(x)


packed = Asset("packed", needs=["xnnpack"])


@packed.case("prepacked::linear_clamp_run", inputs=lambda: [torch.randn(2, 8)], form="xnnpack")
def linear():
    return nn.Linear(8, 4)
