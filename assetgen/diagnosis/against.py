"""Compares the layers of a model with those of another form or revision of it, on this machine."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from assetgen.asset.expected import Rule
from assetgen.asset.resemblance import DECIBELS
from assetgen.diagnosis.deviation import (
    Deviation,
    are_equal,
    deviation,
    error_sizes,
    first_to_blame,
    judged,
    result_mismatch,
)
from assetgen.diagnosis.matching import LayerGroup, blocks_of, match_blocks
from assetgen.diagnosis.results import FUSED, NOT_COMPARED, LayerResult, LayerStudy, WeightChange
from assetgen.diagnosis.subject import TracedCase, trace_request
from assetgen.ptl.tensors import Array
from assetgen.tracing.records import Trace

QUANTIZED_DECIBELS = 20.0  # eight bits give 30 to 45 in a layer that is calibrated well


class ModelPair:
    """`other` is the reference."""

    def __init__(self, own: TracedCase, other: TracedCase, rule: Rule | None) -> None:
        self.own, self.other = own, other
        self._blocks, self._other_blocks = blocks_of(own.trace), blocks_of(other.trace)
        self._pairs = match_blocks(self._blocks, self._other_blocks)
        self._is_quantized = any(map(_is_quantized, (own.trace, other.trace)))
        self.rule = rule or ({DECIBELS: QUANTIZED_DECIBELS} if self._is_quantized else None)
        self._is_rule_given = rule is not None
        # With each block going on from the reference's values, its error is its own.
        guided = {block.last.index: match.last.index for block, match in self._pairs.items()}
        request = replace(trace_request(own.plan, keeps_values=True), guided=guided, guide=other.trace.number)
        self.guided = replace(own, trace=own.tracer.trace(request))

    def study(self) -> LayerStudy:
        layers = self.own.layers
        for block in self._blocks:
            match, first = self._pairs.get(block), block.first.index
            for layer in block.layers[1:]:
                layers[layer.index] = replace(
                    layers[layer.index], verdict=FUSED, message=f"It is compared as a part of layer {first}."
                )
            if match and all(layer.is_repeatable for layer in (*block.layers, *match.layers)):
                accumulated, alone = (
                    self._deviation(each.trace, block, match) for each in (self.own, self.guided)
                )
                layers[first] = judged(replace(layers[first], matched=match.first.index), accumulated, alone)
            else:
                reason = (
                    "Its values differ from run to run." if match else "It matches no layer of the other."
                )
                layers[first] = replace(layers[first], verdict=NOT_COMPARED, message=reason)

        fault = result_mismatch(self.other.trace, self.own.trace.value, self.rule)
        first_wrong = first_to_blame(layers, is_result_wrong=bool(fault))
        matches = set(self._pairs.values())
        left = (block for block in self._other_blocks if block not in matches and not block.only_passes_on)
        return LayerStudy(
            "host",
            self.own.trace.runtime,
            tuple(layers),
            reference=self.other.plan.file.name,
            first_wrong=first_wrong,
            problem=_problem(fault, layers) if fault and not first_wrong else None,
            unmatched=tuple(LayerResult.of(block.first) for block in left),
            weights=tuple(change for pair in self._pairs.items() for change in self._weight_changes(*pair)),
            notes=(*self.own.trace.warnings, *self.other.trace.warnings, *self._notes()),
        )

    def block_at(self, index: int) -> tuple[LayerGroup, LayerGroup]:
        """The block that begins with this layer, and the reference's."""
        return next(pair for pair in self._pairs.items() if pair[0].first.index == index)

    def _deviation(self, trace: Trace, block: LayerGroup, match: LayerGroup) -> Deviation | None:
        index, tracer = block.last.index, self.own.tracer
        # Other values may have sent the guided run down another branch.
        if index >= len(trace.layers) or trace.layers[index].position != block.last.position:
            return None
        wanted, found = tracer.values(self.other.trace, match.last.index), tracer.values(trace, index)
        return deviation(wanted, found, block.last.results, self.rule) if found else None

    def _weight_changes(self, block: LayerGroup, match: LayerGroup) -> Iterator[WeightChange]:
        if _has_batch_norm(block) != _has_batch_norm(match):
            return
        theirs = list(self._weights(self.other, match))
        for (index, name, found), (_, _, wanted) in zip(self._weights(self.own, block), theirs, strict=False):
            if found.shape != wanted.shape:
                yield WeightChange(index, name, None, found.size, None, None)
            elif not are_equal(found, wanted):
                snr, max_error = error_sizes([wanted], [found])
                yield WeightChange(
                    index, name, int(np.count_nonzero(found != wanted)), found.size, max_error, snr
                )

    def _weights(self, case: TracedCase, block: LayerGroup) -> Iterator[tuple[int, str, Array]]:
        for layer in block.layers:
            for name, array in case.tracer.weights(case.trace, layer.index).items():
                yield layer.index, f"{layer.module}.{name}" if layer.module else name, array

    def _notes(self) -> Iterator[str]:
        if self._is_quantized and not self._is_rule_given:
            yield f"A model is quantized, so the limit is {QUANTIZED_DECIBELS:g} dB; --check sets another."
        if folded := sum(
            _has_batch_norm(one) != _has_batch_norm(other) for one, other in self._pairs.items()
        ):
            yield f"Batch norms are folded into {folded:,} of the layers, whose weights were not compared."


def _problem(fault: str, layers: list[LayerResult]) -> str:
    suspects = [layer for layer in layers if layer.verdict == NOT_COMPARED]
    where = f" The first layer that was not compared is {suspects[0]}." if suspects else ""
    return f"No matched layer is wrong, but the results differ: {fault}.{where}"


def _has_batch_norm(block: LayerGroup) -> bool:
    return any("batch_norm" in layer.operator for layer in block.layers)


def _is_quantized(trace: Trace) -> bool:
    return any("quantize" in layer.operator for layer in trace.layers)
