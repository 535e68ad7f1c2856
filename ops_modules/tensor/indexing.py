"""Selecting, scattering, joining and splitting."""

import torch
from torch import Tensor

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import distinct, mask

asset = Asset("tensor_indexing_ops")

asset.table(
    {
        "aten::select.int": lambda x: x[:, -2],
        "aten::slice.Tensor": lambda x: x[1:, 1:-1:2],
        "aten::narrow": lambda x: x.narrow(1, 2, 3),
        "aten::chunk": lambda x: x.chunk(4, 1),
        "aten::split.Tensor": lambda x: x.split(4, 1),
        "aten::split.sizes": lambda x: torch.ops.aten.split(x, split_size=[1, 3]),
        "aten::split_with_sizes": lambda x: x.split_with_sizes([2, 1, 3], 1),
        "aten::tensor_split.sections": lambda x: x.tensor_split(4, 1),
        "aten::tensor_split.indices": lambda x: x.tensor_split([1, 4], 1),
        "aten::hsplit.int": lambda x: x.hsplit(3),
        "aten::vsplit.array": lambda x: x.vsplit([1, 3]),
        "aten::dsplit.int": lambda x: x[None].dsplit(2),
        "aten::unbind.int": lambda x: x.unbind(1),
        "aten::repeat": lambda x: x.repeat(2, 1, 2),
        "aten::tile": lambda x: x.tile([2]),
    },
    inputs=lambda: [distinct(4, 6)],
)

asset.table(
    {
        "aten::cat": lambda x, y: torch.cat([x, y[:, :1], y], 1),
        "aten::stack": lambda x, y: torch.stack([x, y], -1),
        "aten::hstack": lambda x, y: torch.hstack([x, y]),
        "aten::vstack": lambda x, y: torch.vstack([x, y[0]]),
        "aten::dstack": lambda x, y: torch.dstack([x, y]),
        "aten::column_stack": lambda x, y: torch.column_stack([x, y[:, 0]]),
        "aten::cat.out": lambda x, out: torch.cat([x[1:], x[:1]], out=out),
        "aten::select_scatter": lambda x, y: x.select_scatter(y[0], 0, 2),
        "aten::slice_scatter": lambda x, y: x.slice_scatter(y[:, :2], 1, 0, 4, 2),
        "aten::diagonal_scatter": lambda x, y: x.diagonal_scatter(y[:, 0], 1),
    },
    inputs=lambda: [distinct(3, 4), distinct(3, 4) * 10],
)

asset.table(
    {
        "aten::masked_fill.Scalar": lambda x, chosen: x.masked_fill(chosen, -1e9),
        "aten::masked_fill.Tensor": lambda x, chosen: x.masked_fill(chosen, x.sum()),
        "aten::masked_fill_.Scalar": lambda x, chosen: x.masked_fill_(chosen[0], 0),
        "aten::masked_select": lambda x, chosen: x.masked_select(chosen),
        "aten::masked_scatter": lambda x, chosen: x.masked_scatter(chosen, x * 10),
        "aten::where.self": lambda x, chosen: torch.where(chosen, x, x * 10),
        "aten::where.ScalarOther": lambda x, chosen: torch.where(chosen, x, 9.0),
        "aten::where.ScalarSelf": lambda x, chosen: torch.where(chosen, 9.0, x),
        "aten::where": lambda x, chosen: torch.where(chosen & (x > -1)),
        "aten::nonzero": lambda x, chosen: torch.nonzero(x * chosen),
        "aten::argwhere": lambda x, chosen: torch.argwhere(x * chosen),
    },
    inputs=lambda: [distinct(4, 5), mask(4, 5)],
)

# No index occurs twice: which of two writes wins is unspecified.
asset.table(
    {
        "aten::index.Tensor": lambda x, index: x[index, index - 1],
        "aten::index_select": lambda x, index: x.index_select(1, index),
        "aten::take": lambda x, index: x.take(index * 5),
        "aten::put_": lambda x, index: x.put_(index * 5, x[0, :3] * 10),
        "aten::index_fill.int_Scalar": lambda x, index: x.index_fill(1, index, 9.0),
        "aten::index_fill_.int_Scalar": lambda x, index: x.index_fill_(0, index, -9),
        "aten::index_copy": lambda x, index: x.index_copy(0, index, x[:3] * 10),
        "aten::index_copy_": lambda x, index: x.index_copy_(1, index, x[:, :3] * 10),
        "aten::index_add": lambda x, index: x.index_add(0, index, x[:3], alpha=2),
        "aten::index_add_": lambda x, index: x.index_add_(1, index, x[:, :3] * 10),
        "aten::index_put.hacked_twin": lambda x, index: x.index_put([index], x[0] * 10),
    },
    inputs=lambda: [distinct(4, 5), torch.tensor([3, 0, 2])],
)

asset.table(
    {
        "aten::gather": lambda x, index: x.gather(1, index),
        "aten::take_along_dim": lambda x, index: x.take_along_dim(index, 1),
        "aten::scatter.src": lambda x, index: x.scatter(1, index, x * 10),
        "aten::scatter.value": lambda x, index: x.scatter(1, index, 9.0),
        "aten::scatter_.src": lambda x, index: x.scatter_(1, index, x * 10),
        "aten::scatter_.value": lambda x, index: x.scatter_(1, index, 1),
    },
    inputs=lambda: [distinct(3, 5), torch.tensor([[4, 0], [1, 3], [2, 1]])],
)

# These combine their writes, so here indices do repeat.
asset.table(
    {
        "aten::scatter_add": lambda x, index: x.scatter_add(1, index, x * 10),
        "aten::scatter_add_": lambda x, index: x.scatter_add_(1, index, x * 10),
        "aten::scatter_reduce.two": lambda x, index: x.scatter_reduce(1, index, x * 10, "amax"),
        "aten::index_put_.hacked_twin": lambda x, index: x.index_put_([index[0]], x[0] * 10, accumulate=True),
    },
    inputs=lambda: [distinct(3, 5), torch.tensor([[2, 0, 2], [1, 1, 1], [4, 3, 4]])],
)


@asset.case("aten::index.Tensor", inputs=lambda: [distinct(6, 4), mask(6)])
def filter_rows(boxes: Tensor, keep: Tensor) -> Tensor:
    return boxes[keep]


@asset.case("aten::index.Tensor", inputs=lambda: [distinct(2, 3, 4), torch.tensor([[3, 0], [-1, 1]])])
def index_last_dimension(x: Tensor, index: Tensor) -> Tensor:
    return x[:, :, index]


@asset.case("aten::index_put_", inputs=lambda: [distinct(4, 5)])
def assign_through_mask(x: Tensor) -> None:
    x[x < 0] = 0.5


@asset.case("aten::copy_", inputs=lambda: [distinct(4, 5), distinct(2)])
def assign_to_slice(x: Tensor, row: Tensor) -> None:
    x[1:3, ::3] = row


@asset.case("aten::cat", inputs=lambda: [distinct(2, 3), torch.randint(-9, 9, (1, 3)), torch.zeros(0, 3)])
def cat_mixed_and_empty(floats: Tensor, ints: Tensor, empty: Tensor) -> Tensor:
    return torch.cat([floats, empty, ints])
