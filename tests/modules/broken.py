"""One case for each way in which a build can fail. A comment marks the line that must be blamed."""

import os
import signal
import time

import torch
from torch import Tensor, nn

from assetgen.cases import Asset, Distribution, ExpectedFailure


def one() -> list[Tensor]:
    return [torch.randn(4)]


sound = Asset("sound")
sound.table({"aten::sin": lambda x: x.sin()}, inputs=one)

broken = Asset("broken")
broken.table({"aten::cos": lambda x: x.cos()}, inputs=one)


def no_inputs() -> list[Tensor]:
    raise RuntimeError("no data today")  # bad_inputs


@broken.case(inputs=no_inputs)
def bad_inputs(x: Tensor) -> Tensor:
    return x


@broken.case(inputs=one)
def unscriptable(x: Tensor) -> Tensor:
    y = x + 1
    return y + {x}  # unscriptable


@broken.case(inputs=one)
def raises_in_eager(x: Tensor) -> Tensor:
    y = x + 1
    return y.view(3)  # raises_in_eager


@broken.case(inputs=one)  # unexportable
def unexportable(x: Tensor) -> Tensor:
    return torch.jit.wait(torch.jit.fork(torch.neg, x))


@broken.case("aten::add.int")  # folded
def folded() -> int:
    return 1 + 2


@broken.case("aten::tan", inputs=one)  # unused
def unused(x: Tensor) -> Tensor:
    x.tan()
    return x


@broken.case("aten::tanh", inputs=lambda: [torch.randn(4), False])  # never_taken
def never_taken(x: Tensor, take: bool) -> Tensor:
    return x.tanh() if take else x


@broken.case(inputs=one)  # too_small
def too_small(x: Tensor) -> Tensor:
    return x * 1e-9


@broken.case(inputs=lambda: [-torch.rand(4) - 1])  # all_nan
def all_nan(x: Tensor) -> Tensor:
    return x.log()


@broken.case(inputs=one)  # undeclared_randomness
def undeclared_randomness(x: Tensor) -> Tensor:
    return torch.rand_like(x)


@broken.case(check=Distribution(mean=0.6, std=0.2887))  # wrong_mean
def wrong_mean() -> Tensor:
    return torch.rand(4096)


@broken.case(inputs=one, expected_failure=ExpectedFailure("it does not"))  # passes_after_all
def passes_after_all(x: Tensor) -> Tensor:
    return x.exp()


@broken.case(inputs=one, raises="boom")  # does_not_raise
def does_not_raise(x: Tensor) -> Tensor:
    return x.exp()


@broken.case(inputs=lambda: [torch.eye(2)])  # needs_lapack
def needs_lapack(x: Tensor) -> Tensor:
    return torch.linalg.inv(x)


@broken.case(inputs=lambda: [torch.randn(64)])  # too_new
def too_new(x: Tensor) -> Tensor:
    return torch.stft(x, 16, center=False, return_complex=True, align_to_window=True)


crashing = Asset("crashing")


@crashing.case(inputs=one)  # crash
def crash() -> nn.Module:
    os.kill(os.getpid(), signal.SIGSEGV)
    return nn.Identity()


hanging = Asset("hanging")


@hanging.case(inputs=one)  # hang
def hang() -> nn.Module:
    time.sleep(600)
    return nn.Identity()


empty = Asset("empty")
