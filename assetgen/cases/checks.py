"""Ways to compare the tensors that a case returns. Dtypes and shapes are always compared as well."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    """Passes if each value is within `atol + rtol * |expected|` of the expected value.

    Integers and booleans are always compared exactly.
    """

    rtol: float = 0.0
    atol: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.rtol < 1 and 0 <= self.atol < math.inf):
            raise ValueError("A tolerance needs 0 <= rtol < 1 and a finite atol >= 0, or it cannot fail")


@dataclass(frozen=True, kw_only=True)
class Distribution:
    """Passes if the values lie in `[low, high]` and have this mean and standard deviation.

    Use it for random operators. Each tensor that the case returns needs at least 1,000 values.
    """

    mean: float
    std: float
    low: float = -math.inf
    high: float = math.inf

    def __post_init__(self) -> None:
        if not (0 < self.std < math.inf and self.low < self.mean < self.high):
            raise ValueError("A distribution needs a finite std > 0, and a mean between low and high")


@dataclass(frozen=True)
class ShapeOnly:
    """Compares only dtypes and shapes. Use it for uninitialised memory, whose values mean nothing."""


@dataclass(frozen=True)
class TopK:
    """Passes if the same `k` positions along the last axis hold the largest values. For classifiers."""

    k: int = 1

    def __post_init__(self) -> None:
        if self.k < 1:
            raise ValueError("A top-k check needs k >= 1")


@dataclass(frozen=True)
class Cosine:
    """Passes if each tensor's cosine similarity to the expected tensor is `at_least` or more.

    Use it for embeddings.
    """

    at_least: float

    def __post_init__(self) -> None:
        if not 0 < self.at_least < 1:
            raise ValueError("A cosine check needs a limit between 0 and 1")


@dataclass(frozen=True)
class SignalToNoise:
    """Passes if the error is at least `decibels` below the signal, which is the expected tensor.

    Use it to compare a quantized model with its float original.
    """

    decibels: float

    def __post_init__(self) -> None:
        if not 0 < self.decibels < math.inf:
            raise ValueError("A signal-to-noise check needs a finite limit above 0 dB, or zeros would pass")


Check = Tolerance | Distribution | ShapeOnly | TopK | Cosine | SignalToNoise


def rule_of(check: Tolerance | TopK | Cosine | SignalToNoise) -> dict[str, float]:
    """Return the check in the form in which a file stores it."""
    match check:
        case TopK(k):
            return {"top_k": float(k)}
        case Cosine(at_least):
            return {"cosine": float(at_least)}
        case SignalToNoise(decibels):
            return {"decibels": float(decibels)}
    return {"rtol": float(check.rtol), "atol": float(check.atol)}
