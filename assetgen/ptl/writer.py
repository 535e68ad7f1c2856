"""Makes a changed copy of a model. It is the only code that writes `.ptl` bytes."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any

from assetgen.ptl import bytecode, pickler, unpickler
from assetgen.ptl.archive import pack
from assetgen.ptl.bytecode import Method
from assetgen.ptl.inert import INT_LIST, Instance, PickledCall, Storage, walk
from assetgen.ptl.model import Model
from assetgen.ptl.short_methods import ShortMethod, source_of
from assetgen.ptl.source_paths import DEBUG_RECORDS, DEBUG_SUFFIX, Rename, rename_sources

_RANDOM_ID = ".data/serialization_id"
_HANDLES = "mobile_debug_handles.pkl"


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
        self.revise_methods(methods)
        self._drop_source()

    def revise_methods(self, methods: Iterable[Method], added: Sequence[ShortMethod] = ()) -> None:
        """`methods` must keep their instructions, so that the source and debug records still fit."""
        # First, since a runtime takes the first method of a name, and a submodule has a `forward` too.
        self._methods = (*(each.bytecode for each in added), *methods)
        version = bytecode.ZIP_VERSIONS[-1] if self._model.is_flatbuffer else self._model.bytecode_version
        self.records["bytecode.pkl"] = pickler.dumps(bytecode.unparse(version, self._methods))
        if added:
            source = f"code/{self._model.root.cls.module.replace('.', '/')}.py"
            self.records[source] += source_of(added, self._model).encode()
            if _HANDLES in self.records:
                self.records[_HANDLES] = _with_handles_for(added, self.records[_HANDLES])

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

    def to_bytes(self, *, compressed: bool = False) -> bytes:
        return pack(self.records, compressed=compressed)

    def _drop_source(self) -> None:
        """The TorchScript source and debug records describe the old bytecode, so they cannot stay."""
        self.drop_debug_records()
        self.records = {name: record for name, record in self.records.items() if not name.startswith("code/")}


def _with_handles_for(added: Sequence[ShortMethod], record: bytes) -> bytes:
    """The loader wants a handle for each instruction. Handle 0 stands for no line of source."""
    handles = {each.bytecode.qualified_name: [0] * len(each.bytecode.instructions) for each in added}
    rows = (
        (name, (("function_debug_handles", (PickledCall(INT_LIST, (zeros,)),)),))
        for name, zeros in handles.items()
    )
    version, *others = unpickler.loads(record)
    return pickler.dumps((version, *rows, *others))
