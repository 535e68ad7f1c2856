"""Random numbers. Generators differ between runtimes, so samples are checked by range and moments."""

import math

import torch
from torch import Tensor

from assetgen.cases import Asset, Distribution

asset = Asset("sampling_ops")

SHAPE = (32, 64)


def _uniform(low: float, high: float) -> Distribution:
    return Distribution(mean=(low + high) / 2, std=(high - low) / math.sqrt(12), low=low, high=high)


def _integers(low: int, stop: int) -> Distribution:
    std = math.sqrt(((stop - low) ** 2 - 1) / 12)
    return Distribution(mean=(low + stop - 1) / 2, std=std, low=low, high=stop - 1)


def _coin(chance: float) -> Distribution:
    return Distribution(mean=chance, std=math.sqrt(chance * (1 - chance)), low=0, high=1)


def _shape() -> list[list[int]]:
    return [list(SHAPE)]


def _filled(value: float) -> list[Tensor]:
    return [torch.full(SHAPE, value)]


asset.table({"aten::rand": lambda shape: torch.rand(shape)}, inputs=_shape, check=_uniform(0, 1))
asset.table(
    {"aten::rand_like": lambda x: torch.rand_like(x)}, inputs=lambda: _filled(9.0), check=_uniform(0, 1)
)
asset.table(
    {"aten::uniform_": lambda x: x.uniform_(-2.0, 4.0)}, inputs=lambda: _filled(9.0), check=_uniform(-2, 4)
)

asset.table(
    {"aten::randn": lambda shape: torch.randn(shape)}, inputs=_shape, check=Distribution(mean=0, std=1)
)
asset.table(
    {"aten::randn_like": lambda x: torch.randn_like(x)},
    inputs=lambda: _filled(9.0),
    check=Distribution(mean=0, std=1),
)
asset.table(
    {
        "aten::normal_": lambda x: x.normal_(3.0, 1.5),
        "aten::normal.Tensor_float": lambda x: torch.normal(x, 1.5),
        "aten::normal.float_Tensor": lambda x: torch.normal(3.0, x / 2),
        "aten::normal.Tensor_Tensor": lambda x: torch.normal(x, x / 2),
        "aten::normal.float_float": lambda x: torch.normal(3.0, 1.5, x.size()),
    },
    inputs=lambda: _filled(3.0),
    check=Distribution(mean=3, std=1.5),
)

asset.table(
    {
        "aten::randint": lambda x: torch.randint(10, x.size()),
        "aten::randint_like": lambda x: torch.randint_like(x, 10),
        "aten::random_.to": lambda x: x.random_(10),
    },
    inputs=lambda: [torch.full(SHAPE, -1)],
    check=_integers(0, 10),
)
asset.table(
    {
        "aten::randint.low": lambda x: torch.randint(-3, 8, x.size()),
        "aten::random_.from": lambda x: x.random_(-3, 8),
    },
    inputs=lambda: [torch.full(SHAPE, 99)],
    check=_integers(-3, 8),
)

asset.table(
    {
        "aten::bernoulli": lambda x: torch.bernoulli(x),
        "aten::bernoulli_.float": lambda x: x.bernoulli_(0.25),
        # Uninitialised memory could still hold an earlier sample, which would pass if the kernel did nothing.
        "aten::bernoulli_.Tensor": lambda x: torch.zeros_like(x).bernoulli_(x),
    },
    inputs=lambda: _filled(0.25),
    check=_coin(0.25),
)

asset.table(
    {"aten::poisson": lambda rate: torch.poisson(rate)},
    inputs=lambda: _filled(4.0),
    check=Distribution(mean=4, std=2, low=0),
)
asset.table(
    {"aten::binomial": lambda count: torch.binomial(count, torch.full_like(count, 0.25))},
    inputs=lambda: _filled(12.0),
    check=Distribution(mean=3, std=1.5, low=0, high=12),
)
asset.table(
    {"aten::exponential_": lambda x: x.exponential_(2.0)},
    inputs=lambda: _filled(-1.0),
    check=Distribution(mean=0.5, std=0.5, low=0),
)
asset.table(
    {"aten::geometric_": lambda x: x.geometric_(0.5)},
    inputs=lambda: _filled(-1.0),
    check=Distribution(mean=2, std=math.sqrt(2), low=1),
)


# Heavy tails have no usable moments, so these two samples are first mapped to tame distributions.
@asset.case("aten::log_normal_", inputs=_shape, check=Distribution(mean=1, std=0.5))
def log_normal_(shape: list[int]) -> Tensor:
    return torch.zeros(shape).log_normal_(1.0, 0.5).log()


@asset.case("aten::cauchy_", inputs=_shape, check=Distribution(mean=0, std=math.pi / math.sqrt(12)))
def cauchy_(shape: list[int]) -> Tensor:
    return torch.atan((torch.zeros(shape).cauchy_(1.0, 2.0) - 1) / 2)


@asset.case(
    "aten::multinomial",
    inputs=lambda: [torch.tensor([1.0, 0.0, 3.0, 4.0]), 2048],
    check=Distribution(mean=2.25, std=math.sqrt(0.9375), low=0, high=3),
)
def multinomial(weights: Tensor, count: int) -> Tensor:
    return torch.multinomial(weights, count, replacement=True)


@asset.case("aten::multinomial", inputs=lambda: [torch.tensor([1.0, 0.0, 3.0, 0.0, 4.0])])
def multinomial_without_replacement(weights: Tensor) -> Tensor:
    return torch.multinomial(weights, 3).sort()[0]


@asset.case("aten::randperm", inputs=lambda: [50])
def randperm(count: int) -> tuple[Tensor, bool]:
    shuffled = torch.randperm(count)
    ordered = shuffled.sort()[0]
    return ordered, torch.equal(shuffled, ordered)
