"""Writes short methods as bytecode and as source, with no compiler.

An asset has two for each case, and torch takes longer to compile and export them than the case itself.
"""

import json
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from assetgen.ptl.bytecode import (
    FIRST_WITH_ARGUMENT_COUNTS,
    Argument,
    Instruction,
    Method,
    Operator,
    Signature,
)
from assetgen.ptl.model import Model
from assetgen.ptl.source import Source, call_in_source

_Step = tuple[str, Any, int]
# The source calls through interfaces, or exporting it again would copy each method into its callers. Each
# method has one of its own, since the time to compile a call grows with the square of its interface's size.
_INTERFACES = "__torch__.assetgen_calls"


@dataclass(frozen=True)
class Fragment:
    """An expression or a statement. Its steps name their operands, which `ShortMethods` then numbers."""

    source: str
    steps: tuple[_Step, ...]


class ShortMethod(NamedTuple):
    bytecode: Method
    source: str  # as it stands in its class


def local(name: str) -> Fragment:
    return Fragment(name, (("LOAD", name, 0),))


def attribute(name: str) -> Fragment:
    return Fragment(f"self.{name}", (("LOAD", "self", 0), ("GET_ATTR", name, 0)))


def literal(value: str | int | None) -> Fragment:
    source = json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)
    return Fragment(source, (("LOADC", value, 0),))


def method_call(name: str, *arguments: Fragment) -> Fragment:
    joined = _joined(arguments)
    steps = (("LOAD", "self", 0), *joined.steps, ("INTERFACE_CALL", name, 1 + len(arguments)))
    return Fragment(f"unchecked_cast({_INTERFACES}.{name}, self).{name}({joined.source})", steps)


def operator_call(name: str, overload: str, *arguments: Fragment) -> Fragment:
    """A call of the operator `aten::NAME`."""
    return call_of(Operator(f"aten::{name}", overload, len(arguments)), *arguments)


def call_of(operator: Operator, *arguments: Fragment) -> Fragment:
    joined = _joined(arguments)
    return Fragment(f"{call_in_source(operator.name)}{joined.source})", (*joined.steps, ("OP", operator, 0)))


def known_as(kind: str, value: Fragment) -> Fragment:
    """Only the source has types to convince."""
    return Fragment(f"unchecked_cast({kind}, {value.source})", value.steps)


def keyword(name: str, argument: Fragment) -> Fragment:
    return Fragment(f"{name}={argument.source}", argument.steps)


def list_of(item_type: str, items: Sequence[Fragment]) -> Fragment:
    joined, kind = _joined(items), f"List[{item_type}]"
    return Fragment(
        f"annotate({kind}, [{joined.source}])", (*joined.steps, ("LIST_CONSTRUCT", kind, len(items)))
    )


def list_unpacking(names: Sequence[str], items: Fragment) -> Fragment:
    steps = (*items.steps, ("LIST_UNPACK", len(names), 0), ("STOREN", names, len(names)))
    return Fragment(f"{', '.join(names)}, = {items.source}", steps)


def unpacking(items: Fragment, count: int) -> tuple[list[Fragment], list[Fragment]]:
    """The statements that take a tuple of `count` items apart, and the items."""
    names = [f"item{index}" for index in range(count)]
    store = ("STOREN", names, count) if count != 1 else ("STORE", names[0], 0)
    steps = (*items.steps, ("OP", Operator("prim::TupleUnpack", "", 1), 0), store)
    statement = Fragment(f"{', '.join(names)}, = {items.source}", steps)
    statements = [statement] if count else []
    return statements, [local(name) for name in names]


def choice(condition: Fragment, if_true: Fragment, if_false: Fragment) -> Fragment:
    to_else, to_end = ("JF", len(if_true.steps) + 2, 0), ("JMP", len(if_false.steps) + 1, 0)
    return Fragment(
        f"({if_true.source} if {condition.source} else {if_false.source})",
        (*condition.steps, to_else, *if_true.steps, to_end, *if_false.steps),
    )


def assignment(name: str, value: Fragment) -> Fragment:
    """Assign each name only once, as the code that torch compiles does."""
    return Fragment(f"{name} = {value.source}", (*value.steps, ("STORE", name, 0)))


def assignments(names: Sequence[str], call: Fragment) -> Fragment:
    """For an operator that has one result for each name."""
    return Fragment(f"{', '.join(names)} = {call.source}", (*call.steps, ("STOREN", names, len(names))))


def set_attribute(name: str, value: Fragment) -> Fragment:
    return Fragment(
        f"self.{name} = {value.source}", (("LOAD", "self", 0), *value.steps, ("SET_ATTR", name, 0))
    )


def _joined(parts: Sequence[Fragment]) -> Fragment:
    steps = tuple(step for part in parts for step in part.steps)
    return Fragment(", ".join(part.source for part in parts), steps)


class ShortMethods:
    """Makes methods without parameters for a model's root module."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._owner = str(model.root.cls)
        self._slots = {name: slot for slot, name in enumerate(model.attributes)}
        self._counts_arguments = model.bytecode_version >= FIRST_WITH_ARGUMENT_COUNTS

    def call_with_defaults(self, name: str, *arguments: Fragment) -> Fragment:
        """Call one of the model's methods. In bytecode it is the caller that passes the defaults."""
        method = self._model.method(name)
        left_out = method.arguments[1 + len(arguments) :] if method else ()
        defaults = (Fragment("", (("LOADC", argument.default, 0),)) for argument in left_out)
        call = method_call(name, *arguments, *defaults)
        if not left_out:
            return call
        # An interface cannot declare defaults, so the source calls the method directly.
        return Fragment(f"self.{name}({_joined(arguments).source})", call.steps)

    def make(
        self, name: str, statements: Sequence[Fragment], result: Fragment, result_type: str
    ) -> ShortMethod:
        registers, operators, types = _Numbering(), _Numbering(), _Numbering()
        constants: list[Any] = []
        instructions = []
        steps: list[_Step] = [("STORE", "self", 0), *_joined([*statements, result]).steps, ("RET", 0, 0)]
        for opcode, x, n in steps:
            match opcode:
                case "LOAD" | "STORE":
                    x = 1 + registers[x]
                case "STOREN":
                    x = 1 + min(registers[variable] for variable in x)
                case "LOADC" | "INTERFACE_CALL":
                    constants.append(x)
                    x = len(constants) - 1
                case "OP":
                    x = operators[x if self._counts_arguments else x._replace(argument_count=None)]
                case "LIST_CONSTRUCT":
                    x = types[x]
                case "GET_ATTR" | "SET_ATTR":
                    x = self._slots[x]
            instructions.append(Instruction(opcode, x, n))
        signature = Signature((Argument("self", self._owner, None),), (Argument("", result_type, None),))
        method = Method(
            qualified_name=f"{self._owner}.{name}",
            instructions=tuple(instructions),
            operator_table=tuple(operators),
            constants=tuple(constants),
            types=tuple(types),
            register_count=len(registers),
            signature=signature,
        )
        lines = [*(statement.source for statement in statements), f"return {result.source}"]
        header = f"  def {name}(self: {self._owner}) -> {result_type}:\n"
        return ShortMethod(method, header + "".join(f"    {line}\n" for line in lines))


def add_to_source(added: Sequence[ShortMethod], model: Model, source: Source) -> None:
    """Add the methods, and the interfaces through which they call others."""
    made = {short.bytecode.name: short.bytecode for short in added}
    interfaces = {}
    callees = [name for method in made.values() for name in method.callees]
    for name in callees:
        method = made.get(name) or model.method(name)
        assert method is not None
        assert method.signature is not None
        parameters = "".join(f", {argument.name}: {argument.type}" for argument in method.arguments[1:])
        declaration = f"  def {name}(self{parameters}) -> {method.signature.returns[0].type}:\n    pass\n"
        interfaces[name] = f"class {name}(Interface):\n{declaration}"
    source.add_methods(model.root.cls, {short.bytecode.name: short.source for short in added})
    source.add_classes(_INTERFACES, interfaces)


class _Numbering(dict[Any, int]):
    """Numbers each key from 0, in the order of first use."""

    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))
