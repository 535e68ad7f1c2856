"""A case's outputs, and the host's judgement of them. It uses NumPy, never the runtime under test.

The asset applies the same rules itself; see `assetgen.build.worker.checking_code`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from assetgen.asset import resemblance
from assetgen.ptl.tensors import Array
from assetgen.system.lazy_numpy import np

# How one tensor is compared. The keys choose the kind, and no keys means its values are not looked at.
Rule = Mapping[str, float]
TOLERANCE_KEYS = frozenset({"rtol", "atol"})
DISTRIBUTION_KEYS = frozenset({"low", "high", "mean", "mean_slack", "std", "std_slack"})
RESEMBLANCE_KINDS = tuple(frozenset({key}) for key in resemblance.KEYS)
RULE_KINDS: tuple[frozenset[str], ...] = (TOLERANCE_KEYS, DISTRIBUTION_KEYS, frozenset(), *RESEMBLANCE_KINDS)
_CLOSE = {"rtol": 1e-4, "atol": 1e-5}


@dataclass(frozen=True)
class Outputs:
    """A result taken apart.

    `facts` spell out what must match exactly: dtypes, shapes, lengths, ints, bools and strings.
    `tensors` hold the numbers, as float32, float64 or int64.
    """

    facts: Sequence[str]
    tensors: Sequence[Array]


@dataclass(frozen=True)
class OutputComparison:
    mismatch: str | None
    # The largest absolute error among values with a tolerance. None if one has no size, as that of a NaN.
    worst_error: float | None = None
    tensor: int | None = field(default=None, compare=False)  # the one whose values the mismatch is about


@dataclass(frozen=True)
class Expected(Outputs):
    rules: Sequence[Rule]

    def outputs_in(self, value: Any) -> Outputs | None:
        """The outputs in what a case's `outputs_` method returned. None if that is something else."""
        match value:
            case [list(facts), list(tensors)] if all(isinstance(tensor, np.ndarray) for tensor in tensors):
                return Outputs(facts, tensors)
        return None

    def compare(self, actual: Outputs) -> OutputComparison:
        for wanted, found in zip_longest(self.facts, actual.facts, fillvalue="nothing more"):
            if wanted != found:
                return OutputComparison(f"expected {wanted}, got {found}")
        wanted_shapes = [list(tensor.shape) for tensor in self.tensors]
        found_shapes = [list(tensor.shape) for tensor in actual.tensors]
        if wanted_shapes != found_shapes:
            return OutputComparison(f"expected tensors of shapes {wanted_shapes}, got {found_shapes}")

        mismatches, errors = {}, []
        rows = zip(self.rules, self.tensors, actual.tensors, strict=True)
        for index, (rule, wanted_tensor, found_tensor) in enumerate(rows):
            mismatch = None
            if rule.keys() == TOLERANCE_KEYS:
                mismatch, error = _compare_values(rule, wanted_tensor, found_tensor)
                errors.append(error)
            elif rule.keys() in RESEMBLANCE_KINDS:
                [(key, limit)] = rule.items()
                mismatch = resemblance.find_mismatch(key, limit, wanted_tensor, found_tensor)
                errors.append(_compare_values(_CLOSE, wanted_tensor, found_tensor)[1])
            elif rule:
                mismatch = _compare_distribution(rule, found_tensor)
            if mismatch:
                mismatches[index] = f"tensor {index}: {mismatch}"
        worst_error = max(errors) if errors and np.isfinite(errors).all() else None
        first, mismatch = next(iter(mismatches.items()), (None, None))
        return OutputComparison(mismatch, worst_error, first)

    def compare_stored(self, other: "Expected", least_tolerance: float = 0) -> str | None:
        """How another build's expectation differs. Neither holds the values of a random tensor."""
        rules = [_rule_between_builds(rule, least_tolerance) for rule in self.rules]
        return Expected(self.facts, self.tensors, rules).compare(other).mismatch

    def why_it_cannot_fail(self) -> str | None:
        for rule, wanted in zip(self.rules, self.tensors, strict=True):
            if rule.keys() in RESEMBLANCE_KINDS:
                [(key, limit)] = rule.items()
                if problem := resemblance.why_unfit(key, limit, wanted):
                    return problem
            elif rule.keys() == TOLERANCE_KEYS and wanted.any():
                wrong_as_zeros, _ = misses(rule, wanted, np.zeros_like(wanted))
                if not wrong_as_zeros.any():
                    largest, atol = np.abs(wanted).max(), rule["atol"]
                    return f"no expected value exceeds {largest:.2g}, so zeros would pass with atol={atol:g}"
        return None


def _rule_between_builds(rule: Rule, least_tolerance: float) -> Rule:
    """Stored values are compared one by one, even where a device only has to resemble them."""
    if rule.keys() in RESEMBLANCE_KINDS:
        rule = _CLOSE
    if rule.keys() != TOLERANCE_KEYS:
        return {}
    return {key: max(tolerance, least_tolerance) for key, tolerance in rule.items()}


def misses(rule: Rule, wanted: Array, found: Array) -> tuple[Array, Array]:
    """Which values are out of tolerance, and the absolute error of each."""
    with np.errstate(invalid="ignore", over="ignore"):
        if wanted.dtype.kind == "f":
            wrong = ~np.isclose(found, wanted, rule["rtol"], rule["atol"], equal_nan=True)
        else:
            wrong = found != wanted
        return wrong, np.abs(found.astype(np.float64) - wanted)


def _compare_values(rule: Rule, wanted: Array, found: Array) -> tuple[str | None, float]:
    if np.array_equal(wanted, found):
        return None, 0.0
    wrong, errors = misses(rule, wanted, found)
    worst_error = float(np.max(errors, where=wrong | np.isfinite(errors), initial=0.0))
    if not wrong.any():
        return None, worst_error
    worst = np.unravel_index(np.argmax(np.where(wrong, errors, -1.0)), wanted.shape)
    place = f" at {[int(axis) for axis in worst]}" if worst else ""
    return (
        f"{np.count_nonzero(wrong)} of {wanted.size} values differ; "
        f"the worst{place} is {found[worst]!s}, expected {wanted[worst]!s}"
    ), worst_error


def _compare_distribution(rule: Rule, found: Array) -> str | None:
    sample = found.astype(np.float64)
    low, high = sample.min(), sample.max()
    if not (np.isfinite(sample).all() and rule["low"] <= low and high <= rule["high"]):
        return f"values span [{low:.6g}, {high:.6g}], expected within [{rule['low']:g}, {rule['high']:g}]"
    for moment, value in (("mean", sample.mean()), ("std", sample.std())):
        slack = rule[f"{moment}_slack"]
        if abs(value - rule[moment]) > slack:
            return f"the {moment} is {value:.6g}, expected {rule[moment]:.6g} ± {slack:.2g}"
    return None
