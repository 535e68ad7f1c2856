"""Linear and bilinear layers, and the reshaping layers that go round them."""

import torch.nn.functional as F
from torch import nn

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import normal

asset = Asset("linear_ops")

# Each rank of input takes its own route to a matrix product.
for variant, shape in {"vector": (9,), "matrix": (3, 9), "batches": (2, 3, 2, 9)}.items():
    asset.table({"aten::linear": lambda: nn.Linear(9, 5)}, suffix=variant, inputs=normal(shape))

asset.table({"aten::linear": lambda: nn.Linear(67, 33, bias=False)}, suffix="wide", inputs=normal((5, 67)))
asset.table(
    {"aten::linear": lambda x, w, b: F.linear(x.transpose(0, 2), w.t(), b)},
    suffix="strided",
    inputs=normal((4, 2, 3), (4, 5), (5,)),
)
asset.table({"aten::bilinear": lambda: nn.Bilinear(4, 3, 5)}, inputs=normal((6, 4), (6, 3)))
asset.table(
    {"aten::bilinear": lambda x, y, w: F.bilinear(x, y, w)},
    suffix="functional",
    inputs=normal((2, 2, 4), (2, 2, 3), (5, 4, 3)),
)
asset.table(
    {
        "aten::flatten.using_ints": lambda: nn.Sequential(nn.Flatten(), nn.Identity(), nn.Linear(18, 4)),
        "aten::unflatten.int": lambda: nn.Sequential(nn.Linear(6, 8), nn.Unflatten(2, (2, 4))),
    },
    inputs=normal((2, 3, 6)),
)
