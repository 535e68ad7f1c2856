"""Makers of input tensors. They draw from torch's generator, which the build seeds for each case."""

import math

import torch
from torch import Tensor


def distinct(*shape: int) -> Tensor:
    """Shuffled values of both signs, a quarter apart and exact in binary.

    No two have the same magnitude and none is a multiple of 1/8, so no CPU meets a tie or a rounding edge.
    """
    count = math.prod(shape)
    return ((torch.randperm(count) - count // 2) / 4 + 1 / 16).reshape(shape)


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def divisors(*shape: int) -> Tensor:
    """Integers of both signs, never zero."""
    return torch.randint(2, 7, shape) * torch.where(mask(*shape), 1, -1)


def mask(*shape: int) -> Tensor:
    """Booleans, half of them true."""
    return distinct(*shape) > 0


def complex_normal(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.complex64)


def non_finite() -> Tensor:
    """NaN and both infinities, among ordinary values."""
    return torch.tensor([[1.5, math.nan, -2.25, math.inf], [-math.inf, 0.0, math.nan, 3.0]])
