"""Makes a changed copy of a model. It is the only code that writes `.ptl` bytes."""

import contextlib
import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Any

from assetgen.ptl import bytecode, pickler, unpickler
from assetgen.ptl.archive import pack
from assetgen.ptl.bytecode import Method
from assetgen.ptl.full import has_source
from assetgen.ptl.inert import INT_LIST, Global, Instance, PickledCall, Storage, walk
from assetgen.ptl.model import Model
from assetgen.ptl.short_methods import ShortMethod, add_to_source
from assetgen.ptl.source import Source, module_head
from assetgen.ptl.source_paths import DEBUG_RECORDS, DEBUG_SUFFIX, Rename, rename_sources

_RANDOM_ID = ".data/serialization_id"
_HANDLES = "mobile_debug_handles.pkl"
_ATTRIBUTE = re.compile(r"\bself\.(\w+)")


def file_name_only(path: str) -> str:
    return PureWindowsPath(path).name  # it splits at both kinds of slash


class Writer:
    """Collects edits to a model; `to_bytes` gives equal bytes for equal content.

    The copy is always a zip: that of a flatbuffer model has the newest bytecode that a zip can hold.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._version = bytecode.ZIP_VERSIONS[-1] if model.is_flatbuffer else model.bytecode_version
        self._methods = model.methods
        self.records = {name: model.records[name] for name in model.records if name != _RANDOM_ID}

    def normalise(self, rename: Rename = file_name_only, only: Callable[[bytes], bool] = bool) -> None:
        """Remove what ties the file to the machine that made it: the paths of its sources.

        It leaves alone the debug records that `only` turns down.
        """
        for name, record in self.records.items():
            if name.startswith("code/") and name.endswith(DEBUG_SUFFIX) and only(record):
                self.records[name] = rename_sources(record, rename)

    def set_extra_file(self, name: str, content: bytes) -> None:
        self.records[f"extra/{name}"] = content

    def set_methods(self, methods: Iterable[Method]) -> None:
        """The source and the debug records describe the old bytecode, so they go."""
        self.revise_methods(methods)
        self.drop_debug_records()
        self.records = {name: record for name, record in self.records.items() if not name.startswith("code/")}

    def revise_methods(self, methods: Iterable[Method], added: Sequence[ShortMethod] = ()) -> None:
        """`methods` must keep their instructions, so that the source and debug records still fit."""
        # The added ones go first: a runtime takes the first method of a name, and submodules have `forward`.
        self._methods = (*(short.bytecode for short in added), *methods)
        self.records["bytecode.pkl"] = pickler.dumps(bytecode.unparse(self._version, self._methods))
        if added and has_source(self._model):
            with self.editing_source() as source:
                add_to_source(added, self._model, source)
        if added and _HANDLES in self.records:
            self.records[_HANDLES] = _with_handles_for(added, self.records[_HANDLES])

    def remove_methods(self, names: Container[str]) -> None:
        """Remove them from both the bytecode and the source."""
        self.drop_debug_records()  # the handles are listed by method
        self.revise_methods(method for method in self._methods if method.name not in names)
        with self.editing_source() as source:
            source.remove(part for name, part in source.methods_of(self._root.cls).items() if name in names)

    def keep_only_source_of(self, names: Collection[str]) -> None:
        """Make it full TorchScript that holds no values, and is good only for compiling its classes.

        The root module's class keeps only these methods.
        """
        self.drop_debug_records()
        holder = Global(self._root.cls.module, "HolderOfClasses")
        with self.editing_source() as source:
            stored = list(filter(source.head_of, self._stored_classes()))
            methods = source.methods_of(self._root.cls)
            source.remove(part for name, part in methods.items() if name not in names)
            # Each attribute slows the compiling of the class.
            read = {name for method in names for name in _ATTRIBUTE.findall(methods[method].text)}
            source.undeclare(self._root.cls, self._model.attributes.keys() - read)
            source.prune(self._root.cls, stored)
            slots = {f"class{number}": cls for number, cls in enumerate(stored)}
            declarations = "".join(f"  {slot} : Optional[{cls}]\n" for slot, cls in slots.items())
            source.add_classes(holder.module, {holder.name: module_head(holder.name) + declarations})
        self.records = {
            name: record
            for name, record in self.records.items()
            if not name.startswith(("bytecode", "data/"))
        }
        self.records["data.pkl"] = pickler.dumps(Instance(holder, dict.fromkeys(slots)))

    def set_attributes(self, changes: Mapping[str, Any]) -> None:
        """Change attributes of the root module, and drop the tensors and methods that lose their owner.

        An attribute must keep its type or become None. The source then loses the methods that read it.
        """
        self._root = Instance(self._root.cls, {**self._model.attributes, **self._root.state, **changes})
        self.records["data.pkl"] = pickler.dumps(self._root)
        values = list(walk(self._root))
        tensors = {f"data/{value.key}" for value in values if isinstance(value, Storage)}
        self.records = {
            name: record
            for name, record in self.records.items()
            if name in tensors or not name.startswith("data/")
        }
        classes = {str(value.cls) for value in values if isinstance(value, Instance)}
        self.drop_debug_records()
        self.revise_methods(
            method for method in self._methods if method.name != "__setstate__" or method.owner in classes
        )
        emptied = {name for name, value in changes.items() if value is None}
        with self.editing_source() as source:
            source.declare(self._root.cls, dict.fromkeys(emptied, "NoneType"))
            methods = source.methods_of(self._root.cls).values()
            source.remove(part for part in methods if not emptied.isdisjoint(_ATTRIBUTE.findall(part.text)))

    def prune_source(self) -> None:
        """Drop the source that the root module's methods cannot reach, such as what was inlined into them."""
        with self.editing_source() as source:
            source.prune(self._root.cls, self._stored_classes())

    def _stored_classes(self) -> list[Global]:
        pickles = (self.records.get(name, b"") for name in ("data.pkl", "constants.pkl"))
        return [cls for data in pickles for cls in unpickler.classes_in(data)]

    @contextlib.contextmanager
    def editing_source(self) -> Iterator[Source]:
        source = Source(self.records)
        yield source
        source.write_into(self.records)

    @cached_property
    def _root(self) -> Instance:
        return self._model.root

    def drop_debug_records(self) -> None:
        self.records = {
            name: record for name, record in self.records.items() if not name.endswith(DEBUG_RECORDS)
        }

    def to_bytes(self, *, compressed: bool = False) -> bytes:
        return pack(self.records, compressed=compressed)

    def reopen(self, written: bytes) -> Model:
        """The model that `to_bytes` has just given. What the writer holds of it is not read again."""
        model = Model(written, known_bytecode=(self._version, self._methods))
        model.root = self._root
        return model


def _with_handles_for(added: Sequence[ShortMethod], record: bytes) -> bytes:
    """The loader wants a handle for each instruction. Handle 0 stands for no line of source."""
    handles = {short.bytecode.qualified_name: [0] * len(short.bytecode.instructions) for short in added}
    rows = (
        (name, (("function_debug_handles", (PickledCall(INT_LIST, (zeros,)),)),))
        for name, zeros in handles.items()
    )
    version, *others = unpickler.loads(record)
    return pickler.dumps((version, *rows, *others))
