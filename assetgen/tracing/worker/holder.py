"""A module that has only attributes: the stored values of a replay, and a slot for each that it makes."""

from collections.abc import Hashable, Iterable
from typing import Any

import torch

from assetgen.ptl import pickler, unpickler
from assetgen.ptl.archive import Archive, pack
from assetgen.ptl.contents import CUSTOM_CLASS_PREFIX
from assetgen.ptl.inert import Global, Instance, tagged
from assetgen.ptl.model import Model
from assetgen.ptl.short_methods import Fragment
from assetgen.ptl.source import Source
from assetgen.tracing.worker.twin import STAND_IN_DEVICE, is_context

_TORCH = vars(torch._C)


class Holder:
    def __init__(self) -> None:
        self._module = _TORCH["ScriptModule"]("Replay", _TORCH["CompilationUnit"](), False)
        self._names: dict[Hashable, str] = {}
        self._values: dict[str, Any] = {}
        self._contexts: list[str] = []
        self._placeholder = torch.empty(0)

    def has(self, key: Hashable) -> bool:
        return key in self._names

    def name_of(self, key: Hashable) -> str:
        """An attribute that `store` has not filled is a slot for a tensor."""
        return self._names.get(key) or self.store(key, self._placeholder)

    def store(self, key: Hashable, value: Any, declared: Any = None) -> str:
        """`declared` is the type that the value is passed as, which an empty list cannot show."""
        name = self._names[key] = f"value{len(self._names)}"
        self.store_as(name, value, declared)
        return name

    def value_of(self, key: Hashable) -> Any:
        return self._values[self._names[key]]

    def values_read_by(self, statements: Iterable[Fragment]) -> tuple[Any, ...]:
        """The tensors and packed weights among them."""
        names = (name for each in statements for opcode, name, _ in each.steps if opcode == "GET_ATTR")
        values = (self._values[name] for name in names)
        return tuple(value for value in values if isinstance(value, (torch.Tensor, _TORCH["ScriptObject"])))

    def store_as(self, name: str, value: Any, declared: Any = None) -> None:
        self._values[name] = value
        if isinstance(value, torch.device) and str(value) == STAND_IN_DEVICE:
            value = torch.device("vulkan")
        if is_context(value):
            self._contexts.append(name)
        is_generic = str(declared) == "List[t]"
        if is_generic and not value:
            kind = torch._C.ListType.ofFloats()
        elif isinstance(value, list) and declared is not None and not is_generic:
            kind = declared.getElementType() if declared.kind() == "OptionalType" else declared
        else:
            kind = _TORCH["_jit_try_infer_type"](value).type()
        self._module._register_attribute(name, kind, value)

    def export(self, like: Model) -> Model:
        """It gets the versions of the model whose operators it will call."""
        records = dict(Archive(self._module._save_to_buffer_for_mobile({}, False, False)))
        records["bytecode.pkl"] = pickler.dumps((min(like.bytecode_version, 8),))
        records[".data/version" if ".data/version" in records else "version"] = (
            b"%d\n" % like.operator_version
        )
        if self._contexts:
            pack_contexts(records, self._contexts)
        return Model(pack(records))


def pack_contexts(records: dict[str, bytes], names: list[str]) -> None:
    """Turn these attributes of the top module, which are contexts of a CPU twin, into Vulkan's own."""
    root, source, classes = unpickler.loads(records["data.pkl"]), Source(records), {}
    for name in names:
        kind, *state = root.state[name]
        classes[name] = CUSTOM_CLASS_PREFIX + kind
        pickled = tagged(state, "List[Any]") if kind.endswith("PackedContext") else tuple(state)
        root.state[name] = Instance(Global(*classes[name].rsplit(".", 1)), pickled)
    records["data.pkl"] = pickler.dumps(root)
    source.declare(root.cls, classes)
    source.write_into(records)
