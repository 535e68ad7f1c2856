"""Finds out whether a case's verdict depends on what its target computes, by making the target wrong.

The bytecode is made to call operators of ours around each use of the target. They count the uses, note what
went in and what came out, and hand on a spoiled result.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from assetgen.build.worker.identities import MAY_RETURN_ITS_INPUT, RETURNS_NO_VALUE, RETURNS_ZEROS
from assetgen.documents.text import first_line
from assetgen.ptl.bytecode import Instruction, Method, Operator, with_detours
from assetgen.ptl.stack_effects import stack_effect

# A wrong result can make a loop endless. A case is stopped once its uses of the target pass both limits.
_MANY_USES = 2_000
_TIMES_ITS_USUAL_USES = 10
_BEGIN = Operator("assetgen::begin_use", "", 0)
_NOTE, _SPOIL, _SPOIL_IN_PLACE = (
    Operator("assetgen::" + name, "", 1) for name in ("note_input", "spoil", "spoil_in_place")
)


@dataclass
class Sighting:
    """What our operators saw in one run of a case, over every use of the target."""

    spoils: bool = True
    most_uses: float = _MANY_USES
    uses: int = 0
    first_input: Any = None
    first_kind: object = None
    fault: Exception | None = None  # raised while spoiling, which must not be taken for the case's failure
    has_results: bool = False
    is_always_its_input: bool = True
    is_always_zeros: bool = True
    noise: torch.Generator = field(default_factory=lambda: torch.Generator().manual_seed(0))

    def weakness(self, target: str, case_failed: bool) -> str | None:
        """Why a wrong kernel would pass, if one would."""
        name = target.partition(".")[0]
        if name in RETURNS_NO_VALUE:  # uninitialised memory is all zeros now and then
            return None
        if self.fault:
            return f"its result cannot be made wrong to try the case ({first_line(str(self.fault))})"
        if not case_failed:
            return "the case still passes when its result is wrong"
        if self.has_results and self.is_always_its_input and name not in MAY_RETURN_ITS_INPUT:
            return "with these inputs it returns its first argument, so a kernel that did nothing would pass"
        if self.has_results and self.is_always_zeros and name not in RETURNS_ZEROS:
            return "with these inputs it returns only zeros, so a kernel that computed nothing would pass"
        return None


_sightings = [Sighting()]  # holds that of the present run, where our operators can reach it


def find_weakness(target: str, passes: Callable[[], bool]) -> str | None:
    """Why a wrong kernel would pass, if one would. `passes` runs the case's method `with_spoiled`."""

    def observe(seen: Sighting) -> tuple[Sighting, bool]:
        _sightings[0] = seen
        return seen, not passes()

    seen, has_failed = observe(Sighting())
    if seen.uses > seen.most_uses:  # stopping a loop that is merely long would pass for a failure
        usual, _ = observe(Sighting(spoils=False, most_uses=math.inf))
        most_uses = _TIMES_ITS_USUAL_USES * usual.uses
        if most_uses > seen.most_uses:
            seen, has_failed = observe(Sighting(most_uses=most_uses))
    return seen.weakness(target, has_failed)


def with_spoiled(method: Method, target: str) -> Method:
    table = (*method.operator_table, _BEGIN, _NOTE, _SPOIL, _SPOIL_IN_PLACE)
    detours, registers = {}, method.register_count
    for position in range(len(method.instructions)):
        if method.operator_at(position) == target:
            spoiled, needed = _spoiling(method, position, table)
            choice = [Instruction("OP", table.index(_BEGIN), 0), Instruction("JF", len(spoiled) + 2, 0)]
            detours[position] = [*choice, *spoiled, Instruction("JMP", 2, 0), method.instructions[position]]
            registers = max(registers, method.register_count + needed)
    return replace(with_detours(method, detours), operator_table=table, register_count=registers)


def _spoiling(method: Method, position: int, table: tuple[Operator, ...]) -> tuple[list[Instruction], int]:
    """The instructions, and how many registers they need."""
    step, first_free = method.instructions[position], method.register_count + 1
    taken, results, changes_container = _effect_of(method, step)
    if taken and (changes_container or not results):  # its effect is its result, so it is left out
        return [Instruction("DROP", 0, 0)] * (taken - len(results)), 0

    def call(operator: Operator) -> Instruction:
        return Instruction("OP", table.index(operator), 0)

    detour = []
    if taken:
        detour += [Instruction("STOREN", first_free, taken), Instruction("LOAD", first_free, 0), call(_NOTE)]
        detour += [Instruction("MOVE", first_free + i, 0) for i in range(taken)]
    detour += [step, Instruction("STOREN", first_free, len(results))] if results else [step]
    for i, is_in_place in enumerate(results):
        detour += [Instruction("MOVE", first_free + i, 0), call(_SPOIL_IN_PLACE if is_in_place else _SPOIL)]
    return detour, max(taken, len(results))


def _effect_of(method: Method, step: Instruction) -> tuple[int, list[bool], bool]:
    """Its number of arguments, which results it writes in place, and whether it only edits a container."""
    if effect := stack_effect(step):
        return effect.taken, [False] * effect.left, False
    entry = method.operator_table[step.x]
    schema = vars(torch._C)["_get_schema"](entry.name, entry.overload)
    taken = len(schema.arguments) if entry.argument_count is None else max(entry.argument_count, 0)
    if step.opcode == "OPN":
        taken = step.n
    writes = [_is_written(result) for result in schema.returns]
    if str(schema).endswith("..."):  # any number of results, of which the last is spoiled
        writes = [False]
    return taken, writes, _edits_a_container(schema)


def _edits_a_container(schema: Any) -> bool:
    """Whether it changes its first argument, a list or a dict, and returns only that."""
    if not schema.arguments:
        return False
    first = schema.arguments[0]
    is_container = first.type.kind() in ("ListType", "DictType")
    return is_container and _is_written(first) and [result.type for result in schema.returns] == [first.type]


def _is_written(argument: Any) -> bool:
    return bool(argument.alias_info and argument.alias_info.is_write)


def _begin_use() -> bool:
    """Whether to spoil this use."""
    seen = _sightings[0]
    seen.uses += 1
    if seen.uses > seen.most_uses:
        raise RuntimeError("The case no longer ends.")
    return seen.spoils


def _note_input(value: Any) -> None:
    _sightings[0].first_input = _plain(value).clone() if isinstance(value, Tensor) else value
    _sightings[0].first_kind = _kind(value)


def _spoil(value: Any) -> Any:
    seen = _sightings[0]
    seen.has_results = True
    seen.is_always_its_input &= seen.first_kind == _kind(value) and _is_same(seen.first_input, value)
    seen.is_always_zeros &= _is_zeros(value)
    try:
        return _wrong(value, seen.noise)
    except RuntimeError as error:
        seen.fault = error
        raise


def _spoil_in_place(value: Any) -> Any:
    wrong = _spoil(value)
    return value.copy_(wrong) if isinstance(value, Tensor) else wrong


def _wrong(value: Any, noise: torch.Generator) -> Any:
    match value:
        case Tensor():
            return _wrong_tensor(value, noise)
        case bool():
            return not value
        case int():
            return value + 1 if value < 1 << 62 else value - 1
        case float() | complex():
            return value + abs(value) / 2 + 1
        case str():
            return value + "?"
        case list() | tuple() if value:
            return type(value)(_wrong(item, noise) for item in value)
        case dict() if value:
            return {key: _wrong(item, noise) for key, item in value.items()}
    return None  # for packed weights, an empty list and the like, which only their consumer can miss


def _wrong_tensor(tensor: Tensor, noise: torch.Generator) -> Tensor:
    """Its dtype and shape stay. So do infinities and NaNs, which say little of the kernel that made them."""
    if tensor.is_sparse:
        return _wrong_tensor(tensor.to_dense(), noise).to_sparse()
    if tensor.is_quantized:
        wrong = _wrong_tensor(tensor.dequantize(), noise)
        if tensor.qscheme() == torch.per_tensor_affine:
            return torch.quantize_per_tensor(wrong, tensor.q_scale(), tensor.q_zero_point(), tensor.dtype)
        scales, zero_points = tensor.q_per_channel_scales(), tensor.q_per_channel_zero_points()
        return torch.quantize_per_channel(
            wrong, scales, zero_points, tensor.q_per_channel_axis(), tensor.dtype
        )
    if tensor.dtype == torch.bool:
        return ~tensor
    if not (tensor.is_floating_point() or tensor.is_complex()):
        return torch.where(tensor > 0, tensor - 1, tensor + 1)  # an index stays in range
    # Uneven, because a softmax or a normalisation further on would undo a shift or a scaling.
    signs = torch.randint(2, tensor.shape, generator=noise) * 2 - 1
    amounts = (torch.rand(tensor.shape, generator=noise) + 0.5) * signs
    return torch.where(tensor.isfinite(), tensor + (tensor.abs() + 1) * amounts, tensor).to(tensor.dtype)


def _kind(value: Any) -> object:
    return (value.dtype, value.layout) if isinstance(value, Tensor) else None


def _plain(tensor: Tensor) -> Tensor:
    return tensor.dequantize() if tensor.is_quantized else tensor.to_dense()


def _is_same(before: Any, after: Any) -> bool:
    if type(before) is not type(after):
        return False
    if isinstance(after, Tensor):
        return _plain(before).equal(_plain(after))
    if isinstance(after, list | tuple):
        return list(map(_kind, before)) == list(map(_kind, after)) and all(map(_is_same, before, after))
    return isinstance(after, int | float | complex | str) and bool(before == after)


def _is_zeros(value: Any) -> bool:
    return isinstance(value, Tensor) and value.dtype != torch.bool and not _plain(value).count_nonzero()


_LIBRARY = torch.library.Library("assetgen", "DEF")
for _schema, _kernel in {
    "begin_use() -> bool": _begin_use,
    "note_input(Any value) -> ()": _note_input,
    "spoil(Any value) -> Any": _spoil,
    "spoil_in_place(Any value) -> Any": _spoil_in_place,
}.items():
    _LIBRARY.impl(_LIBRARY.define(_schema), _kernel, "CompositeExplicitAutograd")
