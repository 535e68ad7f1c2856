"""Results that Android's Java API cannot receive, or reads in another order, where the file shows it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import HOLDERS, TracedValue
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.interface import JAVA_ARRAYS
from assetgen.compatibility.layers import is_convolution
from assetgen.compatibility.tensor_facts import (
    QUANTIZED,
    TensorFacts,
    keeps_dtype,
    keeps_memory_order,
    listed_integers,
)
from assetgen.ptl.bytecode import Method
from assetgen.ptl.contents import is_channels_last
from assetgen.ptl.full import FullModel, items_in_brackets

_STRANDED_TYPE = re.compile(
    r"\b(?:Device|complex|Stream|Generator)\b|Dict\[(?!str\b|int\b)\w+|__torch__\.torch\.classes"
)
_COMPARISON = re.compile(r"torch\.(eq|ne|[gl][te]|logical_(and|not|or|xor)|is(close|finite|inf|nan))\(")
_CHANNELS_LAST = (2, 3)  # as c10::MemoryFormat numbers them, for two and three spatial axes
_MAKES_SPARSE = re.compile(r"aten::(to_sparse|sparse_\w+_tensor)")


def check_outputs(context: CheckContext) -> Iterator[Finding]:
    if context.profile.platform != "android":
        return
    for method, flow in context.flows:
        if not context.subject.is_called_by_an_app(method):
            continue
        faults: list[tuple[str, int | None]] = [
            (f"a {kind} tensor", call.position)
            for kind, call in _stranded_tensors(flow.result, context.subject.tensors_of(method, flow))
        ]
        if isinstance(context.model, FullModel) and _returns_a_comparison(context.model, method):
            faults.append(("a bool tensor", None))
        results = method.signature.returns if method.signature else ()
        faults += [(result.type, None) for result in results if _STRANDED_TYPE.search(result.type)]
        for what, position in faults:
            yield context.finding(
                Code.JAVA_OUTPUT,
                f"It returns {what}, which Java cannot receive.",
                f"Return only dense tensors of {', '.join(JAVA_ARRAYS)}; numbers; strings; "
                "and tuples, lists and dicts (keyed by str or int) of those.",
                method,
                position,
                Severity.WARNING,
            )


def check_memory_order(context: CheckContext) -> Iterator[Finding]:
    if context.profile.platform != "android":
        return
    for method, flow in context.flows:
        if not (flow.result and context.subject.is_called_by_an_app(method)):
            continue
        stored = context.subject.stored_values(method, flow)
        causes: dict[TracedValue, TracedValue] = {}  # of each value that is or holds such a tensor
        for value in flow.values:
            parts = value.inputs if value.kind in HOLDERS else ()
            if keeps_memory_order(value):
                parts = value.inputs[:1]
            if cause := next((causes[part] for part in parts if part in causes), None):
                causes[value] = cause
            elif _makes_channels_last(value, stored):
                causes[value] = value
        if cause := causes.get(flow.result):
            yield context.finding(
                Code.CHANNELS_LAST,
                f"It returns a tensor that {cause.operator} leaves in channels-last order. Java's "
                "`getDataAsFloatArray()` gives the values in that order, and not in that of `shape()`.",
                "Return `result.contiguous()`, or have the app follow `memoryFormat()`.",
                method,
                cause.position,
                Severity.WARNING,
            )


def _makes_channels_last(call: TracedValue, stored: Mapping[TracedValue, Any]) -> bool:
    if (order := call.argument("memory_format")) and order.kind == "LOADC":
        return order.detail in _CHANNELS_LAST
    if call.operator == "aten::permute" and (axes := call.argument("dims")):
        return listed_integers(axes) == [0, 3, 1, 2]
    if is_convolution(call) and len(call.inputs) > 1:
        return is_channels_last(stored.get(call.inputs[1]))
    return call.operator.startswith("quantized::conv2d") and "pack" not in call.operator


def _returns_a_comparison(model: FullModel, method: Method) -> bool:
    """With no bytecode to follow, only a tensor's last step shows its dtype."""
    part = model.code.methods_of(model.root.cls)[method.name]
    returned = part.value_of(part.text.rpartition("\n    return ")[2].strip())
    declared = method.signature.returns[0].type if method.signature else ""
    values, kinds = [returned], [declared]
    if declared.startswith("Tuple[") and returned.startswith("("):
        values, kinds = list(items_in_brackets(returned, 1)), list(items_in_brackets(declared, len("Tuple[")))
    return any(
        kind == "Tensor" and _COMPARISON.match(part.value_of(value))
        for value, kind in zip(values, kinds, strict=False)
    )


def _stranded_tensors(
    result: TracedValue | None, known: Mapping[TracedValue, TensorFacts]
) -> Iterator[tuple[str | None, TracedValue]]:
    pending, seen = [result] if result else [], set()
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        dtypes = known[value].dtypes
        if value.kind in HOLDERS:
            pending.extend(value.inputs)
        elif _MAKES_SPARSE.match(value.operator):
            yield "sparse", value
        elif dtypes == {"bool", "uint8"}:  # from `any` or `all`, which give uint8 only for a uint8 input
            yield "bool", value
        elif dtypes.isdisjoint(JAVA_ARRAYS):
            yield "quantized" if dtypes <= QUANTIZED else known[value].kind, value
        elif keeps_dtype(value):
            pending.extend(value.inputs[:1])
