"""How the tensors that a case returns are compared. Dtypes and shapes always are."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    """Each value is within `atol + rtol * |expected|`. Integers and booleans are always exact."""

    rtol: float = 0.0
    atol: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.rtol < 1 and 0 <= self.atol < math.inf):
            raise ValueError("A tolerance needs 0 <= rtol < 1 and a finite atol >= 0, or it cannot fail")


@dataclass(frozen=True, kw_only=True)
class Distribution:
    """For random operators: the values lie in `[low, high]`, with this mean and standard deviation."""

    mean: float
    std: float
    low: float = -math.inf
    high: float = math.inf

    def __post_init__(self) -> None:
        if not (0 < self.std < math.inf and self.low < self.mean < self.high):
            raise ValueError("A distribution needs a finite std > 0, and a mean between low and high")


@dataclass(frozen=True)
class ShapeOnly:
    """For uninitialised memory, whose values mean nothing."""


Check = Tolerance | Distribution | ShapeOnly
