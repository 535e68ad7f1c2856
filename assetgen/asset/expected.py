"""A case's outputs, and the host's judgement of them. It uses NumPy, never the runtime under test.

The asset applies the same rules itself; see `assetgen.build.worker.checking_code`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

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
    worst_error: float | None = None  # the largest finite absolute error among values with a tolerance


@dataclass(frozen=True)
class Expected(Outputs):
    rules: Sequence[Rule]

    def compare(self, actual: Outputs) -> OutputComparison:
        for wanted, found in zip_longest(self.facts, actual.facts, fillvalue="nothing more"):
            if wanted != found:
                return OutputComparison(f"expected {wanted}, got {found}")
        wanted_shapes, found_shapes = ([list(t.shape) for t in side.tensors] for side in (self, actual))
        if wanted_shapes != found_shapes:
            return OutputComparison(f"expected tensors of shapes {wanted_shapes}, got {found_shapes}")

        mismatches, errors = [], []
        for index, (rule, *pair) in enumerate(zip(self.rules, self.tensors, actual.tensors, strict=True)):
            mismatch = None
            if rule.keys() == TOLERANCE_KEYS:
                mismatch, error = _compare_values(rule, *pair)
                errors.append(error)
            elif rule.keys() in RESEMBLANCE_KINDS:
                mismatch = resemblance.find_mismatch(*next(iter(rule.items())), *pair)
                errors.append(_compare_values(_CLOSE, *pair)[1])
            elif rule:
                mismatch = _compare_distribution(rule, pair[1])
            if mismatch:
                mismatches.append(f"tensor {index}: {mismatch}")
        return OutputComparison(mismatches[0] if mismatches else None, max(errors, default=None))

    def compare_stored(self, other: "Expected", least_tolerance: float = 0) -> str | None:
        """How another build's expectation differs. Neither holds the values of a random tensor."""
        rules = [
            {key: max(rule[key], least_tolerance) for key in rule if rule.keys() == TOLERANCE_KEYS}
            for rule in (_CLOSE if each.keys() in RESEMBLANCE_KINDS else each for each in self.rules)
        ]
        return Expected(self.facts, self.tensors, rules).compare(other).mismatch

    def why_it_cannot_fail(self) -> str | None:
        for rule, wanted in zip(self.rules, self.tensors, strict=True):
            if rule.keys() in RESEMBLANCE_KINDS and (
                problem := resemblance.why_unfit(*next(iter(rule.items())), wanted)
            ):
                return problem
            if (
                rule.keys() == TOLERANCE_KEYS
                and wanted.any()
                and not misses(rule, wanted, np.zeros_like(wanted))[0].any()
            ):
                largest = np.abs(wanted).max()
                return (
                    f"no expected value exceeds {largest:.2g}, so zeros would pass with atol={rule['atol']:g}"
                )
        return None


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
    worst_error = float(np.max(errors, where=np.isfinite(errors), initial=0.0))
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
