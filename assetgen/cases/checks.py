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


@dataclass(frozen=True)
class TopK:
    """For classifiers: along the last axis, the same `k` positions hold the largest values."""

    k: int = 1

    def __post_init__(self) -> None:
        if self.k < 1:
            raise ValueError("A top-k check needs k >= 1")


@dataclass(frozen=True)
class Cosine:
    """For embeddings: each tensor's cosine similarity to the expected one is at least this."""

    at_least: float

    def __post_init__(self) -> None:
        if not 0 < self.at_least < 1:
            raise ValueError("A cosine check needs a limit between 0 and 1")


@dataclass(frozen=True)
class SignalToNoise:
    """For a quantized model against its float twin: the error is so many decibels below the signal."""

    decibels: float

    def __post_init__(self) -> None:
        if not 0 < self.decibels < math.inf:
            raise ValueError("A signal-to-noise check needs a finite limit above 0 dB, or zeros would pass")


Check = Tolerance | Distribution | ShapeOnly | TopK | Cosine | SignalToNoise


def rule_of(check: Tolerance | TopK | Cosine | SignalToNoise) -> dict[str, float]:
    """How a file stores the check."""
    match check:
        case TopK(k):
            return {"top_k": float(k)}
        case Cosine(at_least):
            return {"cosine": float(at_least)}
        case SignalToNoise(decibels):
            return {"decibels": float(decibels)}
    return {"rtol": float(check.rtol), "atol": float(check.atol)}
