"""Makes a changed copy of a model. It is the only code that writes `.ptl` bytes."""

from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from typing import Any

from assetgen.ptl import bytecode, pickler
from assetgen.ptl.archive import pack
from assetgen.ptl.bytecode import Method
from assetgen.ptl.inert import Instance, Storage, walk
from assetgen.ptl.model import Model
from assetgen.ptl.source_paths import DEBUG_RECORDS, DEBUG_SUFFIX, Rename, rename_sources

_RANDOM_ID = ".data/serialization_id"


def file_name_only(path: str) -> str:
    return PureWindowsPath(path).name  # it splits at both kinds of slash


class Writer:
    """Collects edits to a model; `to_bytes` gives equal bytes for equal content.

    The copy is always a zip: that of a flatbuffer model has the newest bytecode that a zip can hold.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._methods = model.methods
        self.records = {name: model.records[name] for name in model.records if name != _RANDOM_ID}

    def normalise(self, rename: Rename = file_name_only) -> None:
        """Remove what ties the file to the machine that made it: the paths of its sources."""
        for name, record in self.records.items():
            if name.startswith("code/") and name.endswith(DEBUG_SUFFIX):
                self.records[name] = rename_sources(record, rename)

    def set_extra_file(self, name: str, content: bytes) -> None:
        self.records[f"extra/{name}"] = content

    def set_methods(self, methods: Iterable[Method]) -> None:
        self._methods = tuple(methods)
        version = bytecode.ZIP_VERSIONS[-1] if self._model.is_flatbuffer else self._model.bytecode_version
        table = bytecode.unparse(version, self._methods)
        self.records["bytecode.pkl"] = pickler.dumps(table)
        self._drop_source()

    def set_attributes(self, changes: Mapping[str, Any]) -> None:
        """Change attributes of the root module, and drop the tensors and methods that lose their owner."""
        root = Instance(self._model.root.cls, {**self._model.attributes, **changes})
        self.records["data.pkl"] = pickler.dumps(root)
        values = list(walk(root))
        tensors = {f"data/{value.key}" for value in values if isinstance(value, Storage)}
        self.records = {
            name: record
            for name, record in self.records.items()
            if name in tensors or not name.startswith("data/")
        }
        classes = {str(value.cls) for value in values if isinstance(value, Instance)}
        self.set_methods(m for m in self._methods if m.name != "__setstate__" or m.owner in classes)

    def drop_debug_records(self) -> None:
        self.records = {
            name: record for name, record in self.records.items() if not name.endswith(DEBUG_RECORDS)
        }

    def to_bytes(self) -> bytes:
        return pack(self.records)

    def _drop_source(self) -> None:
        """The TorchScript source and debug records describe the old bytecode, so they cannot stay."""
        self.drop_debug_records()
        self.records = {name: record for name, record in self.records.items() if not name.startswith("code/")}
