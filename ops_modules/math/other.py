"""Scans, histograms, diagonals and other mathematics that fits no larger family."""

import torch
from torch import Tensor

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import distinct

asset = Asset("other_math_ops")

asset.table(
    {
        "aten::cumsum": lambda x: x.cumsum(1),
        "aten::cumsum_": lambda x: x.cumsum_(0),
        "aten::cumprod": lambda x: x.cumprod(0),
        "aten::cummax": lambda x: x.cummax(1),
        "aten::cummin": lambda x: x.cummin(0),
        "aten::logcumsumexp": lambda x: x.logcumsumexp(1),
        "aten::diff": lambda x: torch.diff(x, 2),
        "aten::trapezoid.dx": lambda x: torch.trapezoid(x, dx=0.5),
        "aten::cumulative_trapezoid.dx": lambda x: torch.cumulative_trapezoid(x, dx=2.0),
        "aten::gradient.scalarint": lambda x: torch.gradient(x, dim=1),
        "aten::triu": lambda x: x.triu(1),
        "aten::triu_": lambda x: x.triu_(),
        "aten::tril": lambda x: x.tril(-1),
        "aten::tril_": lambda x: x.tril_(),
        "aten::diag": lambda x: x.diag(1),
        "aten::diag_embed": lambda x: x.diag_embed(),
        "aten::diagflat": lambda x: x[0].diagflat(-1),
        "aten::diagonal": lambda x: x.diagonal(1),
        "aten::flip": lambda x: x.flip([0, 1]),
        "aten::trace": lambda x: torch.trace(x),
        "aten::fliplr": lambda x: torch.fliplr(x),
        "aten::flipud": lambda x: torch.flipud(x),
        "aten::cov": lambda x: torch.cov(x),
        "aten::corrcoef": lambda x: torch.corrcoef(x),
        "aten::roll": lambda x: x.roll([1, -2], [0, 1]),
        "aten::rot90": lambda x: x.rot90(1, [0, 1]),
        "aten::renorm": lambda x: x.renorm(2, 0, 3.0),
        "aten::vander": lambda x: torch.vander(x[0], 3),
        "aten::combinations": lambda x: torch.combinations(x[0]),
        "aten::histc": lambda x: torch.histc(x, 4, -2, 2),
    },
    inputs=lambda: [distinct(4, 5)],
)

asset.table(
    {
        "aten::cross": lambda x, y: torch.cross(x, y, 1),
        "aten::linalg_cross": lambda x, y: torch.linalg.cross(x, y),
        "aten::kron": lambda x, y: torch.kron(x, y),
        "aten::block_diag": lambda x, y: torch.block_diag(x, y),
        "aten::cartesian_prod": lambda x, y: torch.cartesian_prod(x[0], y[1]),
        "aten::broadcast_tensors": lambda x, y: torch.broadcast_tensors(x[:, :1], y[0]),
        "aten::meshgrid": lambda x, y: torch.meshgrid([x[:, 0], y[0]]),
        "aten::meshgrid.indexing": lambda x, y: torch.meshgrid([x[:, 0], y[0]], indexing="xy"),
    },
    inputs=lambda: [distinct(4, 3), distinct(4, 3)],
)

asset.table(
    {
        "aten::bucketize.Tensor": lambda x, edges: torch.bucketize(x, edges),
        "aten::searchsorted.Tensor": lambda x, edges: torch.searchsorted(edges, x, right=True),
        "aten::histogram.bins_tensor": lambda x, edges: torch.histogram(x, edges),
    },
    inputs=lambda: [distinct(4, 5), torch.tensor([-2.0, -0.5, 0.0, 1.0, 1.5])],
)

asset.table(
    {
        "aten::repeat_interleave.self_Tensor": lambda x, counts: x.repeat_interleave(counts, 0),
        "aten::repeat_interleave.self_int": lambda x, counts: x.repeat_interleave(counts.numel(), 1),
        "aten::bincount": lambda x, counts: torch.bincount(counts, x[:, 0], 5),
    },
    inputs=lambda: [distinct(4, 2), torch.tensor([2, 0, 3, 2])],
)


@asset.case("aten::cumsum", inputs=lambda: [torch.randint(-9, 10, (3, 6), dtype=torch.int32)])
def cumsum_widens_integers(x: Tensor) -> Tensor:
    return x.cumsum(1)
