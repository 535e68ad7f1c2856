"""Chooses which of a model's recorded calls become cases."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from assetgen.tracing.worker.recorder import KeptTensor, RecordedCall, TracedOperand
from assetgen.tracing.worker.service import packed_size

_BYTES_AROUND_A_CASE = 2000  # its methods, description and entries in the archive


def distinct_calls(calls: Sequence[RecordedCall]) -> list[int]:
    """The first call of each operator with each combination of dtypes, shapes and other arguments."""
    summaries = {
        kept: (summary.dtype, summary.shape)
        for call in calls
        for kept, summary in zip(call.results, call.summaries, strict=True)
    }
    loaded = functools.cache(lambda kept: kind_of(kept.load()))

    def kind_of(value: Any) -> Hashable:
        if isinstance(value, TracedOperand):
            found: Hashable = summaries.get(value.now) or loaded(value.now)
            return found
        if isinstance(value, Tensor):
            return str(value.dtype).removeprefix("torch."), tuple(value.shape)
        if isinstance(value, vars(torch._C)["ScriptObject"]):  # packed weights, with their strides and bounds
            has_state = value._has_method("__getstate__")
            return kind_of(value._get_method("__getstate__")()) if has_state else id(value)
        return tuple(map(kind_of, value)) if isinstance(value, list | tuple) else repr(value)

    first: dict[Hashable, int] = {}
    for index, call in enumerate(calls):
        first.setdefault((str(call.site.operator), kind_of(call.arguments)), index)
    return list(first.values())


def within_size(
    calls: Sequence[RecordedCall], indices: Sequence[int], most_bytes: int | None
) -> tuple[list[int], dict[int, int]]:
    """Those that fit, and the bytes of each of the others.

    Each operator gets its smallest call before any gets a second, and then the smallest go first.
    """
    packed = {index: packed_size(calls[index]) for index in indices}
    stored: set[KeptTensor] = set()

    def cost(index: int) -> int:
        call = calls[index]
        own = sum(operand.now.size for operand in call.operands) if call.site.writes else 0
        shared = sum(kept.size for kept in _shareable(call) - stored)
        return _BYTES_AROUND_A_CASE + packed[index] + own + shared

    sizes = {index: cost(index) for index in indices}
    by_size = sorted(indices, key=sizes.__getitem__)
    smallest = {str(calls[index].site.operator): index for index in reversed(by_size)}.values()
    chosen, total = [], 0
    for index in dict.fromkeys([*sorted(smallest, key=sizes.__getitem__), *by_size]):
        if most_bytes is None or total + cost(index) <= most_bytes:
            total += cost(index)
            stored.update(_shareable(calls[index]))
            chosen.append(index)
    return sorted(chosen), {index: sizes[index] for index in sorted(set(indices) - set(chosen))}


def _shareable(call: RecordedCall) -> set[KeptTensor]:
    """A call that changes its operands has copies of its own."""
    return {*call.results, *(operand.now for operand in call.operands if not call.site.writes)}
