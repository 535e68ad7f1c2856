"""A `.ptl` file, opened for reading."""

import contextlib
import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from assetgen.errors import FormatError, InputError
from assetgen.ptl import bytecode, formats, unpickler
from assetgen.ptl.archive import Archive
from assetgen.ptl.bytecode import Method
from assetgen.ptl.flatbuffer import Flatbuffer
from assetgen.ptl.inert import Instance
from assetgen.ptl.source_paths import DEBUG_RECORDS
from assetgen.system.files import LargeFile, read_lazily

BUNDLED_INPUTS = "get_all_bundled_inputs"  # the method that torch.utils.bundled_inputs adds
_Result = TypeVar("_Result")
ModelReader = Callable[[bytes | LargeFile], "Model"]


class Model:
    """Its versions and methods are read at once, its attributes when they are first asked for."""

    def __init__(
        self, data: bytes | LargeFile, known_bytecode: tuple[int, tuple[Method, ...]] | None = None
    ) -> None:
        self.source = data
        self.records: Archive | Flatbuffer
        start = data[: formats.SNIFFED_BYTES]
        if formats.is_flatbuffer(start):
            self.records = flat = Flatbuffer(data.mapped() if isinstance(data, LargeFile) else data)
            self.bytecode_version, self.methods = flat.bytecode_version, flat.methods
            self.operator_version = flat.operator_version
        else:
            formats.require_zip(start)
            self.records = Archive(data)
            formats.require_bytecode(self.records)
            self.bytecode_version, self.methods = known_bytecode or self._read_bytecode()
            self.operator_version = read_operator_version(self.records)

    @cached_property
    def data(self) -> bytes:
        """The whole file, which `source` may have left on the disk."""
        return bytes(self.source)

    @property
    def is_flatbuffer(self) -> bool:
        return isinstance(self.records, Flatbuffer)

    @property
    def operators(self) -> frozenset[str]:
        return frozenset().union(*(method.operators for method in self.methods))

    @cached_property
    def sha256(self) -> str:
        if not isinstance(self.source, LargeFile):
            return hashlib.sha256(self.source).hexdigest()
        digest = hashlib.sha256()
        for chunk in self.source.chunks():
            digest.update(chunk)
        return digest.hexdigest()

    @cached_property
    def root(self) -> Instance:
        """The top-level module."""
        records = self.records
        root = records.root if isinstance(records, Flatbuffer) else unpickler.loads(records["data.pkl"])
        if not isinstance(root, Instance):
            raise FormatError("it holds no module; export the model again")
        return root

    @property
    def attributes(self) -> dict[str, Any]:
        if not isinstance(self.root.state, dict):
            raise FormatError("its module restores itself with `__setstate__`, so it stores no attributes")
        return self.root.state

    @property
    def stray_entries(self) -> list[str]:
        """What the zip holds outside the model's folder."""
        return self.records.strays if isinstance(self.records, Archive) else []

    @cached_property
    def damaged_debug_records(self) -> list[str]:
        damaged = []
        for name in self.records:
            if not name.endswith(DEBUG_RECORDS):
                continue
            try:
                unpickler.loads(self.records[name])
            except FormatError:
                damaged.append(name)
        return damaged

    def method(self, name: str) -> Method | None:
        """The method that the runtime finds under `name`: the first, whichever class owns it."""
        return self._methods_by_name.get(name)

    @property
    def exported_methods(self) -> list[str]:
        """The names of those that are meant for an app, without what bundling inputs adds."""
        names = (method.name for method in self.methods if method.owner == str(self.root.cls))
        return [name for name in names if not name.startswith("_") and "bundled_inputs" not in name]

    @property
    def extra_file_names(self) -> list[str]:
        return sorted(name.removeprefix("extra/") for name in self.records if name.startswith("extra/"))

    def extra_file(self, name: str) -> bytes | None:
        return self.records.get(f"extra/{name}")

    def _read_bytecode(self) -> tuple[int, tuple[Method, ...]]:
        return bytecode.parse(unpickler.loads(self.records["bytecode.pkl"]))

    @cached_property
    def _methods_by_name(self) -> dict[str, Method]:
        return {method.name: method for method in reversed(self.methods)}


@contextlib.contextmanager
def open_model(
    path: Path, read: ModelReader = Model, *, data: bytes | LargeFile | None = None
) -> Iterator[Model]:
    """Read a model, or take its `data`. A fault in it, now or in the block, is reported with its path."""
    try:
        yield read(read_lazily(path) if data is None else data)
    except FormatError as error:
        raise FormatError(f"Cannot use {path}: {error}.") from error


def examine_each(
    paths: Iterable[Path],
    examine: Callable[[Model], _Result],
    read: ModelReader = Model,
    contents: Mapping[Path, bytes | LargeFile | None] | None = None,
) -> Iterator[tuple[Path, _Result | InputError]]:
    """What `examine` says of each model, or why it cannot be read: one bad file does not hide the others.

    `contents` has the bytes of those that are no files of their own, such as the models in an APK.
    """
    for path in paths:
        outcome: _Result | InputError
        try:
            with open_model(path, read, data=(contents or {}).get(path)) as model:
                outcome = examine(model)
        except InputError as error:
            outcome = error
        yield path, outcome


def read_operator_version(records: Archive) -> int:
    """torch calls this the file format version. It rises when an operator changes its meaning."""
    try:
        return int(records[".data/version" if ".data/version" in records else "version"])
    except (KeyError, ValueError) as error:
        raise FormatError("its version record is missing or malformed; export the model again") from error
