"""Results that Android's Java API cannot receive, where the file shows it. They throw after the model ran."""

import re
from collections.abc import Iterator

from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import HOLDERS, TracedValue
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.ptl.bytecode import Method

_CROSSING_DTYPES = ("uint8", "int8", "int32", "int64", "float32", "float64")
_STRANDED_TYPE = re.compile(
    r"\b(?:Device|complex|Stream|Generator)\b|Dict\[(?!str\b|int\b)\w+|__torch__\.torch\.classes"
)
_MAKERS = {
    "bool": re.compile(r"aten::(eq|ne|[gl][te]|logical_\w+|is(nan|inf|finite|close|in)|any|all|signbit)\b"),
    "complex": re.compile(r"aten::(fft_(r|i)?fft[2n]?|complex|polar|view_as_complex)\b"),
    "quantized": re.compile(r"aten::quantize_per_|quantized::(add|mul|cat|conv\dd|linear)(_relu)?\b"),
    "sparse": re.compile(r"aten::(to_sparse|sparse_\w+_tensor)"),
}
_KEEPS_DTYPE = re.compile(
    r"aten::(clone|contiguous|cpu|detach|expand|flatten|permute|reshape|select|slice|(un)?squeeze|t|transpose|view)\b"
)


def check_outputs(context: CheckContext) -> Iterator[Finding]:
    if context.profile.platform != "android":
        return
    for method, flow in context.flows:
        if not _is_called_from_java(context, method):
            continue
        faults: list[tuple[str, int | None]] = [
            (f"a {kind} tensor", call.position) for kind, call in _stranded_tensors(flow.result)
        ]
        for result in method.signature.returns if method.signature else ():
            if _STRANDED_TYPE.search(result.type):
                faults.append((result.type, None))
        for what, position in faults:
            yield context.finding(
                Code.JAVA_OUTPUT,
                f"It returns {what}, which Java cannot receive.",
                f"Return only dense tensors of {', '.join(_CROSSING_DTYPES)}; numbers; strings; "
                "and tuples, lists and dicts (keyed by str or int) of those.",
                method,
                position,
                Severity.WARNING,
            )


def _is_called_from_java(context: CheckContext, method: Method) -> bool:
    is_inner = (
        context.subject.cases and method.name != "forward"
    )  # an asset converts its cases' results itself
    is_helper = method.name.startswith("_") or "bundled_inputs" in method.name
    return context.subject.is_entry_point(method) and not is_inner and not is_helper


def _stranded_tensors(result: TracedValue | None) -> Iterator[tuple[str, TracedValue]]:
    pending, seen = [result] if result else [], set()
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        if value.kind in HOLDERS:
            pending.extend(value.inputs)
        elif _KEEPS_DTYPE.match(value.operator) and value.operator != "aten::view.dtype":
            pending.extend(value.inputs[:1])
        elif (kind := _kind_of_tensor(value)) and kind not in _CROSSING_DTYPES:
            yield kind, value


def _kind_of_tensor(call: TracedValue) -> str | None:
    if call.schema is None or call.schema.results != ("Tensor",):
        return None
    for kind, maker in _MAKERS.items():
        if maker.match(call.operator):
            return kind
    return call.requested_dtype
