"""Calls for which a lite build keeps the schema and leaves out the code. The file loads, then they fail."""

import functools
import re
from collections.abc import Iterator, Mapping

from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import HOLDERS, Flow, TracedValue
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.rules.features import missing_library
from assetgen.compatibility.tensor_facts import ANY_AXES, TensorFacts
from assetgen.ptl.bytecode import Method
from assetgen.ptl.inert import untagged

# These mark their result as conjugated, and compute nothing.
_LAZY_IF_COMPLEX = re.compile(r"aten::(_?conj|mH|adjoint|matrix_H)$")
_LAZY_IF_REAL = re.compile(r"aten::fft_ifft$")
_ALWAYS_LAZY = re.compile(r"aten::(fft_ihfft|_neg_view)$")
_LAZY_IF_ONE_AXIS = ("aten::fft_ihfft2", "aten::fft_ihfftn")
# These make such a tensor and use it, within one call.
_ALWAYS_FAILS = re.compile(r"aten::fft_hfft[2n]?$")
_FAILS_IF_COMPLEX = re.compile(r"aten::(linalg_vecdot|cov|corrcoef)$")
_REMEDY = (
    "Conjugate with `torch.conj_physical`. Write `hfft` and `ihfft` with it and `irfft` or `rfft`, "
    "and give `ifft` a complex input."
)


def check_kernelless(context: CheckContext) -> Iterator[Finding]:
    def lacking(call: TracedValue) -> str | None:
        has_no_kernel = call.schema and not call.schema.has_kernel
        return call.operator if has_no_kernel and not missing_library(context, call) else None

    for method, operator, calls in context.calls_by(lacking):
        message = (
            f"{context.profile.name} knows {operator}, but has no kernel for it: "
            "the file loads, then the call fails."
        )
        remedy = "Do that step before export, or write it with other operators."
        yield context.failure_when_run(Code.NO_KERNEL, message, remedy, method, calls)


def check_conjugation(context: CheckContext) -> Iterator[Finding]:
    if context.profile.has("conjugation"):
        return
    for method, flow in context.flows:
        if not any(_may_conjugate(call.operator) for call in flow.calls):
            continue
        for maker, uses in _uses_of_lazy_tensors(context, method, flow).items():
            message = (
                f"{maker.operator} conjugates a complex tensor lazily, and {context.profile.name} has no "
                "operator that takes such a tensor: the file loads, then the call fails."
            )
            yield context.failure_when_run(Code.MISSING_FEATURE, message, _REMEDY, method, uses)


@functools.lru_cache(maxsize=4096)
def _may_conjugate(operator: str) -> bool:
    kinds = (_LAZY_IF_COMPLEX, _LAZY_IF_REAL, _ALWAYS_LAZY, _ALWAYS_FAILS, _FAILS_IF_COMPLEX)
    return operator in _LAZY_IF_ONE_AXIS or any(kind.match(operator.partition(".")[0]) for kind in kinds)


def _uses_of_lazy_tensors(
    context: CheckContext, method: Method, flow: Flow
) -> dict[TracedValue, list[TracedValue]]:
    """For each call that makes one, the calls that then fail."""
    known = context.subject.tensors_of(method, flow)
    makers: dict[TracedValue, TracedValue] = {}  # of a lazy tensor, or of one in a container
    uses: dict[TracedValue, list[TracedValue]] = {}
    for value in flow.values:
        name = value.operator.partition(".")[0]
        is_complex = known[value.inputs[0]].is_complex if value.inputs else None
        given = [makers[part] for part in value.inputs if part in makers]
        if given and value.kind in HOLDERS and (value.kind != "MERGE" or len(given) == len(value.inputs)):
            makers[value] = given[0]
        elif given and value.schema and not value.schema.is_builtin:
            uses.setdefault(given[0], []).append(value)
        elif _ALWAYS_FAILS.match(name) or (is_complex and _FAILS_IF_COMPLEX.match(name)):
            uses[value] = [value]
        elif (
            _ALWAYS_LAZY.match(name)
            or _is_one_axis_ihfft(value, known)
            or (is_complex is not None and (_LAZY_IF_COMPLEX if is_complex else _LAZY_IF_REAL).match(name))
        ):
            makers[value] = value
    if flow.result in makers and method.name in context.subject.cases:  # its checking code uses the result
        uses.setdefault(makers[flow.result], []).append(makers[flow.result])
    return uses


def _is_one_axis_ihfft(call: TracedValue, known: Mapping[TracedValue, TensorFacts]) -> bool:
    """Over several axes, `ihfftn` conjugates for real."""
    if call.operator not in _LAZY_IF_ONE_AXIS or not call.inputs:
        return False
    for given in (call.argument("dim"), call.argument("s")):
        if given and not given.is_none:
            axes = given.inputs if given.kind == "LIST_CONSTRUCT" else untagged(given.detail)
            return isinstance(axes, list | tuple) and len(axes) == 1
    shape = known[call.inputs[0]].shape
    return len(shape) == 1 and ANY_AXES not in shape


def check_freed_outputs(context: CheckContext) -> Iterator[Finding]:
    """The runtime drops such a call's arguments, and only then reads its results through them."""
    if not context.profile.faults("outputs"):
        return
    for method, flow in context.flows:
        for call in flow.calls:
            if _writes_to_temporaries(call, flow):
                yield context.finding(
                    Code.KNOWN_FAULT,
                    f"{call.operator} writes into several tensors that nothing else keeps, and "
                    f"{context.profile.name} reads them after freeing them, which can crash.",
                    "Call it without `out=`.",
                    method,
                    call.position,
                    Severity.WARNING,
                )


def _writes_to_temporaries(call: TracedValue, flow: Flow) -> bool:
    """Whether the call has several `out=` tensors, of which one was computed and is never used again."""
    if call.schema is None or len(call.schema.outputs) < 2:
        return False
    used_later = {part for value in flow.values if value.position > call.position for part in value.inputs}
    outputs = (call.argument(name) for name in call.schema.outputs)
    return any(output and output.operator and output not in used_later for output in outputs)
