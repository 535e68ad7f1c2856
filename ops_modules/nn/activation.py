"""Activation functions and the softmax family."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset, Distribution
from assetgen.ops_modules.nn.samples import normal, trained

asset = Asset("activation_ops")


def every_piece() -> list[Tensor]:
    """Values on each side of every knee, from -3 to 6, and enough to fill a vector loop and leave a tail."""
    values = torch.linspace(-7, 7, 66) + torch.rand(66) / 10
    return [values[torch.randperm(66)].reshape(1, 6, 11)]


asset.table(
    {
        "aten::celu": lambda: nn.CELU(alpha=0.7),
        "aten::elu": lambda: nn.ELU(alpha=1.3),
        "aten::gelu": lambda: nn.GELU(),
        "aten::glu": lambda: nn.GLU(dim=1),
        "aten::hardshrink": lambda: nn.Hardshrink(1.5),
        "aten::hardsigmoid": lambda: nn.Hardsigmoid(),
        "aten::hardswish": lambda: nn.Hardswish(),
        "aten::hardtanh": lambda: nn.Hardtanh(-2.0, 1.5),
        "aten::leaky_relu": lambda: nn.LeakyReLU(0.2),
        "aten::log_sigmoid": lambda: nn.LogSigmoid(),
        "aten::log_softmax.int": lambda: nn.LogSoftmax(dim=1),
        "aten::mish": lambda: nn.Mish(),
        "aten::prelu": lambda: trained(nn.PReLU(6)),
        "aten::relu": lambda: nn.ReLU(),
        "aten::selu": lambda: nn.SELU(),
        "aten::sigmoid": lambda: nn.Sigmoid(),
        "aten::silu": lambda: nn.SiLU(),
        "aten::softmax.int": lambda: nn.Softmax(dim=-1),
        "aten::softshrink": lambda: nn.Softshrink(1.5),
        "aten::tanh": lambda: nn.Tanh(),
        "aten::threshold": lambda: nn.Threshold(1.0, -4.0),
    },
    inputs=every_piece,
)
asset.table(
    {
        "aten::relu6": lambda x: F.relu6(x),
        "aten::rrelu": lambda x: F.rrelu(x, 0.1, 0.4),
        "aten::softplus": lambda x: F.softplus(x, beta=2, threshold=5),
    },
    inputs=every_piece,
)
asset.table(
    {
        "aten::hardtanh_": lambda: nn.ReLU6(inplace=True),
        "aten::relu_": lambda: nn.ReLU(inplace=True),
        "aten::silu_": lambda: nn.SiLU(inplace=True),
    },
    inputs=every_piece,
)
asset.table(
    {
        "aten::celu_": lambda x: F.celu(x, 1.6, inplace=True),
        "aten::elu_": lambda x: F.elu(x, 0.5, inplace=True),
        "aten::gelu_": lambda x: torch.ops.aten.gelu_(x),
        "aten::hardsigmoid_": lambda x: F.hardsigmoid(x, inplace=True),
        "aten::hardswish_": lambda x: F.hardswish(x, inplace=True),
        "aten::leaky_relu_": lambda x: F.leaky_relu(x, 0.3, inplace=True),
        "aten::mish_": lambda x: F.mish(x, inplace=True),
        "aten::relu6_": lambda x: F.relu6(x, inplace=True),
        "aten::rrelu_": lambda x: F.rrelu(x, 0.2, 0.6, inplace=True),
        "aten::selu_": lambda x: F.selu(x, inplace=True),
        "aten::threshold_": lambda x: F.threshold(x, -1.0, 2.5, inplace=True),
    },
    inputs=every_piece,
)
asset.table({"aten::gelu": lambda x: F.gelu(x, approximate="tanh")}, suffix="tanh", inputs=every_piece)
asset.table({"aten::softmax.int": lambda: nn.Softmin(dim=1)}, suffix="softmin", inputs=every_piece)
asset.table({"aten::softmax.int": lambda: nn.Softmax2d()}, suffix="channels", inputs=normal((2, 3, 4, 2)))
asset.table({"aten::tanh": lambda: nn.Tanhshrink()}, suffix="shrink", inputs=every_piece)
asset.table({"aten::div.Tensor": lambda: nn.Softsign()}, suffix="softsign", inputs=every_piece)

# These overflow unless the kernel subtracts the maximum, or takes the sign apart.
asset.table(
    {
        "aten::softmax.int": lambda x: F.softmax(x + 200.0, dim=-1),
        "aten::log_softmax.int": lambda x: F.log_softmax(x * 40.0, dim=-1),
        "aten::log_sigmoid": lambda x: F.logsigmoid(x * 40.0),
        "aten::softplus": lambda x: F.softplus(x * 40.0),
    },
    suffix="large",
    inputs=every_piece,
)

# What `optimize_for_mobile` makes of a residual connection.
asset.table(
    {
        "aten::_add_relu.Tensor": lambda x, y: torch._add_relu(x, y),
        "aten::_add_relu_.Tensor": lambda x, y: torch._add_relu_(x, y, alpha=2),
    },
    inputs=normal((3, 7), (3, 7)),
)

asset.table(
    {"aten::rrelu": lambda x: F.rrelu(x, 0.25, 0.75, training=True)},
    suffix="training",
    inputs=lambda: [torch.full((2048,), -1.0)],
    check=Distribution(mean=-0.5, std=0.5 / math.sqrt(12), low=-0.75, high=-0.25),
)


@asset.case(
    "aten::softmax.int",
    "aten::exponential_",
    inputs=lambda: [torch.tensor([0.25, 0.75]).log().repeat(2048, 1)],
    check=Distribution(mean=0.75, std=math.sqrt(0.75 * 0.25), low=-1e-6, high=1 + 1e-6),
)
def gumbel_softmax(logits: Tensor) -> Tensor:
    return F.gumbel_softmax(logits, tau=0.5, hard=True)[:, 1]
