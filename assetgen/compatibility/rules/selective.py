"""The classes and dtypes that a traced selective build leaves out, because its models never used them."""

import re
from collections.abc import Iterator, Mapping

from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import TracedValue
from assetgen.compatibility.findings import Code, Finding
from assetgen.compatibility.tensor_facts import only_rearranges
from assetgen.ptl.contents import class_names

_TRACE_AGAIN = "Trace this model too, and build the runtime again."
_SELECTABLE_CLASS = re.compile(r"(mkldnn|quantized|rnn|sparse|xnnpack)\.")  # the others are always built
_KERNEL_SUFFIX = re.compile(r"(_(cpu|impl|kernel|out|stub|vml))+_?$")
_HAS_NO_KERNEL_BY_DTYPE = re.compile(r"aten::(contiguous|cpu|detach|\w*dropout|empty\w*|tensor|to)\b")


def check_classes(context: CheckContext) -> Iterator[Finding]:
    kept = context.profile.selected_classes
    if kept is None:
        return
    for name in class_names(context.model, context.subject.values):
        if _SELECTABLE_CLASS.match(name) and name.partition(".")[2] not in kept:
            message = f"The selective build leaves out the C++ class {name}, so the file will not load."
            yield context.finding(Code.UNSELECTED_CLASS, message, _TRACE_AGAIN)


def check_dtypes(context: CheckContext) -> Iterator[Finding]:
    kernels = context.profile.selected_dtypes
    for method, flow in context.flows if kernels else ():
        known = context.subject.tensors_of(method, flow)
        lacking: dict[tuple[str, str], list[TracedValue]] = {}
        for call in filter(_computes_by_dtype, flow.calls):
            dtype = known[call].dtype
            # A comparison computes in the dtype of its operands, and not in that of its result.
            if dtype and dtype != "bool" and not has_kernel_for(kernels, call.operator, dtype):
                lacking.setdefault((call.operator, dtype), []).append(call)
        for (operator, dtype), calls in lacking.items():
            message = f"The selective build has no {dtype} kernel for {operator}."
            yield context.failure_when_run(Code.UNSELECTED_DTYPE, message, _TRACE_AGAIN, method, calls)


def has_kernel_for(kernels: Mapping[str, frozenset[str]], operator: str, dtype: str) -> bool:
    """The list names kernels, not operators. Where none is named after the operator, any may serve it."""
    name = operator.partition("::")[2].partition(".")[0].removesuffix("_")
    own = [dtypes for kernel, dtypes in kernels.items() if _KERNEL_SUFFIX.sub("", kernel) == name]
    return any(dtype in dtypes for dtypes in own or kernels.values())


def _computes_by_dtype(call: TracedValue) -> bool:
    is_exempt = only_rearranges(call) or _HAS_NO_KERNEL_BY_DTYPE.match(call.operator)
    picks_a_place = call.operator.startswith(("aten::arg", "aten::nonzero"))
    return call.operator.startswith("aten::") and not (is_exempt or picks_a_place)
