"""Follows values through a method's stack and registers, without running it.

torch's compiler leaves the stack empty between statements. Where following a method with a runtime's
argument counts does not, the file and the runtime disagree about an operator.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from assetgen.compatibility.profile import Profile
from assetgen.compatibility.schema import Schema
from assetgen.ptl.bytecode import Instruction, Method
from assetgen.ptl.dtypes import DTYPES

_MAX_RESULTS = 4096
# How many values an instruction takes and leaves; "x" and "n" stand for its own operands.
_EFFECTS: dict[str, tuple[int | str, int]] = {
    **dict.fromkeys(["CREATE_OBJECT", "UN_INITIALIZED"], (0, 1)),
    **dict.fromkeys(["GET_ATTR", "ISINSTANCE", "TUPLE_SLICE", "UNCHECKED_CAST", "NUM_TO_TENSOR"], (1, 1)),
    **dict.fromkeys(["DEVICE", "DIM", "DTYPE", "IS_CUDA", "__NOT__"], (1, 1)),
    **dict.fromkeys(["DICT_INDEX", "TUPLE_INDEX", "__IS__", "__ISNOT__"], (2, 1)),
    **dict.fromkeys(["RAISE_EXCEPTION", "SET_ATTR", "WARN"], (2, 0)),
    **dict.fromkeys(["FORMAT", "TUPLE_CONSTRUCT"], ("x", 1)),
    **dict.fromkeys(
        ["DICT_CONSTRUCT", "INTERFACE_CALL", "LIST_CONSTRUCT", "NAMED_TUPLE_CONSTRUCT"], ("n", 1)
    ),
    "TO_LIST": (3, 1),
}
# Runtimes replace these operators in files up to an operator version with code that takes exactly so many
# arguments: torch/csrc/jit/mobile/upgrader_mobile.cpp.
_UPGRADERS = {
    "aten::gelu": (9, 1),
    "aten::gelu.out": (9, 2),
    "aten::linspace": (7, 7),
    "aten::linspace.out": (7, 4),
    "aten::logspace": (8, 8),
    "aten::logspace.out": (8, 5),
}


@dataclass(eq=False)
class Value:
    """What one instruction made. `kind` is its opcode, or ARGUMENT, or MERGE for the result of a branch."""

    kind: str
    position: int
    inputs: tuple["Value", ...] = ()
    operator: str = ""
    schema: Schema | None = None
    detail: Any = None  # a constant's value, or an argument's type

    @property
    def requested_dtype(self) -> str | None:
        """The name of a constant that a call passes as its `dtype`."""
        dtype = dict(zip(self.schema.arguments if self.schema else (), self.inputs, strict=False)).get(
            "dtype"
        )
        is_known = dtype and type(dtype.detail) is int and 0 <= dtype.detail < len(DTYPES)
        return DTYPES[dtype.detail].name if dtype and is_known else None


class Imbalance(NamedTuple):
    suspects: tuple[Value, ...]  # the statement's calls whose argument counts the file does not record
    surplus: int


@dataclass
class Flow:
    values: list[Value] = field(default_factory=list)  # each after its inputs
    imbalances: list[Imbalance] = field(default_factory=list)
    result: Value | None = None

    @property
    def calls(self) -> list[Value]:
        return [value for value in self.values if value.operator]


def upgrader_arguments(operator: str, operator_version: int) -> int | None:
    last_version, count = _UPGRADERS.get(operator, (-1, None))
    return count if operator_version <= last_version else None


def follow(method: Method, profile: Profile, operator_version: int) -> Flow:
    return _Follower(method, profile, operator_version).run()


class _Follower:
    def __init__(self, method: Method, profile: Profile, operator_version: int) -> None:
        self._method = method
        self._profile = profile
        self._operator_version = operator_version
        self._flow = Flow()
        self._position = 0
        self._stack: list[Value] = []
        self._registers: dict[int, Value] = {}
        self._stacks_at_joins: dict[int, list[Value]] = {}
        # About the present statement:
        self._suspects: list[Value] = []
        self._shortfall = 0
        self._is_understood = method.signature is not None

    def run(self) -> Flow:
        for argument in self._method.signature.arguments if self._method.signature else ():
            self._stack.append(self._make("ARGUMENT", detail=argument.type))
        for position, step in enumerate(self._method.instructions):
            self._position = position
            if position in self._stacks_at_joins:
                self._join(self._stacks_at_joins.pop(position))
            self._execute(step)
        return self._flow

    def _execute(self, step: Instruction) -> None:
        match step.opcode:
            case "LOAD" | "MOVE":
                self._stack.append(self._registers.get(step.x) or self._make("UNKNOWN"))
            case "LOADC":
                self._stack.append(self._make("LOADC", detail=self._method.constants[step.x]))
            case "OP" | "OPN":
                self._call(step)
            case "STORE" | "STOREN":
                self._registers.update(
                    enumerate(self._take(step.n if step.opcode == "STOREN" else 1), step.x)
                )
                self._end_statement()
            case "DROP" | "JF":
                self._take(1)
                self._end_statement()
            case "RET":
                self._flow.result = next(iter(self._take(1)), None)
                self._end_statement()
            case "JMP" | "LOOP":
                self._jump(step)
            case "LIST_UNPACK":
                self._stack += [self._make(step.opcode, self._take(1))] * self._stored_next()
            case opcode if opcode in _EFFECTS:
                taken, left = _EFFECTS[opcode]
                inputs = self._take(taken if isinstance(taken, int) else getattr(step, taken))
                self._stack += [self._make(opcode, inputs)] * left
            case opcode if opcode != "DROPR":
                self._is_understood = False

    def _call(self, step: Instruction) -> None:
        operator = self._method.operator_table[step.x]
        name = str(operator)
        schema = self._profile.schema(name)
        count = step.n if step.opcode == "OPN" else operator.argument_count
        is_assumed = count is None or count < 0
        if count is None or is_assumed:
            count = upgrader_arguments(name, self._operator_version) or len(
                schema.arguments if schema else ()
            )
        # Old files give an exception no class, and it is raised either way.
        if schema is None or (is_assumed and (schema.is_variadic or name == "prim::RaiseException")):
            self._is_understood = False
        call = self._make(step.opcode, self._take(count))
        call.operator, call.schema = name, schema
        if is_assumed:
            self._suspects.append(call)
        results = self._stored_next() if schema is None or schema.results is None else len(schema.results)
        self._stack += [call] * results

    def _jump(self, step: Instruction) -> None:
        """A block's results wait on the stack: for the end of its `if`, or for its loop's next turn."""
        results = self._stack[:]
        self._stack.clear()
        if step.opcode == "LOOP":
            # Below the carried values lie the turn, its limit and the condition.
            self._stack = [self._make("UNKNOWN") for _ in results[2:]]
            self._stacks_at_joins[self._position + step.x] = self._stack[1:]
            self._shortfall += step.n + 1 - len(results)
        elif step.x > 0:
            self._stacks_at_joins[self._position + step.x] = results
            self._compare_with_store(self._position + step.x, len(results))
        else:
            self._is_understood = False
        self._end_statement(waiting=len(self._stack))

    def _compare_with_store(self, position: int, results: int) -> None:
        """An `if` is followed by the store of its results, unless it has none."""
        self._shortfall += self._stored_at(position, otherwise=0) - results

    def _join(self, other: list[Value]) -> None:
        if not self._stack:
            self._stack = other
        elif len(other) == len(self._stack):
            self._stack = [self._make("MERGE", pair) for pair in zip(other, self._stack, strict=True)]

    def _stored_next(self) -> int:
        return self._stored_at(self._position + 1, otherwise=1)

    def _stored_at(self, position: int, otherwise: int) -> int:
        for step in self._method.instructions[position : position + 1]:
            if step.opcode in ("STORE", "STOREN"):
                return min(step.n, _MAX_RESULTS) if step.opcode == "STOREN" else 1
        return otherwise

    def _take(self, count: int) -> tuple[Value, ...]:
        start = max(len(self._stack) - max(count, 0), 0)
        taken = tuple(self._stack[start:])
        del self._stack[start:]
        self._shortfall += count - len(taken)
        return taken

    def _make(self, kind: str, inputs: tuple[Value, ...] = (), detail: Any = None) -> Value:
        value = Value(kind, self._position, inputs, detail=detail)
        self._flow.values.append(value)
        return value

    def _end_statement(self, waiting: int = 0) -> None:
        surplus = len(self._stack) - waiting - self._shortfall
        if surplus and self._is_understood:
            self._flow.imbalances.append(Imbalance(tuple(self._suspects), surplus))
        del self._stack[waiting:]
        self._suspects, self._shortfall, self._is_understood = [], 0, True
