"""Which of a method's tensors are surely complex, and which surely real. Any other may be either."""

import re
from collections.abc import Mapping
from typing import Any

from assetgen.compatibility.dataflow import Flow, TracedValue
from assetgen.ptl.contents import Stored, as_tensor

_MAKES_COMPLEX = re.compile(r"aten::(fft_(r|i|ih)?fft[2n]?|complex|polar|view_as_complex)$")
_MAKES_REAL = re.compile(r"aten::(abs|angle|real|imag|view_as_real|fft_(ir|h)fft[2n]?|relu|softmax)$")
# The result is complex if any operand is, and real if all are.
_PROMOTES = re.compile(
    r"aten::(add|sub|mul|div|neg|exp|log|sqrt|sin|cos|pow|sum|mean|cat|stack|matmul|mm|bmm|conj|clone|"
    r"contiguous|detach|expand|flatten|flip|permute|reshape|roll|select|slice|(un)?squeeze|t|transpose|"
    r"view|mH|adjoint|fft_i?fftshift)_?$"
)


def complexity(flow: Flow, stored: Mapping[TracedValue, Any]) -> dict[TracedValue, bool]:
    """True for complex and False for real. `stored` has the values that the file holds."""
    known: dict[TracedValue, bool] = {}
    for value in flow.values:
        answer = _of_stored(stored[value]) if value in stored else _of_computed(value, known)
        if answer is not None:
            known[value] = answer
    return known


def _of_stored(content: Any) -> bool | None:
    if tensor := as_tensor(Stored(content, "", "")):
        return tensor.dtype.startswith("complex")
    return False if content is None or isinstance(content, int | float | str) else None


def _of_computed(value: TracedValue, known: Mapping[TracedValue, bool]) -> bool | None:
    name, operands = value.operator.partition(".")[0], {known.get(part) for part in value.inputs}
    if value.kind == "MERGE":
        return operands.pop() if len(operands) == 1 else None
    if dtype := value.requested_dtype:
        return dtype.startswith("complex")
    if (dtype_argument := value.argument("dtype")) and not dtype_argument.is_none:
        return None
    if name == "aten::stft":
        wish = value.argument("return_complex")
        return wish.detail if wish and wish.kind == "LOADC" and isinstance(wish.detail, bool) else None
    if _MAKES_COMPLEX.match(name) or _MAKES_REAL.match(name):
        return bool(_MAKES_COMPLEX.match(name))
    if value.kind == "LIST_CONSTRUCT" or _PROMOTES.match(name):
        return True if True in operands else False if operands == {False} else None
    return None
