"""Cases that a neighbouring operator would pass too, and one that only an alias does."""

import torch

from assetgen.cases import Asset

loose = Asset("loose")
loose.table({"aten::sub.int": lambda a, b: a - b}, inputs=lambda: [-37, 3])
loose.table(
    {"aten::gt.Scalar": lambda x: x > 2, "aten::abs": lambda x: x.abs()},
    inputs=lambda: [torch.tensor([1, 3])],
)

tight = Asset("tight")
tight.table({"aten::sub.int": lambda a, b: a - b}, inputs=lambda: [20, 12])
tight.table(
    {"aten::gt.Scalar": lambda x: x > 2, "aten::abs": lambda x: x.abs()},
    inputs=lambda: [torch.tensor([-5, 2, 3, 0])],
)
