"""Makes an asset from the calls that a model really made, and proves it like any other."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import torch

from assetgen.asset.description import AssetDescription, CaseDescription
from assetgen.asset.expected import Expected
from assetgen.asset.file import AssetFile, seal
from assetgen.asset.outputs import as_outputs, rule_for, why_not_comparable
from assetgen.build.messages import Built, Content, ExtractRequest, LeftOut
from assetgen.build.worker.bare import allowed_conversions, as_received
from assetgen.build.worker.choosing_calls import distinct_calls, within_size
from assetgen.build.worker.proof import TORCH_VERSION, Prover
from assetgen.build.worker.reference import QUANTIZATION_STEPS_ALLOWED
from assetgen.build.worker.steps import Refusal
from assetgen.documents.text import first_line
from assetgen.errors import InputError
from assetgen.ptl import short_methods as code
from assetgen.ptl.model import Model
from assetgen.ptl.short_methods import Fragment, ShortMethods
from assetgen.ptl.writer import Writer
from assetgen.tracing.records import TracedLayer, TraceRequest
from assetgen.tracing.worker.holder import Holder
from assetgen.tracing.worker.plain import converted, converting
from assetgen.tracing.worker.recorder import KeptTensor, RecordedCall
from assetgen.tracing.worker.replay import call_alone, stored_key
from assetgen.tracing.worker.service import TracedModel, trace_model

_RESULT_TYPE = "List[Tensor]"


def serve(connection: Connection) -> None:
    torch.set_grad_enabled(False)
    connection.send(_extract(connection.recv()))


def _extract(request: ExtractRequest) -> Built:
    traces: list[TracedModel] = []
    trace = trace_model(TraceRequest(request.load, request.method, keeps_values=True), traces, request.folder)
    if trace.error:
        raise InputError(f"{request.origin} raised, so there is nothing to extract: {trace.error}")
    [(model, calls)], layers = traces, trace.layers
    if beyond := [index for index in request.layers if not 0 <= index < len(layers)]:
        raise InputError(
            f"{request.origin} has no layer {beyond[0]}; `assetgen layers` lists its {len(layers):,}."
        )
    writer = _AssetWriter(request, model, calls, layers)
    left_out, usable = [], []
    for index in sorted(set(request.layers)) or distinct_calls(calls):
        if obstacle := writer.obstacle_of(index):
            left_out.append(_left_out(layers[index], obstacle))
        else:
            usable.append(index)
    chosen, too_large = within_size(calls, usable, request.most_bytes)
    left_out += [
        _left_out(layers[index], "it would exceed the size", f"It takes {size / 1e6:.2f} MB.")
        for index, size in too_large.items()
    ]
    weaknesses, refused = _prove(writer.write(chosen), chosen) if chosen else ({}, {})
    left_out += [_left_out(layers[index], "it does not pass alone", why) for index, why in refused.items()]
    left_out += _never_recorded(model, layers) if not request.layers else ()
    if not weaknesses:
        return Built(request.name, left_out=tuple(left_out))
    warnings = [
        f"{request.name}::{_name_of(layers[index])}: {target} does not count as checked: {reason}."
        for index, found in weaknesses.items()
        for target, reason in found.items()
    ]
    data = writer.write(list(weaknesses), lambda index: tuple(weaknesses[index])).model.data
    return Built(
        request.name, Content.of(data), len(weaknesses), warnings=tuple(warnings), left_out=tuple(left_out)
    )


def _prove(asset: AssetFile, indices: Sequence[int]) -> tuple[dict[int, dict[str, str]], dict[int, str]]:
    """The weaknesses of each case that passes, and why each of the others does not."""
    prover, weaknesses, refused = Prover(asset, b""), {}, {}
    for index, case in zip(indices, asset.description.cases, strict=True):
        try:
            prover.prove(case)
            weaknesses[index] = prover.weaknesses(case)
        except Exception as error:  # torch raises several unrelated types
            refused[index] = first_line(str(error))
    return weaknesses, refused


def _name_of(layer: TracedLayer) -> str:
    name = layer.operator.partition("::")[2].partition(".")[0]
    return f"{re.sub('[^A-Za-z0-9]+', '_', name).strip('_')}_{layer.index}"


def _left_out(layer: TracedLayer, reason: str, detail: str = "") -> LeftOut:
    return LeftOut(_name_of(layer), reason, detail, (layer.operator,))


def _never_recorded(model: Model, layers: Sequence[TracedLayer]) -> Iterator[LeftOut]:
    named = {str(entry) for method in model.methods for entry in method.operator_table}
    for operator in sorted(named - {layer.operator for layer in layers}):
        yield LeftOut(operator, "it returns no tensor, or these inputs never reach it", "", (operator,))


class _AssetWriter:
    def __init__(
        self,
        request: ExtractRequest,
        model: Model,
        calls: Sequence[RecordedCall],
        layers: Sequence[TracedLayer],
    ) -> None:
        self._request, self._model, self._calls, self._layers = request, model, calls, layers
        self._can_call = model.operators.__contains__

    def obstacle_of(self, index: int) -> str | None:
        call = self._calls[index]
        if call.is_on_vulkan or any(operand.now.is_on_vulkan for operand in call.operands):
            return "it runs on Vulkan, which this machine's torch cannot prove"
        if not call.is_repeatable:
            return "its values are random or unset"
        try:
            values = as_received([self._handed_over(kept.load()) for kept in call.results])
        except Refusal as refusal:
            return f"the model lacks an operator: {refusal}".rstrip(".")
        return why_not_comparable(values)

    def write(
        self, indices: Sequence[int], unchecked: Callable[[int], tuple[str, ...]] = lambda index: ()
    ) -> AssetFile:
        holder = Holder()
        cases = {index: self._describe(index, unchecked(index)) for index in indices}
        bodies = {index: call_alone(holder, index, self._calls[index]) for index in indices}
        methods: list[tuple[str, Sequence[Fragment], Fragment]] = []
        for index, case in cases.items():
            statements, results = bodies[index]
            tensors = [self._tensor(holder, kept) for kept in self._calls[index].results]
            handed = [
                converting(result, allowed_conversions(tensor, self._can_call))
                for result, tensor in zip(results, tensors, strict=True)
            ]
            methods += [
                (case.method, statements, code.list_of("Tensor", handed)),
                (case.outputs_method, (), code.method_call(case.method)),
            ]
            holder.store_as(case.inputs_attribute, holder.values_read_by(statements) or None)
            holder.store_as(case.expected_attribute, self._expected(index, tensors))
        empty = holder.export(like=self._model)
        maker, writer = ShortMethods(empty), Writer(empty)
        writer.drop_debug_records()
        writer.revise_methods((), [maker.make(*method, _RESULT_TYPE) for method in methods])
        request = self._request
        needs = ("xnnpack",) * any(case.targets[0].startswith("prepacked::") for case in cases.values())
        description = AssetDescription(
            request.name,
            request.platforms,
            needs,
            request.load.engine,
            TORCH_VERSION,
            tuple(cases.values()),
            checks_itself=False,
        )
        asset = AssetFile.of(Model(seal(writer, description)))
        assert asset is not None
        return asset

    def _describe(self, index: int, unchecked: tuple[str, ...]) -> CaseDescription:
        layer, name = self._layers[index], _name_of(self._layers[index])
        source = f"layer {index} of {self._request.origin}" + (f" ({layer.module})" if layer.module else "")
        case = CaseDescription(name, f"case_{name}", (layer.operator,), source)
        return replace(case, changes_inputs=self._calls[index].site.writes, unchecked=unchecked)

    def _handed_over(self, tensor: torch.Tensor) -> torch.Tensor:
        return converted(tensor, allowed_conversions(tensor, self._can_call))

    def _tensor(self, holder: Holder, kept: KeptTensor) -> torch.Tensor:
        """What one case expects is often the next one's input, and is then stored once."""
        tensor: torch.Tensor = (
            holder.value_of(stored_key(kept)) if holder.has(stored_key(kept)) else kept.load()
        )
        return tensor

    def _expected(self, index: int, tensors: Sequence[torch.Tensor]) -> tuple[Any, ...]:
        handed = [self._handed_over(tensor) for tensor in tensors]
        outputs = as_outputs(as_received(handed))
        rules = [
            {"rtol": 0.0, "atol": QUANTIZATION_STEPS_ALLOWED * summary.step}
            if summary.step
            else rule_for(array)
            for array, summary in zip(outputs.tensors, self._calls[index].summaries, strict=True)
        ]
        expected = Expected(outputs.facts, outputs.tensors, rules)
        stored = [
            torch.from_numpy(np.array(array)) if tensor.is_complex() else tensor
            for tensor, array in zip(handed, expected.tensors, strict=True)
        ]
        return list(expected.facts), stored, rules
