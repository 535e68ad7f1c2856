"""Operators that reduce a tensor, or some of its dimensions."""

import math

import torch

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import distinct, mask, uniform

asset = Asset("reduction_ops")

asset.table(
    {
        "aten::sum": lambda x: torch.sum(x),
        "aten::mean": lambda x: torch.mean(x),
        "aten::max": lambda x: torch.max(x),
        "aten::min": lambda x: torch.min(x),
        "aten::median": lambda x: torch.median(x),
        "aten::std": lambda x: torch.std(x),
        "aten::var": lambda x: torch.var(x),
        "aten::std_mean": lambda x: torch.std_mean(x),
        "aten::var_mean": lambda x: torch.var_mean(x),
        "aten::_aminmax": lambda x: torch._aminmax(x),
        "aten::sum.dim_IntList": lambda x: x.sum([0, 2], keepdim=True),
        "aten::mean.dim": lambda x: x.mean([1, 2]),
        "aten::max.dim": lambda x: x.max(1),
        "aten::min.dim": lambda x: x.min(-1, keepdim=True),
        "aten::amax": lambda x: x.amax([0, 1]),
        "aten::amin": lambda x: x.amin([0, 2]),
        "aten::aminmax": lambda x: torch.aminmax(x, dim=1),
        "aten::argmax": lambda x: x.argmax(1),
        "aten::argmin": lambda x: x.argmin(),
        "aten::median.dim": lambda x: x.median(2),
        "aten::std.dim": lambda x: x.std([1], False),
        "aten::var.dim": lambda x: x.var([0, 2], True),
        "aten::std.correction": lambda x: x.std([2], correction=2),
        "aten::var.correction": lambda x: x.var([1], correction=0, keepdim=True),
        "aten::var_mean.dim": lambda x: torch.var_mean(x, [1], True),
        "aten::logsumexp": lambda x: x.logsumexp([1]),
        "aten::quantile.scalar": lambda x: torch.quantile(x, 0.3, dim=2),
        "aten::quantile": lambda x: torch.quantile(x, torch.tensor([0.1, 0.65]), dim=1),
        "aten::norm.Scalar": lambda x: torch.ops.aten.norm(x, 3),
        "aten::norm.ScalarOpt_dim": lambda x: torch.ops.aten.norm(x, 1, [1], True),
        "aten::frobenius_norm.dim": lambda x: torch.frobenius_norm(x, [1, 2]),
        "aten::linalg_vector_norm": lambda x: torch.linalg.vector_norm(x, 2, [2]),
        "aten::linalg_norm": lambda x: torch.linalg.norm(x, 1, [0]),
        "aten::dist": lambda x: torch.dist(x[0], x[1]),
    },
    inputs=lambda: [distinct(3, 4, 5)],
)

asset.table(
    {
        "aten::sum.IntList_out": lambda x, out: torch.sum(x, [1], out=out),
        "aten::mean.out": lambda x, out: torch.mean(x, [1], out=out),
    },
    inputs=lambda: [distinct(3, 40), torch.zeros(3)],
)

asset.table(
    {
        "aten::prod": lambda x: torch.prod(x),
        "aten::prod.dim_int": lambda x: x.prod(1),
    },
    inputs=lambda: [uniform(0.7, 1.5, 3, 5) * distinct(3, 5).sign()],
)

asset.table(
    {
        "aten::nanmedian": lambda x: torch.nanmedian(x),
        "aten::nansum": lambda x: x.nansum([1]),
        "aten::nanmean": lambda x: x.nanmean([0]),
        "aten::nanquantile.scalar": lambda x: torch.nanquantile(x, 0.4, dim=1),
    },
    inputs=lambda: [distinct(4, 5).masked_fill(torch.eye(4, 5) > 0, math.nan)],
)

asset.table(
    {
        "aten::all": lambda x: torch.all(x),
        "aten::any": lambda x: torch.any(x),
        "aten::count_nonzero": lambda x: torch.count_nonzero(x),
        "aten::all.dim": lambda x: x.all(1),
        "aten::any.dim": lambda x: x.any(1, keepdim=True),
        "aten::count_nonzero.dim_IntList": lambda x: torch.count_nonzero(x, [0]),
    },
    inputs=lambda: [torch.tensor([[True, True, True], [False, True, False], [False, False, False]])],
)

asset.table(
    {
        "aten::sum": lambda x: x.sum(),
        "aten::all": lambda x: (x | ~x).all(),
        "aten::any": lambda x: (x & ~x).any(),
    },
    suffix="bool",
    inputs=lambda: [mask(5, 7)],
)

asset.table(
    {
        "aten::sum.dim_IntList": lambda x: x.sum([1]),
        "aten::mean": lambda x: x.mean(dtype=torch.float32),
        "aten::amax": lambda x: x.amax([0]),
    },
    suffix="uint8",
    inputs=lambda: [torch.randint(0, 256, (5, 7), dtype=torch.uint8)],
)

asset.table(
    {
        # Which of the equal elements the index names is unspecified.
        "aten::mode": lambda x: torch.mode(x)[0],
        "aten::_unique2": lambda x: torch._unique2(x, True, True, True),
        "aten::unique_consecutive": lambda x: torch.ops.aten.unique_consecutive(x, True, True),
        "aten::unique_dim": lambda x: torch.ops.aten.unique_dim(x.view(4, 2), 0, True, True, True),
    },
    inputs=lambda: [torch.tensor([3, 3, -1, 7, 3, 3, 7, 0])],
)
