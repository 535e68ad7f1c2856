"""A `.ptl` file, opened for reading."""

import contextlib
import hashlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from assetgen.errors import FormatError
from assetgen.files import read_bytes
from assetgen.ptl import bytecode, unpickler
from assetgen.ptl.archive import Archive
from assetgen.ptl.bytecode import Method
from assetgen.ptl.inert import Instance


class Model:
    """Its versions and methods are read at once, its attributes when they are first asked for."""

    def __init__(self, data: bytes) -> None:
        _refuse_other_formats(data)
        self.data = data
        self.records = Archive(data)
        if "bytecode.pkl" not in self.records:
            raise FormatError(_explain_missing_bytecode(self.records))
        if "data.pkl" not in self.records:
            raise FormatError("it has no data.pkl; export the model again")
        self.bytecode_version, self.methods = bytecode.parse(unpickler.loads(self.records["bytecode.pkl"]))
        self.operator_version = _read_operator_version(self.records)

    @property
    def operators(self) -> frozenset[str]:
        return frozenset().union(*(method.operators for method in self.methods))

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def root(self) -> Instance:
        """The top-level module."""
        root = unpickler.loads(self.records["data.pkl"])
        if not isinstance(root, Instance):
            raise FormatError("its data.pkl holds no module; export the model again")
        return root

    @property
    def attributes(self) -> dict[str, Any]:
        if not isinstance(self.root.state, dict):
            raise FormatError("its module restores itself with `__setstate__`, so it stores no attributes")
        return self.root.state

    def method(self, name: str) -> Method | None:
        """The method that the runtime finds under `name`: the first, whichever class owns it."""
        return self._methods_by_name.get(name)

    def extra_file(self, name: str) -> bytes | None:
        return self.records.get(f"extra/{name}")

    @cached_property
    def _methods_by_name(self) -> dict[str, Method]:
        return {method.name: method for method in reversed(self.methods)}


@contextlib.contextmanager
def open_model(path: Path) -> Iterator[Model]:
    """Read a model. A fault found in it, now or inside the block, is reported with its path."""
    try:
        yield Model(read_bytes(path))
    except FormatError as error:
        raise FormatError(f"Cannot use {path}: {error}.") from error


def _refuse_other_formats(data: bytes) -> None:
    if not data:
        raise FormatError("the file is empty; export or copy it again")
    if data[4:8] == b"PTMF":
        raise FormatError("it is a flatbuffer model (bytecode 9); save it without `_use_flatbuffer`")
    if data.startswith(b"version https://git-lfs"):
        raise FormatError("it is a Git LFS pointer; fetch the model with `git lfs pull`")
    if not data.startswith(b"PK"):
        raise FormatError("it is not a lite-interpreter model; save one with `_save_for_lite_interpreter`")


def _explain_missing_bytecode(records: Archive) -> str:
    if "constants.pkl" in records:
        return "it is full TorchScript, with no bytecode; save it with `_save_for_lite_interpreter`"
    if "data.pkl" in records:
        return "it is a `torch.save` checkpoint; script the model and use `_save_for_lite_interpreter`"
    return "it is a zip with no model in it; if the model is one of its files, unpack it first"


def _read_operator_version(records: Archive) -> int:
    """torch calls this the file format version. It rises when an operator changes its meaning."""
    try:
        return int(records[".data/version" if ".data/version" in records else "version"])
    except (KeyError, ValueError) as error:
        raise FormatError("its version record is missing or malformed; export the model again") from error
