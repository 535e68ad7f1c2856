"""How far a layer's results are from the reference's, and whether that is too far."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from assetgen.asset.expected import TOLERANCE_KEYS, Expected, Outputs, Rule
from assetgen.asset.outputs import as_outputs
from assetgen.diagnosis.results import DRIFTED, NOT_COMPARED, SAME, WRONG, LayerResult
from assetgen.ptl.tensors import Array
from assetgen.tracing.records import TensorSummary, Trace

_RELATIVE_TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2}
_RELATIVE_TOLERANCE = 1e-4
# A sum's rounding error follows the size of its terms, and the median of a layer's values is often near 0.
_TYPICAL_QUANTILE = 0.9
_SAMPLED_VALUES = 100_000
_LEAST_MASK = 1e4  # masked logits are at least this large, and are no measure of the other values


class Deviation(NamedTuple):
    mismatch: str | None = None
    snr: float | None = None
    max_error: float | None = None


def deviation(
    wanted: Sequence[Array], found: Sequence[Array], summaries: Sequence[TensorSummary], rule: Rule | None
) -> Deviation:
    """`summaries` describe the tensors that the arrays were made from."""
    if [each.shape for each in wanted] != [each.shape for each in found]:
        shapes = [[list(each.shape) for each in arrays] for arrays in (found, wanted)]
        return Deviation("its results have the shapes {}, expected {}".format(*shapes))
    if all(map(are_equal, wanted, found)):
        return Deviation(max_error=0.0)
    rules = [_rule_for(array, summary, rule) for array, summary in zip(wanted, summaries, strict=True)]
    mismatch = Expected((), wanted, rules).compare(Outputs((), found)).mismatch
    return Deviation(mismatch and mismatch.partition(": ")[2], *error_sizes(wanted, found))


def are_equal(one: Array, other: Array) -> bool:
    return bool(np.array_equal(one, other, equal_nan=True))


def error_sizes(wanted: Sequence[Array], found: Sequence[Array]) -> tuple[float | None, float | None]:
    """The signal-to-noise ratio and the largest error. Infinities and NaNs count only where they differ."""
    signal = noise = largest = 0.0
    for one, other in zip(wanted, found, strict=True):
        is_finite = np.isfinite(one)
        if not are_equal(one[~is_finite], other[~is_finite]):
            return None, None
        reference = one[is_finite].astype(np.float64)
        with np.errstate(all="ignore"):
            errors = np.abs(other[is_finite] - reference)
            signal, noise = signal + float(reference @ reference), noise + float(errors @ errors)
        largest = float(np.max(errors, initial=largest))
    if not math.isfinite(largest):
        return None, None
    has_a_ratio = 0 < signal < math.inf and 0 < noise < math.inf
    return 10 * (math.log10(signal) - math.log10(noise)) if has_a_ratio else None, largest


def _rule_for(wanted: Array, summary: TensorSummary, given: Rule | None) -> Rule:
    if wanted.dtype.kind != "f":
        return {"rtol": 0.0, "atol": 0.0}
    # A ratio says nothing of zeros or of masked values, which are held to the usual tolerance.
    if given and (given.keys() == TOLERANCE_KEYS or (wanted.any() and np.isfinite(wanted).all())):
        return given
    sample = wanted.ravel()[:: max(wanted.size // _SAMPLED_VALUES, 1) | 1]
    sizes = np.abs(sample[np.isfinite(sample) & (sample != 0)])
    if (sizes < _LEAST_MASK / 100).any():
        sizes = sizes[sizes < _LEAST_MASK]
    typical = float(np.quantile(sizes, _TYPICAL_QUANTILE)) if sizes.size else 0.0
    relative = _RELATIVE_TOLERANCES.get(summary.dtype, _RELATIVE_TOLERANCE)
    return {
        "rtol": relative,
        "atol": relative * typical + 1.01 * summary.step,
    }  # kernels may round either way


def repro_rule(
    wanted: Sequence[Array], summaries: Sequence[TensorSummary], given: Rule | None
) -> Rule | None:
    """One rule for all of a layer's results, as a stored case has: that of its first with fractions."""
    pairs = zip(wanted, summaries, strict=True)
    return next(
        (_rule_for(array, summary, given) for array, summary in pairs if array.dtype.kind == "f"), None
    )


def result_mismatch(reference: Trace, value: Any, rule: Rule | None) -> str | None:
    """How what a model returned differs from the reference's result, by the measure of its layers."""
    wanted, found = (as_outputs(each).tensors for each in (reference.value, value))
    returned = [result for index in reference.returned for result in reference.layers[index].results]
    coarsest = min((each.dtype for each in returned if each.dtype in _RELATIVE_TOLERANCES), default="")
    step = max((each.step for layer in reference.layers[-3:] for each in layer.results), default=0.0)
    return deviation(wanted, found, [TensorSummary(coarsest, (), 0, step=step)] * len(wanted), rule).mismatch


def judged(layer: LayerResult, accumulated: Deviation | None, alone: Deviation | None) -> LayerResult:
    """A layer is wrong only if it is so alone. None stands for a run that did not reach it."""
    if accumulated:
        layer = replace(layer, snr=accumulated.snr, max_error=accumulated.max_error)
    if alone is None:
        return replace(layer, verdict=NOT_COMPARED, message="It could not be run alone.")
    layer = replace(layer, alone_snr=alone.snr, alone_max_error=alone.max_error)
    if alone.mismatch:
        return replace(layer, verdict=WRONG, message=alone.mismatch)
    if accumulated and accumulated.mismatch:
        return replace(layer, verdict=DRIFTED, message=accumulated.mismatch)
    return replace(layer, verdict=SAME)


def first_to_blame(layers: Sequence[LayerResult], *, is_result_wrong: bool) -> LayerResult | None:
    """Drift is no fault in itself, but where it spoils the result, the place where it begins is named."""
    verdicts = (WRONG, DRIFTED) if is_result_wrong else (WRONG,)
    return next((layer for verdict in verdicts for layer in layers if layer.verdict == verdict), None)
