"""Operators that have no kernel for the Vulkan or Metal tensor they get. None falls back to the CPU."""

from collections.abc import Iterator, Mapping
from typing import Any

from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import Flow, TracedValue
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.layers import is_convolution
from assetgen.compatibility.profile import FEATURES, KnownFault
from assetgen.compatibility.rules.features import target_device
from assetgen.compatibility.tensor_facts import listed_integers
from assetgen.ptl.bytecode import Method
from assetgen.ptl.contents import requires_gradient

_GPUS = ("vulkan", "metal")
_GATHERING = ("MERGE", "LIST_CONSTRUCT", "TUPLE_CONSTRUCT", "NAMED_TUPLE_CONSTRUCT")
_PASSING_ON = ("LIST_UNPACK", "TUPLE_INDEX", "TUPLE_SLICE", "UNCHECKED_CAST")


def check_kernels(context: CheckContext) -> Iterator[Finding]:
    for gpu in _GPUS:
        if context.profile.sections[f"{gpu}_kernels"]:
            for method, flow in context.flows:
                yield from _check_method(context, gpu, method, flow)


def check_unpacked_layers(context: CheckContext) -> Iterator[Finding]:
    """Vulkan packs such a layer at each call, with code that does not take all that the CPU's does."""
    for method, flow in context.flows:
        for call in vulkan_calls(context, method, flow):
            if problem := _why_it_cannot_be_packed(call, context.subject.stored_values(method, flow)):
                message = f"{call.operator} is given a Vulkan tensor, and {problem}."
                remedy = (
                    "Leave the transfers out of the model, and let `assetgen optimize --for vulkan` pack it."
                )
                yield context.failure_when_run(Code.NO_GPU_KERNEL, message, remedy, method, [call])


def _why_it_cannot_be_packed(call: TracedValue, stored: Mapping[TracedValue, Any]) -> str | None:
    bias = call.argument("bias")
    if is_convolution(call) and (bias is None or stored.get(bias, "unknown") is None):
        return "Vulkan cannot run an unpacked convolution that has no bias"
    if call.operator == "aten::linear" and bias and requires_gradient(stored.get(bias)):
        return "Vulkan cannot run an unpacked linear layer whose bias requires a gradient"
    return None


def check_vulkan_windows(context: CheckContext) -> Iterator[Finding]:
    for fault in map(KnownFault.parse, context.profile.faults("vulkan-windows")):
        for method, flow in context.flows:
            for call in filter(_is_dilated_and_padded, vulkan_calls(context, method, flow)):
                yield context.finding(
                    Code.KNOWN_FAULT,
                    f"{call.operator} {'is inferred' if fault.is_inferred else 'has been seen'} to give "
                    f"wrong values on {context.profile.name}'s Vulkan when it is both dilated and padded.",
                    "Keep the layer on the CPU, as `assetgen optimize --for vulkan` does.",
                    method,
                    call.position,
                    Severity.WARNING,
                )


def _is_dilated_and_padded(call: TracedValue) -> bool:
    def exceeds(name: str, least: int) -> bool:
        given = call.argument(name)
        return any((size or 0) > least for size in (listed_integers(given) if given else None) or ())

    has_windows = call.operator == "aten::max_pool2d" or is_convolution(call)
    return has_windows and exceeds("dilation", 1) and exceeds("padding", 0)


def vulkan_calls(context: CheckContext, method: Method, flow: Flow) -> list[TracedValue]:
    if not context.profile.has("vulkan"):
        return []
    return list(_calls_on("vulkan", flow, inputs_are_there=_takes_gpu_inputs(context, method, "vulkan")))


def _check_method(context: CheckContext, gpu: str, method: Method, flow: Flow) -> Iterator[Finding]:
    kernels = context.profile.sections[f"{gpu}_kernels"]
    without_kernel: dict[str, list[TracedValue]] = {}
    for call in _calls_on(gpu, flow, inputs_are_there=_takes_gpu_inputs(context, method, gpu)):
        all_overloads = call.operator.partition(".")[0] + ".*"
        if call.operator not in kernels and all_overloads not in kernels:
            without_kernel.setdefault(_family(call), []).append(call)
        elif limit := _broken_limit(call, kernels.get(call.operator, "")):
            yield _explain_limit(context, gpu, method, call, limit)
    for calls in without_kernel.values():
        yield _explain(context, gpu, method, calls)


def _broken_limit(call: TracedValue, limits: str) -> str | None:
    """A profile can follow a kernel's name with the only values that it takes, as in `dim=0`."""
    for limit in limits.split():
        name, _, allowed = limit.partition("=")
        if (given := call.argument(name)) and given.kind == "LOADC" and str(given.detail) != allowed:
            return limit
    return None


def _family(call: TracedValue) -> str:
    """Scripted activations branch between two forms of one operator, so neither is a way around the other."""
    return call.operator.partition(".")[0].removesuffix("_")


def _takes_gpu_inputs(context: CheckContext, method: Method, gpu: str) -> bool:
    """A model from `optimize_for_mobile` expects its caller to move the inputs, unless it says otherwise."""
    attributes = context.model.root.state
    return (
        method.name == "forward"
        and isinstance(attributes, dict)
        and attributes.get(f"optimized_for_{gpu}") is True
        and attributes.get("requires_backend_transfers") is not False
    )


def _calls_on(gpu: str, flow: Flow, *, inputs_are_there: bool) -> Iterator[TracedValue]:
    """The calls that compute on the GPU. A value whose device is in doubt is taken to be on the CPU."""
    there: set[TracedValue] = set()
    for value in flow.values:
        if value.kind == "ARGUMENT":
            is_there = inputs_are_there and value.detail == "Tensor"
        elif value.kind in _GATHERING:
            parts = [part for part in value.inputs if part.kind != "UN_INITIALIZED"]
            is_there = bool(parts) and there.issuperset(parts)
        elif value.schema is None:
            is_there = value.kind in _PASSING_ON and not there.isdisjoint(value.inputs[:1])
        elif device := target_device(value):
            is_there = device.partition(":")[0] == gpu
        elif value.operator.startswith(f"{gpu}_"):
            is_there = "Tensor" in (value.schema.results or ())
        elif there.isdisjoint(value.inputs) or value.operator.startswith(("aten::to.", "metal::")):
            is_there = False
        else:
            results = value.schema.results
            is_there = results is None or any("Tensor" in result or result == "t" for result in results)
            if is_there and not value.schema.is_builtin:
                yield value
        if is_there:
            there.add(value)


def _explain(context: CheckContext, gpu: str, method: Method, calls: list[TracedValue]) -> Finding:
    calls = sorted(calls, key=lambda call: len(call.operator))  # the plain form first
    call, name = calls[0], FEATURES[gpu]
    remedy = f"Call `.cpu()` on its inputs first, or write the step with operators that {name} has."
    if call.schema and call.schema.is_composite:
        message = (
            f"{call.operator} is given a {name} tensor, and calls operators that may have no {name} kernel."
        )
        return context.finding(Code.NO_GPU_KERNEL, message, remedy, method, call.position, Severity.WARNING)
    message = f"{call.operator} has no {name} kernel in {context.profile.name}, and is given a {name} tensor."
    return context.failure_when_run(Code.NO_GPU_KERNEL, message, remedy, method, calls)


def _explain_limit(context: CheckContext, gpu: str, method: Method, call: TracedValue, limit: str) -> Finding:
    message = f"The {FEATURES[gpu]} kernel of {call.operator} in {context.profile.name} takes only {limit}."
    remedy = "Call `.cpu()` on its inputs first, or use a newer runtime."
    return context.failure_when_run(Code.NO_GPU_KERNEL, message, remedy, method, [call])
