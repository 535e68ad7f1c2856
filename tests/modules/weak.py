"""Cases that execute their target, and would pass with a wrong kernel for it."""

import torch

from assetgen.cases import Asset, ShapeOnly

asset = Asset("weak")
asset.table(
    {
        "aten::sin": lambda x: len([x.sin()]),
        "aten::tanh": lambda x: x.tanh().dim(),
        "aten::asin": lambda x: x[:0].asin(),
        "aten::relu": lambda x: (-x).relu(),
        "aten::abs": lambda x: x.abs(),
        "aten::exp": lambda x: (x * 1000).exp(),
        ("aten::sqrt", "aten::log"): lambda x: (x.sqrt(), x.log().size()),
    },
    inputs=lambda: [torch.tensor([0.5, 0.75])],
)
asset.table({"aten::cos": lambda x: x.cos()}, inputs=lambda: [torch.ones(2)], check=ShapeOnly())
asset.table({"aten::mm": lambda x: x.mm(x)}, inputs=lambda: [torch.ones(2, 3)], raises="cannot be multiplied")
