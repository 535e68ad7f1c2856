"""What a tensor says about itself, and copying and filling it."""

import torch
from torch import Tensor

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import distinct

asset = Asset("tensor_general_ops")

asset.table(
    {
        "aten::dim": lambda x: x.dim(),
        "aten::size": lambda x: x.size(),
        "aten::size.int": lambda x: x.size(-1),
        "aten::numel": lambda x: x.numel(),
        "aten::len.Tensor": lambda x: len(x),
        "aten::stride": lambda x: x.transpose(0, 2).stride(),
        "aten::stride.int": lambda x: x.stride(1),
        "aten::storage_offset": lambda x: x[1, 2].storage_offset(),
        "aten::element_size": lambda x: x.element_size(),
        "aten::is_contiguous": lambda x: (x.is_contiguous(), x[:, 1].is_contiguous()),
        "aten::is_same_size": lambda x: (x.is_same_size(x), x.is_same_size(x[0])),
        "aten::is_nonzero": lambda x: (x[0, 0, 0].is_nonzero(), (x[0, 0, 0] * 0).is_nonzero()),
        "aten::item": lambda x: x[1, 2, 3].item(),
        "aten::_shape_as_tensor": lambda x: torch._shape_as_tensor(x),
        "aten::_infer_size": lambda x: torch._C._infer_size(x.size(), x[:, :1, None].size()),
        "prim::device": lambda x: x.device,
        "prim::is_cpu": lambda x: x.is_cpu,
        "prim::is_cuda": lambda x: x.is_cuda,
        "prim::is_quantized": lambda x: x.is_quantized,
        "prim::requires_grad": lambda x: x.requires_grad,
        "prim::data": lambda x: x.data,
        "aten::requires_grad_": lambda x: x.requires_grad_(False),
        "aten::detach": lambda x: x.detach(),
        "aten::cpu": lambda x: x.cpu(),
        "aten::zero_": lambda x: x[1].zero_(),
        "aten::fill_.Scalar": lambda x: x[:, 1].fill_(2.5),
        "aten::fill_.Tensor": lambda x: x[0].fill_(x[1, 2, 3]),
        "aten::fill_diagonal_": lambda x: x[0].fill_diagonal_(7.0),
    },
    inputs=lambda: [distinct(2, 3, 4)],
)

asset.table(
    {
        "aten::copy_": lambda x, y: x.copy_(y[0, :4]),
        "aten::resize_": lambda x, y: y.resize_(x.size()),
        "aten::resize_as_": lambda x, y: y.resize_as_(x),
        "aten::set_.source_Tensor": lambda x, y: x.set_(y),
    },
    inputs=lambda: [distinct(3, 4), distinct(4, 5)],  # shrinking exposes no uninitialised memory
)


@asset.case("aten::clone", inputs=lambda: [distinct(3, 4)])
def clone_shares_no_memory(x: Tensor) -> tuple[Tensor, Tensor]:
    return x.clone().neg_(), x


def _copy(x: Tensor, value: Tensor | float) -> Tensor:
    return x.copy_(torch.as_tensor(value))


# Older models assign through these overloads. Only the argument's name still selects them.
asset.table(
    {"aten::copy_.Tensor": lambda x, value: torch.ops.aten.copy_(x, other=value)},
    inputs=lambda: [distinct(3, 4), distinct(4)],
    reference=_copy,
    rename={"aten::copy_": "aten::copy_.Tensor"},  # a backport loses the keyword that chooses it
)
asset.table(
    {"aten::copy_.int": lambda x, value: torch.ops.aten.copy_(x, other=value)},
    inputs=lambda: [distinct(3, 4), -7],
    reference=_copy,
)
asset.table(
    {"aten::copy_.float": lambda x, value: torch.ops.aten.copy_(x, other=value)},
    inputs=lambda: [distinct(3, 4), 2.5],
    reference=_copy,
)


@asset.case("aten::contiguous", "aten::is_contiguous.memory_format", inputs=lambda: [distinct(1, 3, 2, 4)])
def channels_last(x: Tensor) -> tuple[Tensor, int, bool, bool]:
    y = x.contiguous(memory_format=torch.channels_last)
    return y, y.stride(3), y.is_contiguous(memory_format=torch.channels_last), y.is_contiguous()


# What a phone can run of the operators for sparse tensors. `sparse_tensor_ops` has the rest.
asset.table(
    {"aten::to_dense": lambda x: x.to_dense(), "prim::is_sparse": lambda x: x.is_sparse},
    suffix="of_dense",
    inputs=lambda: [distinct(3, 4)],
)
