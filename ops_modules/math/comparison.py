"""Comparing, classifying and ordering elements."""

import torch

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import distinct, non_finite

asset = Asset("comparison_ops")


def _pairs() -> list[torch.Tensor]:
    """Operands in which every relation occurs, equality included."""
    x = distinct(5, 7)
    return [x, x + torch.randperm(35).reshape(5, 7) % 3 - 1]


asset.table(
    {
        "aten::eq.Tensor": lambda x, y: x == y,
        "aten::ne.Tensor": lambda x, y: x != y,
        "aten::lt.Tensor": lambda x, y: x < y,
        "aten::le.Tensor": lambda x, y: x <= y,
        "aten::gt.Tensor": lambda x, y: x > y,
        "aten::ge.Tensor": lambda x, y: x >= y,
        "aten::eq_.Tensor": lambda x, y: x.eq_(y),
        "aten::lt_.Tensor": lambda x, y: x.lt_(y),
        "aten::maximum": lambda x, y: torch.maximum(x, y),
        "aten::minimum": lambda x, y: torch.minimum(x, y),
        "aten::max.other": lambda x, y: torch.max(x, y),
        "aten::min.other": lambda x, y: torch.min(x, y),
        "aten::equal": lambda x, y: (torch.equal(x, y), torch.equal(x, x.clone())),
        "aten::allclose": lambda x, y: (torch.allclose(x, y), torch.allclose(x, y, atol=1.5)),
        "aten::isclose": lambda x, y: torch.isclose(x, y, rtol=0.0, atol=0.5),
    },
    inputs=_pairs,
)

asset.table(
    {
        "aten::gt.Tensor_out": lambda x, y, out: torch.gt(x, y, out=out),
    },
    inputs=lambda: [*_pairs(), torch.zeros(5, 7, dtype=torch.bool)],
)

asset.table(
    {
        "aten::eq.Scalar": lambda x: x == 2,
        "aten::ne.Scalar": lambda x: x != 2,
        "aten::lt.Scalar": lambda x: x < -1,
        "aten::le.Scalar": lambda x: x <= -1,
        "aten::gt.Scalar": lambda x: x > 0.5,
        "aten::ge.Scalar": lambda x: x >= 0,
        "aten::gt_.Scalar": lambda x: x.gt_(1),
        "aten::isin.Tensor_Tensor": lambda x: torch.isin(x, torch.tensor([-3, 2, 9])),
    },
    inputs=lambda: [torch.randperm(35).reshape(5, 7) % 7 - 3],
)

asset.table(
    {
        "aten::isnan": lambda x: torch.isnan(x),
        "aten::isfinite": lambda x: torch.isfinite(x),
        "aten::isinf": lambda x: torch.isinf(x),
        "aten::isposinf": lambda x: torch.isposinf(x),
        "aten::isneginf": lambda x: torch.isneginf(x),
        "aten::fmax": lambda x: torch.fmax(x[0], x[1]),
        "aten::fmin": lambda x: torch.fmin(x[0], x[1]),
    },
    inputs=lambda: [non_finite()],
)

asset.table(
    {
        "aten::maximum": lambda x: torch.maximum(x[0], x[1]),
        "aten::eq.Tensor": lambda x: x == x.clone(),
    },
    suffix="nan",
    inputs=lambda: [non_finite()],
)

asset.table(
    {"aten::isreal": lambda x: torch.isreal(x)},
    inputs=lambda: [torch.tensor([1 + 0j, 2 - 1j, 3j, -4 + 0j])],
)

asset.table(
    {
        "aten::sort": lambda x: torch.sort(x, 1, descending=True),
        "aten::argsort": lambda x: torch.argsort(x, 0),
        "aten::msort": lambda x: torch.msort(x),
        "aten::topk": lambda x: torch.topk(x, 3),
        "aten::kthvalue": lambda x: torch.kthvalue(x, 2, 1),
    },
    inputs=lambda: [distinct(4, 9)],
)

asset.table(
    {"aten::topk": lambda x: torch.topk(x, 2, 0, largest=False)},
    suffix="smallest",
    inputs=lambda: [distinct(200, 2)],  # a small k of many takes another algorithm
)

# Stability is what decides the indices of ties.
asset.table(
    {"aten::sort.stable": lambda x: torch.sort(x, stable=True, dim=1)},
    inputs=lambda: [torch.randint(-2, 3, (3, 20))],
)
