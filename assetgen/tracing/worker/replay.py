"""Writes a model whose methods repeat traced layers one at a time, so that any runner can look between them.

A trace has no loops or branches left, and each call keeps the operator entry of the original bytecode.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

from assetgen.ptl import short_methods as code
from assetgen.ptl.model import Model
from assetgen.ptl.short_methods import Fragment, ShortMethods
from assetgen.ptl.writer import Writer
from assetgen.tracing.records import ReplayKind
from assetgen.tracing.worker.holder import Holder
from assetgen.tracing.worker.plain import converting
from assetgen.tracing.worker.recorder import KeptTensor, RecordedCall, TracedOperand
from assetgen.tracing.worker.twin import PACKED_NAMESPACE, STAND_IN_DEVICE, TWIN_NAMESPACE

_NOTHING = code.literal(None)


class _Body(NamedTuple):
    statements: Sequence[Fragment] = ()
    result: Fragment = _NOTHING
    result_type: str = "NoneType"


def write_replay(
    model: Model, calls: Sequence[RecordedCall], layers: Sequence[int], kind: ReplayKind
) -> bytes:
    holder = Holder()
    bodies = dict(_Replay(holder, {index: calls[index] for index in layers}, kind).bodies())
    empty = holder.export(like=model)
    methods, writer = ShortMethods(empty), Writer(empty)
    writer.drop_debug_records()
    writer.revise_methods((), [methods.make(name, *body) for name, body in bodies.items()])
    return writer.to_bytes()


def call_alone(holder: Holder, index: int, call: RecordedCall) -> tuple[list[Fragment], list[Fragment]]:
    """The statements that run a layer on its traced inputs, and the tensors that it returns."""
    return _Replay(holder, {index: call}, ReplayKind.ALONE).call(index)


def stored_key(kept: KeptTensor) -> Hashable:
    """Under which a holder has the one copy of a tensor that no call changes."""
    return "stored", kept


class _Replay:
    def __init__(self, holder: Holder, calls: dict[int, RecordedCall], kind: ReplayKind) -> None:
        self._holder, self._calls, self._kind = holder, calls, kind

    def bodies(self) -> Iterator[tuple[str, _Body]]:
        if self._kind is ReplayKind.ALONE:
            for index, call in self._calls.items():
                statements, results = self.call(index)
                yield f"layer_{index}", _returning(statements, results, call)
        elif self._kind is ReplayKind.AS_ONE:
            steps = [statement for index in self._calls for statement in self._step(index)]
            last = self._calls[max(self._calls)]
            yield "forward", _returning(steps, list(map(self._slot, last.results)), last)
        else:
            yield from self._steps()

    def _steps(self) -> Iterator[tuple[str, _Body]]:
        last_uses = {kept: index for index, call in self._calls.items() for kept in call.results}
        for index, call in self._calls.items():
            last_uses.update((each.first, index) for each in call.operands if each.first in last_uses)
        done_after: dict[int, list[KeptTensor]] = {}
        for kept, index in last_uses.items():
            done_after.setdefault(index, []).append(kept)

        for index, call in self._calls.items():
            empty = code.attribute(self._holder.name_of("empty"))
            freeing = (
                code.set_attribute(self._holder.name_of(kept), empty)
                for kept in done_after.get(index - 1, ())
            )
            step, results = [*freeing, *self._step(index)], list(map(self._slot, call.results))
            if self._kind is ReplayKind.IN_A_ROW:
                yield f"step_{index}", _Body(step)
                yield f"read_{index}", _returning((), results, call)
                continue
            # Vulkan works in the background, and only fetching a result waits for it.
            waiting = [code.assignment("fetched", _to_cpu(result)) for result in results[: call.is_on_vulkan]]
            yield f"step_{index}", _Body([*step, *waiting])
            yield f"idle_{index}", _Body(waiting)

    def _slot(self, kept: KeptTensor) -> Fragment:
        return code.attribute(self._holder.name_of(kept))

    def _step(self, index: int) -> list[Fragment]:
        statements, results = self.call(index)
        names = map(self._holder.name_of, self._calls[index].results)
        return [*statements, *map(code.set_attribute, names, results)]

    def call(self, index: int) -> tuple[list[Fragment], list[Fragment]]:
        """The statements that run a layer, and the tensors that it returns."""
        call = self._calls[index]
        site, arguments = call.site, []
        for place, (parameter, value) in enumerate(zip(site.parameters, call.arguments, strict=False)):
            argument = self._argument(value, parameter.type, (index, place), call)
            arguments.append(code.keyword(parameter.name, argument) if parameter.kwarg_only else argument)
        operator = site.operator._replace(name=site.operator.name.replace(TWIN_NAMESPACE, PACKED_NAMESPACE))
        names = [f"result{index}_{number}" for number in range(len(call.tensor_counts))]
        statements = [code.assignments(names, code.call_of(operator, *arguments))]
        tensors: list[Fragment] = []
        for name, result, count in zip(names, site.schema.returns, call.tensor_counts, strict=True):
            if count and result.type.kind() == "ListType":
                items = [f"{name}_{number}" for number in range(count)]
                statements.append(code.list_unpacking(items, code.local(name)))
                tensors += map(code.local, items)
            elif count:
                tensors.append(code.known_as("Tensor", code.local(name)))  # it may be declared optional
        return statements, tensors

    def _argument(self, value: Any, declared: Any, key: tuple[int, ...], call: RecordedCall) -> Fragment:
        if isinstance(value, TracedOperand):
            return self._operand(value, key, call)
        if isinstance(value, list) and "Tensor" in str(declared):
            items = [self._argument(item, None, (*key, place), call) for place, item in enumerate(value)]
            return code.list_of("Optional[Tensor]" if "Optional[Tensor" in str(declared) else "Tensor", items)
        if value is None or isinstance(value, str) or (isinstance(value, int) and abs(value) < 1 << 62):
            return code.literal(value)
        return code.attribute(self._holder.store(key, value, declared))

    def _operand(self, operand: TracedOperand, key: tuple[int, ...], call: RecordedCall) -> Fragment:
        if self._kind is not ReplayKind.ALONE and operand.layer in self._calls:
            if self._kind is ReplayKind.AS_ONE and operand.first not in self._calls[operand.layer].results:
                return self._slot(self._calls[operand.layer].results[0])  # a guided trace replaced it
            return self._slot(operand.first)
        is_in_a_row = self._kind in (ReplayKind.IN_A_ROW, ReplayKind.TIMED)
        kept = operand.first if is_in_a_row else operand.now
        stored = key if call.site.writes and not is_in_a_row else stored_key(kept)  # its own copy to change
        if not self._holder.has(stored):
            self._holder.store(stored, kept.load())
        tensor = code.attribute(self._holder.name_of(stored))
        if not kept.is_on_vulkan:
            return tensor
        if not self._holder.has("vulkan"):
            self._holder.store("vulkan", torch.device(STAND_IN_DEVICE))
        device, no = code.attribute(self._holder.name_of("vulkan")), code.literal(False)
        return code.operator_call("to", "prim_Device", tensor, device, _NOTHING, no, no)


def _returning(statements: Sequence[Fragment], results: Sequence[Fragment], call: RecordedCall) -> _Body:
    plain = [
        converting(_to_cpu(result) if kept.is_on_vulkan else result, kept.conversions)
        for result, kept in zip(results, call.results, strict=False)
    ]
    return _Body(statements, code.list_of("Tensor", plain), "List[Tensor]")


def _to_cpu(tensor: Fragment) -> Fragment:
    return code.operator_call("cpu", "", tensor)
