"""One case of one model, traced on this machine, and what that alone shows."""

from dataclasses import dataclass, replace
from pathlib import Path

from assetgen.diagnosis.results import LayerResult, LayerStudy
from assetgen.runs.plan import Plan, PlannedCall
from assetgen.tracing.records import Trace, TracedLayer, TraceRequest
from assetgen.tracing.tracer import Tracer


@dataclass(frozen=True)
class TracedCase:
    plan: Plan  # with this case alone
    trace: Trace
    tracer: Tracer
    scratch: Path

    @property
    def planned(self) -> PlannedCall:
        return self.plan.planned_calls[0]

    @property
    def layers(self) -> list[LayerResult]:
        return [LayerResult.of(layer) for layer in self.trace.layers]

    @property
    def is_twin(self) -> bool:
        return any(layer.is_on_vulkan for layer in self.trace.layers)

    @property
    def reference(self) -> str:
        return f"{'its CPU twin on ' if self.is_twin else ''}host ({self.trace.runtime})"


def trace_request(plan: Plan, *, keeps_values: bool) -> TraceRequest:
    return TraceRequest(plan.load, plan.planned_calls[0].own_method, keeps_values)


def study_alone(case: TracedCase) -> LayerStudy:
    """With nothing to compare with, a layer is wrong if it raises, or if NaNs begin there."""
    trace, layers = case.trace, case.layers
    notes = list(trace.warnings)
    if case.is_twin:
        notes.append("These values are those of the model's CPU twin; name a --device to see Vulkan's own.")
    study = LayerStudy("host", trace.runtime, tuple(layers), notes=tuple(notes))
    if trace.error and layers and not trace.layers[-1].results:
        return _blaming(study, layers[-1], f"it raised: {trace.error}")
    if trace.error:
        return replace(study, problem=f"The model raised after the last of these layers: {trace.error}")
    if origin := _origin_of_nans(trace):
        counts = sum(each.nans for each in origin.results), sum(each.infinities for each in origin.results)
        return _blaming(study, layers[origin.index], "it has {:,} NaNs and {:,} infinities".format(*counts))
    if first := next(filter(_is_not_finite, trace.layers), None):
        note = f"The first infinity is in {layers[first.index]}. None of them becomes a NaN, or is returned."
        return replace(study, notes=(*notes, note))
    return study


def _blaming(study: LayerStudy, layer: LayerResult, message: str) -> LayerStudy:
    blamed = replace(layer, message=message)
    layers = tuple(blamed if each is layer else each for each in study.layers)
    return replace(study, layers=layers, first_wrong=blamed)


def _origin_of_nans(trace: Trace) -> TracedLayer | None:
    """Masks are infinite on purpose, so an infinity counts only if it leads to a NaN or into the result."""
    with_nans = (each for each in trace.layers if _is_not_finite(each) and any(r.nans for r in each.results))
    returned = (trace.layers[index] for index in trace.returned)
    layer = next(with_nans, None) or next(filter(_is_not_finite, returned), None)
    while layer and (causes := [trace.layers[i] for i in layer.parents if _is_not_finite(trace.layers[i])]):
        layer = min(causes, key=lambda cause: cause.index)
    return layer


def _is_not_finite(layer: TracedLayer) -> bool:
    return layer.is_repeatable and any(result.nans or result.infinities for result in layer.results)
