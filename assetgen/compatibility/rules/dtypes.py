"""Calls that are given a tensor of a dtype, or a size, that they do not take."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import Flow, TracedValue
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.layers import is_float_layer, layer_of, needs_a_batch_axis
from assetgen.compatibility.profile import KnownFault
from assetgen.compatibility.rules.features import target_device
from assetgen.compatibility.rules.gpu import vulkan_calls
from assetgen.compatibility.tensor_facts import ANY, ANY_AXES, FLOAT32, QUANTIZED, TensorFacts, infer
from assetgen.ptl.bytecode import Method
from assetgen.ptl.model import BUNDLED_INPUTS

_TAKES_QUANTIZED = re.compile(r"quantized::(add|mul|conv\dd|conv_transpose\dd|linear)(_relu)?(\.|$)")
_PACKS_FOR_XNNPACK = re.compile(r"prepacked::\w+_prepack")
_EFFECTS = {
    "wrong": "give wrong values",
    "ties": "order equal values unlike desktop torch",
    "overflow": "give NaN for values above about 88",
    "masked-row": "give NaN for a fully masked row, where today's torch gives zeros,",
}
_EXPORT_FLOAT32 = "Export the model in float32, with `model.float()`; quantize it to make it smaller."


def check_layers(context: CheckContext) -> Iterator[Finding]:
    for method, flow in context.flows:
        known, stored = context.subject.tensors_of(method, flow), context.subject.stored_values(method, flow)
        for call in flow.calls:
            if call.inputs and (fault := _layer_fault(context, call, known[call.inputs[0]], stored)):
                code, problem, remedy = fault
                message = f"{_name(context, method, flow, call)} {problem}"
                yield context.failure_when_run(code, message, remedy, method, [call])


def _layer_fault(
    context: CheckContext, call: TracedValue, given: TensorFacts, stored: Mapping[TracedValue, Any]
) -> tuple[Code, str, str] | None:
    """The code, what is wrong with the layer, and the remedy. `given` describes the call's first argument."""
    if _PACKS_FOR_XNNPACK.match(call.operator) and given.dtypes.isdisjoint(FLOAT32):
        problem = f"has {given.kind} weights, for which XNNPACK has no kernel."
        return Code.WRONG_DTYPE, problem, _EXPORT_FLOAT32
    if not is_float_layer(call):
        return None
    if given.dtypes <= QUANTIZED:
        remedy = "Quantize the layer too, or put a `DeQuantStub` before it and a `QuantStub` after it."
        return Code.WRONG_DTYPE, "is a float layer, and is given a quantized tensor.", remedy
    layer = layer_of(call, stored)
    if layer is None:
        return None
    if layer.dtype in context.profile.faults("layers"):
        problem = f"has {layer.dtype} weights, for which {context.profile.name} has no kernel."
        return Code.WRONG_DTYPE, problem, _EXPORT_FLOAT32
    if layer.dtype not in given.dtypes and given.kind:
        problem = f"has {layer.dtype} weights, and is given a {given.kind} tensor."
        return Code.WRONG_DTYPE, problem, "Convert the tensor before the layer."
    if needs_a_batch_axis(call) and ANY_AXES not in given.shape and len(given.shape) != 4:
        problem = f"takes four axes, and is given {len(given.shape)}."
        return Code.WRONG_SHAPE, problem, "Add a batch axis with `unsqueeze(0)`."
    size = next(iter(given.shape[-1 - layer.spatial_axes :]), None)
    checks_its_input = call.operator.startswith("aten::")  # XNNPACK's layers do not
    if checks_its_input and layer.takes and isinstance(size, int) and size != layer.takes:
        problem = f"takes {layer.takes} channels or features, and is given {size}."
        return Code.WRONG_SHAPE, problem, "Make it take what the layer before it gives."
    return None


def check_quantized_inputs(context: CheckContext) -> Iterator[Finding]:
    """Java cannot make a quantized tensor, though C++ can."""
    for method, flow in context.flows:
        calls = [call for call in flow.calls if call.inputs and _TAKES_QUANTIZED.match(call.operator)]
        if not calls:
            continue
        known = from_app = context.subject.tensors_of(method, flow)
        has_own_inputs = context.subject.cases or context.model.method(BUNDLED_INPUTS)
        if context.subject.is_called_by_an_app(method) and not has_own_inputs:
            from_app = infer(flow, context.subject.stored_values(method, flow), ANY - QUANTIZED)
        for call in calls:
            operand = call.inputs[0]
            if from_app[operand].dtypes.isdisjoint(QUANTIZED) and not call.operator.endswith("2"):
                message = (
                    f"{_name(context, method, flow, call)} is quantized, and nothing quantizes its input."
                )
                remedy = "Put a `QuantStub` before it, then calibrate and convert the model again."
                if context.profile.platform == "android" or known[operand].dtypes.isdisjoint(QUANTIZED):
                    yield context.failure_when_run(Code.WRONG_DTYPE, message, remedy, method, [call])
                else:
                    message += " The call fails unless the app passes a quantized tensor."
                    yield context.finding(
                        Code.WRONG_DTYPE, message, remedy, method, call.position, Severity.WARNING
                    )


def check_vulkan_dtypes(context: CheckContext) -> Iterator[Finding]:
    if not context.profile.has("vulkan"):
        return
    for method, flow in context.flows:
        for call in flow.calls:
            if target_device(call) == "vulkan":
                moved = context.subject.tensors_of(method, flow)[call]
                if moved.dtypes <= {"int16", "int32", "int64", "float64"}:
                    message = f"It sends a tensor of {moved.kind} to Vulkan, which cannot hold one."
                    remedy = "Keep that tensor on the CPU, or convert it to float32 first."
                    yield context.failure_when_run(Code.WRONG_DTYPE, message, remedy, method, [call])


def check_known_faults(context: CheckContext) -> Iterator[Finding]:
    """Warnings, since other arguments than those of the samples can take another path through a kernel."""
    for method, flow in context.flows:
        on_vulkan = set(vulkan_calls(context, method, flow))
        for call in flow.calls:
            for fault in map(KnownFault.parse, context.profile.faults(call.operator)):
                value = call.argument(fault.argument) if fault.argument else next(iter(call.inputs), None)
                traits = _traits(value, context.subject.tensors_of(method, flow)) if value else set()
                if fault.trait in traits or (fault.trait == "on-Vulkan" and call in on_vulkan):
                    finding = context.finding(
                        Code.KNOWN_FAULT,
                        _describe_fault(call.operator, fault, context.profile.name),
                        "Try the model with `assetgen run`, or write the step another way.",
                        method,
                        call.position,
                        Severity.WARNING,
                    )
                    yield replace(finding, trait=fault.trait)


def _describe_fault(operator: str, fault: KnownFault, runtime: str) -> str:
    effect = _EFFECTS.get(fault.effect, "fail")
    subject = f"`{fault.argument}`" if fault.argument else "its input"
    condition = f"when {subject} is {fault.trait.replace('on-', 'on ')}, as it is here"
    if fault.is_inferred:
        return (
            f"{operator} is inferred to {effect} on {runtime} {condition}. "
            "That was seen on the full library, which has the same kernel."
        )
    return f"{operator} has been seen to {effect} on {runtime} {condition}."


def _traits(value: TracedValue, known: Mapping[TracedValue, TensorFacts]) -> set[str | None]:
    facts = known[value]
    traits = {facts.dtype, "empty" if 0 in facts.shape else None}
    if not (value.is_none or isinstance(value.detail, int | float)):
        traits.add("given")
    if value.kind == "LIST_CONSTRUCT":
        traits.update(known[item].dtype for item in value.inputs)
    if ANY_AXES not in facts.shape:
        traits.add(f"{len(facts.shape)}-dimensional")
        traits.add(f"{facts.dtype}-vector" if len(facts.shape) == 1 else None)
    if isinstance(value.detail, float) and not value.detail.is_integer():
        traits.add("fractional")
    return traits


def _name(context: CheckContext, method: Method, flow: Flow, call: TracedValue) -> str:
    weights = call.inputs[:1] if _PACKS_FOR_XNNPACK.match(call.operator) else call.inputs[1:2]
    path = context.subject.module_path(method, flow, weights[0]) if weights else None
    return f"The layer {path} ({call.operator})" if path else f"The layer {call.operator}"
