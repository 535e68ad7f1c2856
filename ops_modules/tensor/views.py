"""Operators that give another view of the same memory."""

import torch
from torch import Tensor

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import complex_normal, distinct

asset = Asset("tensor_view_ops")

asset.table(
    {
        "aten::view": lambda x: x.view(4, -1),
        "aten::view_as": lambda x: x.view_as(x.transpose(0, 3)),
        "aten::reshape": lambda x: x.transpose(0, 2).reshape(-1, 8),
        "aten::reshape_as": lambda x: x.reshape_as(x.transpose(0, 3)),
        "aten::_reshape_from_tensor": lambda x: torch._reshape_from_tensor(x, torch.tensor([6, 4])),
        "aten::flatten.using_ints": lambda x: x.flatten(1),
        "aten::unflatten.int": lambda x: torch.unflatten(x, 3, [2, 2]),
        "aten::ravel": lambda x: x.ravel(),
        "aten::squeeze": lambda x: x[:1].squeeze(),
        "aten::squeeze.dim": lambda x: x[:1].squeeze(1),
        "aten::squeeze.dims": lambda x: x[:1, :, :1].squeeze([0, 2]),
        "aten::squeeze_.dim": lambda x: x.squeeze_(1),
        "aten::unsqueeze": lambda x: x.unsqueeze(-2),
        "aten::unsqueeze_": lambda x: x.unsqueeze_(0),
        "aten::permute": lambda x: x.permute(0, 2, 3, 1),
        "aten::transpose.int": lambda x: x.transpose(0, -1),
        "aten::transpose_": lambda x: x.transpose_(2, 3),
        "aten::movedim.int": lambda x: x.movedim(0, 2),
        "aten::movedim.intlist": lambda x: x.movedim([0, 3], [2, 0]),
        "aten::expand": lambda x: x.expand(-1, 2, -1, -1),
        "aten::expand_as": lambda x: x[0, 0, 0].expand_as(x),
        "aten::broadcast_to": lambda x: x.broadcast_to([2, 2, 3, 4]),
        "aten::as_strided": lambda x: x.as_strided([3, 4], [2, 5], 1),
        "aten::unfold": lambda x: x.unfold(3, 2, 1),
    },
    inputs=lambda: [distinct(2, 1, 3, 4)],
)

asset.table(
    {
        "aten::t": lambda x: x.t(),
        "aten::t_": lambda x: x.t_(),
        "aten::numpy_T": lambda x: x.T,
        "aten::mT": lambda x: x.mT,
        "aten::view_as_complex": lambda x: torch.view_as_complex(x),
        "aten::atleast_1d": lambda x: torch.atleast_1d(x[0, 1]),
        "aten::atleast_2d": lambda x: torch.atleast_2d(x[0]),
        "aten::atleast_3d": lambda x: torch.atleast_3d(x),
    },
    inputs=lambda: [distinct(3, 2)],
)

asset.table({"aten::view_as_real": lambda z: torch.view_as_real(z)}, inputs=lambda: [complex_normal(2, 3)])
asset.table({"aten::mH": lambda x: x.adjoint()}, suffix="real", inputs=lambda: [distinct(2, 3)])


@asset.case("aten::view", "aten::permute", "aten::narrow", inputs=lambda: [distinct(4, 6)])
def writes_reach_the_base(x: Tensor) -> None:
    x.view(2, 2, 6).permute(2, 0, 1).narrow(0, 1, 2).mul_(10)


@asset.case("aten::contiguous", inputs=lambda: [distinct(3, 4)])
def contiguous_reorders_memory(x: Tensor) -> Tensor:
    return x.t().contiguous().view(-1)
