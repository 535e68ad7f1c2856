"""A model as the full interpreter reads it: from its TorchScript source, with no use for bytecode."""

import re
from functools import cached_property
from typing import NamedTuple

from assetgen.errors import FormatError
from assetgen.ptl.archive import Archive
from assetgen.ptl.formats import FullTorchScriptError
from assetgen.ptl.model import Model, read_operator_version
from assetgen.system.files import LargeFile

_TEXT = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_CALL = re.compile(r"(?<![\w.])(?:torch|ops\.(\w+))\.(\w+)\(")
_NO_OPERATORS = ("aten::device", "aten::Generator", "aten::Stream")
_BETWEEN_PARAMETERS = ",\n    "
_PUNCTUATION = re.compile(r"[][(){},]")
_LONGEST_CALL = 10_000
_CLASS = re.compile(r"^class (\w+)", re.MULTILINE)
_METHOD = re.compile(r"^  def (\w+)\((.*?)\) -> ([^\n]*):$", re.MULTILINE | re.DOTALL)


class SourceCall(NamedTuple):
    operator: str
    argument_count: int


class FullModel(Model):
    """It has no `methods`, which are bytecode. Its source names operators without their overloads."""

    def __init__(self, data: bytes | LargeFile) -> None:
        self.source = data
        self.records = Archive(data)
        if "data.pkl" not in self.records:
            raise FormatError("it has no data.pkl; export the model again")
        self.bytecode_version, self.methods = 0, ()
        self.operator_version = read_operator_version(self.records)

    @cached_property
    def calls(self) -> list[SourceCall]:
        found = []
        for code in self._code:
            for call in _CALL.finditer(code):
                if (name := f"{call[1] or 'aten'}::{call[2]}") not in _NO_OPERATORS:
                    found.append(SourceCall(name, _count_arguments(code, call.end())))
        return found

    @cached_property
    def operators(self) -> frozenset[str]:
        return frozenset(call.operator for call in self.calls)

    @cached_property
    def signatures(self) -> dict[str, str]:
        """Of the top-level module's methods."""
        folder, _, name = str(self.root.cls).rpartition(".")
        record = f"code/{folder.replace('.', '/')}.py"
        pieces = _CLASS.split(self._source(record)) if record in self.records else []
        body = dict(zip(pieces[1::2], pieces[2::2], strict=True)).get(name, "")
        return {
            method: f"({', '.join(parameters.split(_BETWEEN_PARAMETERS)[1:])}) -> {result}"
            for method, parameters, result in _METHOD.findall(body)
        }

    @property
    def reads_training(self) -> bool:
        return any(".training" in code for code in self._code)

    @cached_property
    def _code(self) -> list[str]:
        """Each source file, with its strings emptied."""
        records = (name for name in self.records if name.startswith("code/") and name.endswith(".py"))
        return [_TEXT.sub('""', self._source(record)) for record in records]

    def _source(self, record: str) -> str:
        return self.records[record].decode(errors="replace")


def _count_arguments(code: str, start: int) -> int:
    commas = depth = 0
    for mark in _PUNCTUATION.finditer(code, start, start + _LONGEST_CALL):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 0:
            return commas + (mark.start() > start)
        commas += mark[0] == "," and not depth
    return commas


def read_either(data: bytes | LargeFile) -> Model:
    """A lite model, or else full TorchScript."""
    try:
        return Model(data)
    except FullTorchScriptError:
        return FullModel(data)


def has_source(model: Model) -> bool:
    return "constants.pkl" in model.records and any(name.startswith("code/") for name in model.records)
