"""Methods, instructions and operators, and their layout in `bytecode.pkl`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from assetgen.errors import FormatError

ZIP_VERSIONS = range(3, 9)
FLATBUFFER_VERSION = 9
FIRST_WITH_ARGUMENT_COUNTS = 6
OPERATOR_NAME = re.compile(r"\w+::\w+(\.\w+)?", re.ASCII)

# From bytecode 8 these operators are instructions, and no longer in the operator table.
INSTRUCTION_OPERATORS = {
    "DEVICE": "prim::device",
    "DICT_INDEX": "aten::__getitem__.Dict",
    "DIM": "aten::dim",
    "DTYPE": "prim::dtype",
    "FORMAT": "aten::format",
    "IS_CUDA": "prim::is_cuda",
    "NUM_TO_TENSOR": "prim::NumToTensor.Scalar",
    "RAISE_EXCEPTION": "prim::RaiseException",
    "TO_LIST": "prim::tolist",
    "TUPLE_INDEX": "prim::TupleIndex",
    "UN_INITIALIZED": "prim::Uninitialized",
    "__ISNOT__": "aten::__isnot__",
    "__IS__": "aten::__is__",
    "__NOT__": "aten::__not__",
}


class Instruction(NamedTuple):
    opcode: str
    x: int
    n: int


class Operator(NamedTuple):
    name: str
    overload: str
    argument_count: int | None = None  # recorded from bytecode 6

    def __str__(self) -> str:
        return f"{self.name}.{self.overload}" if self.overload else self.name


class Argument(NamedTuple):
    name: str
    type: str
    default: Any  # None both for no default and for a default of None


class Signature(NamedTuple):
    arguments: tuple[Argument, ...]  # the first is `self`
    returns: tuple[Argument, ...]

    @property
    def required(self) -> tuple[Argument, ...]:
        """What a caller must pass."""
        return tuple(
            argument
            for argument in self.arguments[1:]
            if argument.default is None and not argument.type.startswith("Optional[")
        )

    def __str__(self) -> str:
        arguments = ", ".join(f"{argument.name}: {argument.type}" for argument in self.arguments[1:])
        return f"({arguments}) -> {', '.join(result.type for result in self.returns)}"


@dataclass(frozen=True)
class Method:
    qualified_name: str
    instructions: tuple[Instruction, ...]
    operator_table: tuple[Operator, ...]
    constants: tuple[Any, ...]
    types: tuple[Any, ...]
    register_count: int
    signature: Signature | None  # the oldest files have none

    @property
    def name(self) -> str:
        return self.qualified_name.rpartition(".")[2]

    @property
    def owner(self) -> str:
        """The qualified name of the method's class."""
        return self.qualified_name.rpartition(".")[0]

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """With `self` first. Empty if the file records no signature."""
        return self.signature.arguments if self.signature else ()

    @property
    def operators(self) -> frozenset[str]:
        """Every operator that the method names, in its table or as an instruction."""
        as_instructions = (
            self.operator_at(position)
            for position, step in enumerate(self.instructions)
            if step.opcode in INSTRUCTION_OPERATORS
        )
        return frozenset([*map(str, self.operator_table), *filter(None, as_instructions)])

    @property
    def callees(self) -> list[str]:
        """The names of the methods that it calls, where they were not inlined."""
        return [self.constants[step.x] for step in self.instructions if step.opcode == "INTERFACE_CALL"]

    def operator_at(self, position: int) -> str | None:
        """The operator that an instruction runs, if it runs one."""
        step = self.instructions[position]
        if step.opcode in ("OP", "OPN"):
            return str(self.operator_table[step.x])
        if step.opcode == "DICT_INDEX" and (key_type := self._dict_key_type(position)):
            return f"{INSTRUCTION_OPERATORS[step.opcode]}_{key_type}"
        return INSTRUCTION_OPERATORS.get(step.opcode)

    def _dict_key_type(self, position: int) -> str | None:
        """DICT_INDEX does not name its key type. A literal key shows it, or else the method's dict types."""
        key_load = self.instructions[position - 1]
        key = self.constants[key_load.x] if key_load.opcode == "LOADC" else None
        if isinstance(key, str | int | float):
            return type(key).__name__
        declared = " ".join([str(self.signature), *(text for text in self.types if isinstance(text, str))])
        key_types: set[str] = set(re.findall(r"Dict\[(\w+)", declared))
        return key_types.pop() if len(key_types) == 1 else None


def with_detours(method: Method, detours: Mapping[int, Sequence[Instruction]]) -> Method:
    """The instruction at each of these positions jumps to the end and back, which moves no other jump."""
    instructions = list(method.instructions)
    for position, detour in detours.items():
        instructions[position] = Instruction("JMP", len(instructions) - position, 0)
        instructions += detour
        instructions.append(Instruction("JMP", position + 1 - len(instructions), 0))
    return replace(method, instructions=tuple(instructions))


def parse(table: Any) -> tuple[int, tuple[Method, ...]]:
    """The version and the methods in an unpickled `bytecode.pkl`."""
    try:
        version, *entries = table
        if type(version) is not int:
            raise TypeError(version)
        if version not in ZIP_VERSIONS:
            raise FormatError(f"it has bytecode {version}, which no torch release writes into a zip")
        return version, tuple(_parse_method(*entry) for entry in entries)
    except (KeyError, TypeError, ValueError) as error:
        raise FormatError("its bytecode is malformed; export the model again") from error


def unparse(version: int, methods: Iterable[Method]) -> tuple[Any, ...]:
    """The inverse of `parse`."""
    return (version, *map(_unparse_method, methods))


def _fields(pairs: Any) -> dict[str, Any]:
    return {name: value for name, value in pairs if isinstance(name, str)}


def _checked_tuple(values: Any, *types: type) -> Any:
    """Return `values`, after checking that it is a tuple whose first items have these types."""
    if not isinstance(values, tuple) or not all(map(isinstance, values, types)):
        raise TypeError(types)
    return values


def _parse_instruction(step: Any) -> Instruction:
    opcode, x, n = step
    if type(opcode) is not str or type(x) is not int or type(n) is not int:
        raise TypeError(Instruction)
    return tuple.__new__(Instruction, step)  # half the time of its constructor


def _parse_method(name: Any, code_pairs: Any, signature_pairs: Any = None) -> Method:
    code = _fields(code_pairs)
    _checked_tuple((name, code["register_size"]), str, int)
    method = Method(
        qualified_name=name,
        instructions=tuple(map(_parse_instruction, code["instructions"])),
        operator_table=tuple(Operator(*_checked_tuple(entry, str, str, int)) for entry in code["operators"]),
        constants=_checked_tuple(code["constants"]),
        types=_checked_tuple(code["types"]),
        register_count=code["register_size"],
        signature=None if signature_pairs is None else _parse_signature(_fields(signature_pairs)),
    )
    validate(method)
    return method


def validate(method: Method) -> None:
    """Raise `ValueError` if an instruction points outside its table."""
    tables = {
        "OP": method.operator_table,
        "OPN": method.operator_table,
        "LOADC": method.constants,
        "INTERFACE_CALL": method.constants,
    }
    for step in method.instructions:
        if step.opcode in tables and not 0 <= step.x < len(tables[step.opcode]):
            raise ValueError(step)


def _parse_signature(signature: dict[str, Any]) -> Signature:
    def parse_arguments(entries: Any) -> tuple[Argument, ...]:
        rows = ((row["name"], row["type"], row["default_value"]) for row in map(_fields, entries))
        return tuple(Argument(*_checked_tuple(row, str, str)) for row in rows)

    return Signature(parse_arguments(signature["arguments"]), parse_arguments(signature["returns"]))


def _unparse_method(method: Method) -> tuple[Any, ...]:
    operators = (entry[:2] if entry.argument_count is None else entry for entry in method.operator_table)
    code = (
        ("instructions", method.instructions),
        ("operators", tuple(operators)),
        ("constants", (*method.constants,)),  # a new tuple: the loader empties one that methods share
        ("types", method.types),
        ("register_size", method.register_count),
    )
    if method.signature is None:
        return method.qualified_name, code
    arguments, returns = (
        tuple((("name", row.name), ("type", row.type), ("default_value", row.default)) for row in rows)
        for rows in method.signature
    )
    return method.qualified_name, code, (("arguments", arguments), ("returns", returns))
