"""Rewrites bytecode so that it tells a listener what goes into each layer, and what comes out."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import torch
from torch import Tensor

from assetgen.compatibility.dataflow import upgrader_arguments
from assetgen.ptl.bytecode import Instruction, Method, Operator, with_detours

_BEGIN = Operator("assetgen_tap::begin", "", 2)
_TENSOR, _OTHER = (Operator(f"assetgen_tap::{name}", "", 1) for name in ("tensor", "other"))


@dataclass(frozen=True)
class Site:
    """An instruction whose operator returns tensors."""

    method: Method
    position: int
    schema: Any
    argument_count: int

    @property
    def operator(self) -> Operator:
        return self.method.operator_table[self.method.instructions[self.position].x]

    @property
    def parameters(self) -> list[Any]:
        """Those that the call passes. Outputs come last, even where defaults before them are left out."""
        outputs = [each for each in self.schema.arguments if each.kwarg_only and is_written(each)]
        return [*self.schema.arguments[: self.argument_count - len(outputs)], *outputs]

    @property
    def writes(self) -> bool:
        return any(map(is_written, self.schema.arguments))


class Listener(Protocol):
    def begin(self, site: int, arguments: tuple[Any, ...]) -> None: ...

    def result(self, value: Any) -> Any:
        """Called for each result in turn. What it returns for a tensor takes that tensor's place."""


listeners: list[Listener] = []  # the last one hears the taps


def is_written(parameter: Any) -> bool:
    return bool(parameter.alias_info and parameter.alias_info.is_write)


def with_taps(method: Method, operator_version: int, sites: list[Site]) -> Method:
    """Appends the method's sites to `sites`, by whose positions the taps name them."""
    table = (*method.operator_table, _BEGIN, _TENSOR, _OTHER)
    constants, detours, registers = list(method.constants), {}, 0
    for position in range(len(method.instructions)):
        if site := _site_at(method, position, operator_version):
            detours[position] = _detour(site, len(constants), len(method.operator_table))
            constants.append(len(sites))
            sites.append(site)
            registers = max(registers, site.argument_count, len(site.schema.returns))
    tapped = replace(method, operator_table=table, constants=tuple(constants))
    return replace(with_detours(tapped, detours), register_count=method.register_count + registers)


def _site_at(method: Method, position: int, operator_version: int) -> Site | None:
    step = method.instructions[position]
    if step.opcode != "OP":
        return None
    operator = method.operator_table[step.x]
    try:
        schema = vars(torch._C)["_get_schema"](operator.name, operator.overload)
    except RuntimeError:
        return None  # loading the file says that it is unknown
    if not any(str(result.type) in ("Tensor", "List[Tensor]") for result in schema.returns):
        return None
    count = operator.argument_count
    if count is None or count < 0:
        count = upgrader_arguments(str(operator), operator_version) or len(schema.arguments)
    return Site(method, position, schema, count)


def _detour(site: Site, number_constant: int, first_tap: int) -> list[Instruction]:
    begin, tensor, other = (Instruction("OP", first_tap + offset, 0) for offset in range(3))
    first_free, count = site.method.register_count + 1, site.argument_count
    arguments = range(first_free, first_free + count)
    steps = [Instruction("STOREN", first_free, count), Instruction("LOADC", number_constant, 0)]
    steps += [Instruction("LOAD", register, 0) for register in arguments]
    steps += [Instruction("TUPLE_CONSTRUCT", count, 0), begin]
    steps += [Instruction("MOVE", register, 0) for register in arguments]
    steps += [
        site.method.instructions[site.position],
        Instruction("STOREN", first_free, len(site.schema.returns)),
    ]
    for register, result in enumerate(site.schema.returns, first_free):
        if str(result.type) == "Tensor":
            steps += [Instruction("MOVE", register, 0), tensor]
        else:  # it would lose its type on the way back from Python
            steps += [Instruction("LOAD", register, 0), other, Instruction("MOVE", register, 0)]
    return steps


def _tensor(value: Tensor | None) -> Any:
    return listeners[-1].result(value) if listeners else value


def _other(value: Any) -> None:
    _tensor(value)


def _begin(site: int, arguments: tuple[Any, ...]) -> None:
    if listeners:
        listeners[-1].begin(site, arguments)


_LIBRARY = torch.library.Library("assetgen_tap", "DEF")
for _schema, _kernel in {
    "begin(int site, Any arguments) -> ()": _begin,
    "tensor(Any value) -> Any": _tensor,
    "other(Any value) -> ()": _other,
}.items():
    _LIBRARY.impl(_LIBRARY.define(_schema), _kernel, "CompositeExplicitAutograd")
