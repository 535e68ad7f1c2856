"""Follows values through a method's stack and registers, without running it.

torch's compiler leaves nothing of a statement on the stack. Where following a method with a runtime's
argument counts does not, the file and the runtime disagree about an operator.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from assetgen.compatibility.profile import Profile
from assetgen.compatibility.schema import Schema
from assetgen.ptl.bytecode import Instruction, Method
from assetgen.ptl.dtypes import DTYPES
from assetgen.ptl.stack_effects import stack_effect

# The kinds of value that hold their inputs, or one of them.
HOLDERS = ("DICT_CONSTRUCT", "LIST_CONSTRUCT", "MERGE", "NAMED_TUPLE_CONSTRUCT", "TUPLE_CONSTRUCT")

_MAX_RESULTS = 4096
# A runtime replaces these operators in older files: torch/csrc/jit/mobile/upgrader_mobile.cpp. Each has the
# last operator version for which it does, and the number of arguments that the replacement takes.
_UPGRADERS = {
    "aten::gelu": (9, 1),
    "aten::gelu.out": (9, 2),
    "aten::linspace": (7, 7),
    "aten::linspace.out": (7, 4),
    "aten::logspace": (8, 8),
    "aten::logspace.out": (8, 5),
}


@dataclass(eq=False)
class TracedValue:
    """What one instruction made. `kind` is its opcode, or ARGUMENT, or MERGE for the result of a branch."""

    kind: str
    position: int
    inputs: tuple["TracedValue", ...] = ()
    operator: str = ""
    schema: Schema | None = None
    detail: Any = None  # a constant's value, or an argument's type

    @property
    def is_none(self) -> bool:
        return self.kind == "LOADC" and self.detail is None

    def argument(self, name: str) -> "TracedValue | None":
        """What a call passes under this name, if it passes anything."""
        if self.schema is None:
            return None
        outputs = self.schema.outputs  # they come last, even where defaults before them are left out
        if name not in self.schema.arguments and name not in outputs:
            return None
        names = (*self.schema.arguments[: max(len(self.inputs) - len(outputs), 0)], *outputs)
        return dict(zip(names, self.inputs, strict=False)).get(name)

    @property
    def requested_dtype(self) -> str | None:
        """The name of a constant that a call passes as its `dtype`."""
        dtype = self.argument("dtype")
        code = dtype.detail if dtype else None
        return DTYPES[code].name if type(code) is int and 0 <= code < len(DTYPES) else None


class Imbalance(NamedTuple):
    suspects: tuple[TracedValue, ...]  # the statement's calls whose argument counts the file does not record
    surplus: int


@dataclass(eq=False)
class Flow:
    values: list[TracedValue] = field(default_factory=list)  # each after its inputs
    calls: list[TracedValue] = field(default_factory=list)  # those of the values that an operator made
    imbalances: list[Imbalance] = field(default_factory=list)
    result: TracedValue | None = None
    conditions: dict[int, TracedValue] = field(default_factory=dict)  # of each `if`, by its position


def upgrader_arguments(operator: str, operator_version: int, profile: Profile | None = None) -> int | None:
    last_version, count = _UPGRADERS.get(operator, (-1, None))
    has_changed = profile is None or profile.versions.newest_operators > last_version
    return count if has_changed and operator_version <= last_version else None


def follow(method: Method, profile: Profile, operator_version: int) -> Flow:
    return _Follower(method, profile, operator_version).run()


@dataclass
class _Block:
    """A method's body, a loop's, or one arm of an `if`. It cannot reach the values that wait outside it."""

    stack: list[TracedValue] = field(default_factory=list)
    end: int | None = None  # for an `else`, with the arm before it
    other_arm: "_Block | None" = None
    carried: int = 0  # for a loop, how many values go from turn to turn
    # About its present statement:
    suspects: list[TracedValue] = field(default_factory=list)
    shortfall: int = 0  # how many more values it took than the stack had
    is_understood: bool = True

    @property
    def depth(self) -> int:
        return len(self.stack) - self.shortfall


class _Follower:
    def __init__(self, method: Method, profile: Profile, operator_version: int) -> None:
        self._method = method
        self._profile = profile
        self._operator_version = operator_version
        self._flow = Flow()
        self._position = 0
        self._registers: dict[int, TracedValue] = {}
        self._block = _Block(is_understood=method.signature is not None)
        self._outer_blocks: list[_Block] = []

    def run(self) -> Flow:
        if self._method.signature:
            for argument in self._method.signature.arguments:
                self._push(self._make("ARGUMENT", detail=argument.type))
        for position, step in enumerate(self._method.instructions):
            self._position = position
            while self._block.other_arm and self._block.end == position:
                self._join(self._block.other_arm, self._leave())
            self._execute(step)
        return self._flow

    def _execute(self, step: Instruction) -> None:
        match step.opcode:
            case "LOAD" | "MOVE":
                self._push(self._registers.get(step.x) or self._make("UNKNOWN"))
            case "LOADC":
                self._push(self._make("LOADC", detail=self._method.constants[step.x]))
            case "OP" | "OPN":
                self._call(step)
            case "STORE" | "STOREN":
                count = step.n if step.opcode == "STOREN" else 1
                self._registers.update(enumerate(self._take(count), step.x))
                self._end_statement()
            case "RET":
                self._flow.result = next(iter(self._take(1)), None)
                self._end_statement()
            case "JF" | "JMP" | "LOOP":
                self._jump(step)
            case opcode if effect := stack_effect(step):
                self._push(self._make(opcode, self._take(effect.taken)), min(effect.left, _MAX_RESULTS))
            case opcode if opcode != "DROPR":
                self._block.is_understood = False

    def _call(self, step: Instruction) -> None:
        operator = self._method.operator_table[step.x]
        name = str(operator)
        schema = self._profile.schema(name)
        count = step.n if step.opcode == "OPN" else operator.argument_count
        is_assumed = count is None or count < 0
        if count is None or is_assumed:
            upgraded = upgrader_arguments(name, self._operator_version, self._profile)
            count = upgraded or len(schema.arguments if schema else ())
        # torch miscounts the arguments of a `raise`, which raises all the same.
        if schema is None or name == "prim::RaiseException" or (is_assumed and schema.is_variadic):
            self._block.is_understood = False
        call = self._make(step.opcode, self._take(count))
        call.operator, call.schema = name, schema
        self._flow.calls.append(call)
        if is_assumed:
            self._block.suspects.append(call)
        results = schema.results if schema else None
        self._push(call, self._stored_next() if results is None else len(results))

    def _jump(self, step: Instruction) -> None:
        if step.opcode == "JF":
            self._flow.conditions.update((self._position, condition) for condition in self._take(1))
            self._enter(_Block())
        elif step.opcode == "LOOP":
            # Below the carried values lie the turn, its limit and the condition. The body gets the turn.
            carried = len(self._take(step.n + 1)[3:])
            self._enter(_Block([self._make("UNKNOWN")] * (carried + 1), carried=carried))
        elif step.x > 0:  # over an `else`
            self._enter(_Block(end=self._position + step.x, other_arm=self._leave()))
        else:  # back to the start of a loop
            carried = self._block.carried
            self._take(carried + 1)
            self._end_statement()
            self._leave()
            self._push(self._make("UNKNOWN"), carried)

    def _enter(self, block: _Block) -> None:
        self._outer_blocks.append(self._block)
        self._block = block

    def _leave(self) -> _Block:
        left = self._block
        self._block = self._outer_blocks.pop() if self._outer_blocks else _Block(is_understood=False)
        return left

    def _join(self, *arms: _Block) -> None:
        """An `if` is an expression: its arms must leave as many results as each other."""
        shallow, deep = sorted(arms, key=lambda arm: arm.depth)
        outer, suspects = self._block, [*shallow.suspects, *deep.suspects]
        outer.is_understood &= shallow.is_understood and deep.is_understood
        if (shallow.depth, shallow.shortfall) == (deep.depth, deep.shortfall):
            outer.stack += [self._make("MERGE", pair) for pair in zip(shallow.stack, deep.stack, strict=True)]
            outer.suspects += suspects
            outer.shortfall += deep.shortfall
        else:
            surplus = (deep.depth - shallow.depth) * (-1 if shallow.shortfall or not deep.suspects else 1)
            if surplus and shallow.is_understood and deep.is_understood:
                self._flow.imbalances.append(Imbalance(tuple(suspects), surplus))
            outer.is_understood = False

    def _stored_next(self) -> int:
        """How many results an instruction has, where only the store after it says."""
        following = self._method.instructions[self._position + 1 : self._position + 2]
        return min(following[0].n, _MAX_RESULTS) if following and following[0].opcode == "STOREN" else 1

    def _push(self, value: TracedValue, times: int = 1) -> None:
        self._block.stack += [value] * times
        if not times:
            self._end_statement()

    def _take(self, count: int) -> tuple[TracedValue, ...]:
        stack = self._block.stack
        start = max(len(stack) - max(count, 0), 0)
        taken = tuple(stack[start:])
        del stack[start:]
        self._block.shortfall += count - len(taken)
        return taken

    def _make(self, kind: str, inputs: tuple[TracedValue, ...] = (), detail: Any = None) -> TracedValue:
        value = TracedValue(kind, self._position, inputs, detail=detail)
        self._flow.values.append(value)
        return value

    def _end_statement(self) -> None:
        block = self._block
        if block.depth and block.is_understood:
            self._flow.imbalances.append(Imbalance(tuple(block.suspects), block.depth))
        block.stack, block.suspects, block.shortfall, block.is_understood = [], [], 0, True
