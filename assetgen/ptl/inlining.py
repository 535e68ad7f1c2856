"""Lists the operators that a method's source calls, following its calls into submodules and functions.

Bytecode has those calls inlined, and keeps no trace of the modules that they went through.
"""

import ast
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from assetgen.ptl.inert import Instance
from assetgen.ptl.model import Model
from assetgen.ptl.source import is_source_record

_MOST_CALLS = 200_000
_DEEPEST = 64


class CodePlace(NamedTuple):
    record: str
    offset: int  # in bytes


class InlinedCall(NamedTuple):
    operator: str  # without its overload
    module: str  # the path of the module whose method makes the call; empty for the top one
    places: tuple[CodePlace, ...]  # of the calls that lead to it, and lastly its own


class _Module(NamedTuple):
    instance: Instance
    path: str


class _Definition(NamedTuple):
    function: ast.FunctionDef
    record: str
    line_starts: list[int]


class _Frame(NamedTuple):
    definition: _Definition
    names: dict[str, _Module | str]  # a string is a dotted name, as of a function
    module: str
    places: tuple[CodePlace, ...]


class Inliner:
    def __init__(self, model: Model) -> None:
        self._model = model

    def calls_of(self, method_name: str) -> list[InlinedCall]:
        """In the order of the source, both arms of each branch included. Empty if it cannot be followed."""
        calls: list[InlinedCall] = []
        try:
            root = _Module(self._model.root, "")
            self._enter(f"{root.instance.cls}.{method_name}", [root], "", (), calls)
        except (RecursionError, SyntaxError, ValueError):
            return []
        return calls

    @cached_property
    def _definitions(self) -> dict[str, _Definition]:
        found = {}
        for record in filter(is_source_record, self._model.records):
            code = self._model.records[record]
            starts = list(accumulate(map(len, code.splitlines(keepends=True)), initial=0))
            qualifier = record.removeprefix("code/").removesuffix(".py").replace("/", ".")
            for name, function in _functions(ast.parse(code).body, qualifier):
                found[name] = _Definition(function, record, starts)
        return found

    def _enter(
        self,
        name: str,
        given: list[Any],
        module: str,
        places: tuple[CodePlace, ...],
        calls: list[InlinedCall],
    ) -> None:
        if len(places) > _DEEPEST or len(calls) > _MOST_CALLS:
            raise ValueError("the source is too large to follow")
        if definition := self._definitions.get(name):
            parameters = (parameter.arg for parameter in definition.function.args.args)
            names = {name: value for name, value in zip(parameters, given, strict=False) if value}
            frame = _Frame(definition, names, module, places)
            for statement in definition.function.body:
                self._evaluate(statement, frame, calls)

    def _evaluate(self, node: ast.AST, frame: _Frame, calls: list[InlinedCall]) -> _Module | str | None:
        match node:
            case ast.Name(name):
                return frame.names.get(name, name)
            case ast.Attribute(owner, name) | ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name))]):
                return _member(self._evaluate(owner, frame, calls), name)
            case ast.Assign([ast.Name(name)], value):
                frame.names[name] = self._evaluate(value, frame, calls) or ""
            case ast.Call():
                self._call(node, frame, calls)
            case _:
                for child in ast.iter_child_nodes(node):
                    self._evaluate(child, frame, calls)
        return None

    def _call(self, node: ast.Call, frame: _Frame, calls: list[InlinedCall]) -> None:
        owner, method = None, ""
        if isinstance(node.func, ast.Attribute):
            owner, method = self._evaluate(node.func.value, frame, calls), node.func.attr
        function = _member(owner, method) if owner else self._evaluate(node.func, frame, calls)
        given = [self._evaluate(argument, frame, calls) for argument in (*node.args, *node.keywords)]
        offset = frame.definition.line_starts[node.lineno - 1] + node.col_offset
        places = (*frame.places, CodePlace(frame.definition.record, offset))
        if isinstance(owner, _Module):
            self._enter(f"{owner.instance.cls}.{method}", [owner, *given], owner.path, places, calls)
        elif isinstance(function, str):
            match function.split("."):
                case ["torch", name]:
                    calls.append(InlinedCall(f"aten::{name}", frame.module, places))
                case ["ops", namespace, name]:
                    calls.append(InlinedCall(f"{namespace}::{name}", frame.module, places))
                case _:
                    self._enter(function, given, frame.module, places, calls)


def _member(owner: _Module | str | None, name: str) -> _Module | str | None:
    if not isinstance(owner, _Module):
        return f"{owner}.{name}" if owner else None
    value = owner.instance.state.get(name) if isinstance(owner.instance.state, dict) else None
    return _Module(value, f"{owner.path}.{name}".lstrip(".")) if isinstance(value, Instance) else None


def _functions(body: list[ast.stmt], qualifier: str) -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield f"{qualifier}.{node.name}", node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node.body, f"{qualifier}.{node.name}")
