"""The operators that have Vulkan kernels in 2.1.0, within those kernels' limits on rank and dimension."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset, ExpectedFailure, Tolerance

asset = Asset("vulkan_ops", platforms=["android"], needs=["vulkan"])

# GPUs approximate exp, tanh and division less closely than CPUs do.
ON_GPU: dict[str, Any] = {"form": "vulkan", "check": Tolerance(rtol=1e-3, atol=1e-3)}


def image() -> Tensor:
    return torch.randn(1, 8, 5, 6)


def positive() -> Tensor:
    return torch.rand(1, 8, 5, 6) + 0.5


asset.table(
    {
        "aten::add.Tensor": lambda x, y: x + y,
        "aten::add_.Tensor": lambda x, y: x.add_(y, alpha=2),
        "aten::add.Scalar": lambda x, y: y + 1.5,
        "aten::add_.Scalar": lambda x, y: x.add_(1.5),
        "aten::sub.Tensor": lambda x, y: x - y,
        "aten::sub_.Tensor": lambda x, y: x.sub_(y),
        "aten::sub.Scalar": lambda x, y: x - 0.5,
        "aten::sub_.Scalar": lambda x, y: x.sub_(0.5),
        "aten::mul.Tensor": lambda x, y: x * y,
        "aten::mul_.Tensor": lambda x, y: x.mul_(y),
        "aten::mul.Scalar": lambda x, y: x * 2.5,
        "aten::mul_.Scalar": lambda x, y: x.mul_(2.5),
        "aten::div.Tensor": lambda x, y: x / y,
        "aten::div_.Tensor": lambda x, y: x.div_(y),
        "aten::div.Scalar": lambda x, y: x / 4.0,
        "aten::div_.Scalar": lambda x, y: x.div_(4.0),
        "aten::lerp.Scalar": lambda x, y: torch.lerp(x, y, 0.3),
        "aten::lerp_.Scalar": lambda x, y: x.lerp_(y, 0.3),
        "aten::lerp.Tensor": lambda x, y: torch.lerp(x, y, y),
        "aten::pow.Tensor_Tensor": lambda x, y: torch.pow(y, x),
        "aten::pow.Tensor_Scalar": lambda x, y: torch.pow(y, 1.5),
        "aten::sqrt": lambda x, y: torch.sqrt(y),
        "aten::cat": lambda x, y: torch.cat([x, y], 1),
    },
    inputs=lambda: [image(), positive()],
    **ON_GPU,
)

asset.table(
    {
        "aten::abs": lambda x: torch.abs(x),
        "aten::exp": lambda x: torch.exp(x),
        "aten::relu": lambda x: torch.relu(x),
        "aten::relu_": lambda x: x.relu_(),
        "aten::clamp": lambda x: torch.clamp(x, -0.5, 0.75),
        "aten::clamp_": lambda x: x.clamp_(-0.5, 0.75),
        "aten::hardtanh": lambda x: F.hardtanh(x, -0.5, 0.75),
        "aten::hardtanh_": lambda x: F.hardtanh(x, -0.5, 0.75, inplace=True),
        "aten::hardsigmoid": lambda x: F.hardsigmoid(x),
        "aten::hardswish": lambda x: F.hardswish(x),
        "aten::hardshrink": lambda x: torch.hardshrink(x, 0.5),
        "aten::leaky_relu": lambda x: F.leaky_relu(x, 0.1),
        "aten::sigmoid": lambda x: torch.sigmoid(x),
        "aten::sigmoid_": lambda x: x.sigmoid_(),
        "aten::tanh": lambda x: torch.tanh(x),
        "aten::tanh_": lambda x: x.tanh_(),
        "aten::threshold": lambda x: torch.threshold(x, 0.2, -1.0),
        "aten::gelu": lambda x: F.gelu(x, approximate="tanh"),
        "aten::glu": lambda x: F.glu(x, 1),
        "aten::softmax.int": lambda x: torch.softmax(x, 1),
        "aten::cumsum": lambda x: torch.cumsum(x, 3),
        "aten::mean.dim": lambda x: torch.mean(x, [2, 3], keepdim=True),
        "aten::sum.dim_IntList": lambda x: torch.sum(x, [1]),
        "aten::avg_pool2d": lambda x: F.avg_pool2d(x, [2, 2], [1, 1]),
        "aten::max_pool2d": lambda x: torch.max_pool2d(x, [2, 2], [1, 1]),
        "aten::adaptive_avg_pool2d": lambda x: F.adaptive_avg_pool2d(x, (5, 3)),
        "aten::upsample_nearest2d": lambda x: torch.ops.aten.upsample_nearest2d(x, [10, 12]),
        "aten::upsample_bilinear2d": lambda x: torch.ops.aten.upsample_bilinear2d(x, [10, 12], False),
        "aten::reflection_pad2d": lambda x: torch.ops.aten.reflection_pad2d(x, [1, 1, 2, 2]),
        "aten::replication_pad2d": lambda x: torch.ops.aten.replication_pad2d(x, [1, 1, 2, 2]),
        "aten::view": lambda x: x.view(1, 8, 30),
        "aten::flatten.using_ints": lambda x: torch.flatten(x, 1),
        "aten::permute": lambda x: x.permute(0, 2, 3, 1),
        "aten::transpose.int": lambda x: x.transpose(2, 3),
        "aten::select.int": lambda x: x.select(1, 3),
        "aten::slice.Tensor": lambda x: torch.ops.aten.slice(x, 1, 2, 6),
        "aten::flip": lambda x: torch.flip(x, [3]),
        "aten::repeat": lambda x: x.repeat(1, 2, 1, 1),
        "aten::clone": lambda x: x.clone(),
    },
    inputs=lambda: [image()],
    **ON_GPU,
)

asset.table(
    {
        "aten::t": lambda x, y: x.t(),
        "aten::unsqueeze": lambda x, y: x.unsqueeze(0),
        "aten::stack": lambda x, y: torch.stack([x, y]),
    },
    inputs=lambda: [torch.randn(3, 4), torch.randn(3, 4)],
    **ON_GPU,
)

asset.table(
    {"aten::log_softmax.int": lambda x: torch.log_softmax(x, 1)},
    inputs=lambda: [image()],
    expected_failure=ExpectedFailure("The shader leaves channels out of the sum", on="android-2.1.*"),
    **ON_GPU,
)
# Of the last group of four channels, that shader sums only the first. Here there is no other.
asset.table(
    {"aten::log_softmax.int": lambda x: torch.log_softmax(x, 1)},
    suffix="five_channels",
    inputs=lambda: [torch.randn(1, 5, 4, 6)],
    **ON_GPU,
)
# The only form that 1.13 takes.
asset.table(
    {"aten::select.int": lambda x: x.select(0, 3)},
    suffix="first_of_three_axes",
    inputs=lambda: [torch.randn(8, 5, 6)],
    **ON_GPU,
)

CONVOLUTION = "vulkan_prepack::run_conv2d_context"


@asset.case(CONVOLUTION, inputs=lambda: [image()], **ON_GPU)
def convolution() -> nn.Module:
    return nn.Conv2d(8, 4, 3, stride=2, padding=1)


@asset.case(CONVOLUTION, inputs=lambda: [image()], **ON_GPU)
def depthwise_convolution() -> nn.Module:
    return nn.Sequential(nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.ReLU())


@asset.case(CONVOLUTION, inputs=lambda: [image()], **ON_GPU)
def pointwise_convolution() -> nn.Module:
    return nn.Sequential(nn.Conv2d(8, 12, 1, bias=False), nn.Hardtanh(-0.25, 0.5))


@asset.case("vulkan_prepack::run_linear_context", inputs=lambda: [torch.randn(1, 6)], **ON_GPU)
def linear() -> nn.Module:
    return nn.Linear(6, 5)


@asset.case(
    "vulkan_prepack::run_linear_context",
    inputs=lambda: [torch.randn(4, 6)],
    expected_failure=ExpectedFailure(
        "Vulkan does not broadcast a 1-D bias over rows; pytorch/pytorch pull request 108199 came after 2.1",
        on="android-[12].*",
    ),
    **ON_GPU,
)
def linear_on_several_rows() -> nn.Module:
    return nn.Linear(6, 5)


@asset.case("aten::mm", inputs=lambda: [torch.randn(4, 6)], **ON_GPU)
class MatrixProduct(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.randn(6, 5)

    def forward(self, x: Tensor) -> Tensor:
        return torch.mm(x, self.weight)


@asset.case("aten::batch_norm", "aten::layer_norm", inputs=lambda: [image()], **ON_GPU)
class Norms(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.channels = [torch.randn(8), torch.randn(8), torch.randn(8), torch.rand(8) + 0.5]
        self.weight, self.bias = torch.randn(8, 5, 6), torch.randn(8, 5, 6)

    def forward(self, x: Tensor) -> Tensor:
        weight, bias, mean, variance = self.channels
        x = torch.batch_norm(x, weight, bias, mean, variance, False, 0.1, 1e-5, False)
        return torch.layer_norm(x, [8, 5, 6], self.weight, self.bias)
