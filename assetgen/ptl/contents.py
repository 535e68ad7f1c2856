"""The values that a model stores, each with the place where it is kept. It needs no NumPy."""

from collections.abc import Iterable, Iterator
from math import prod
from typing import Any, NamedTuple

from assetgen.ptl.dtypes import BY_STORAGE, dtype_name
from assetgen.ptl.full import FullModel
from assetgen.ptl.inert import Instance, PickledCall, Storage
from assetgen.ptl.model import Model

CUSTOM_CLASS_PREFIX = "__torch__.torch.classes."
_MAX_RANK = 64


class Stored(NamedTuple):
    value: Any
    place: str  # such as `features.0.weight`, or `forward.constants[2]`
    folder: str  # of the records that hold its tensors' bytes
    packed_in: str | None = None  # the C++ class that repacks it at load, such as `xnnpack.LinearOpContext`


class StoredTensor(NamedTuple):
    place: str
    dtype: str
    shape: tuple[int, ...]
    size: int  # in bytes, if it were contiguous
    device: str
    record: str
    packed_in: str | None


def stored_values(model: Model) -> Iterator[Stored]:
    """Every attribute, constant and default at any depth, once, in the order of the file."""
    # Up to bytecode 4, and in some files after it, the bytecode has a copy of its tensors to itself.
    folder = "bytecode" if any(name.startswith("bytecode/") for name in model.records) else "constants"
    pending = [Stored(model.root, "", "data")]
    if isinstance(model, FullModel):
        pending.append(Stored(model.constants, "constants", "constants"))
    for method in model.methods:
        pending.append(Stored(method.constants, f"{method.name}.constants", folder))
        for argument in method.arguments:
            pending.append(Stored(argument.default, f"{method.name}.{argument.name}", folder))
    pending.reverse()  # it is a stack, so the first value goes on top
    seen = set()
    while pending:
        stored = pending.pop()
        if id(stored.value) not in seen:
            seen.add(id(stored.value))
            yield stored
            pending.extend(reversed(list(_parts(stored))))


def as_tensor(stored: Stored) -> StoredTensor | None:
    match stored.value:
        case PickledCall(_, (Storage() as storage, int(), tuple(shape), *_)) if _is_shape(shape):
            dtype = BY_STORAGE.get(storage.kind.name)
            return StoredTensor(
                place=stored.place,
                dtype=dtype_name(storage.kind.name),
                shape=shape,
                size=prod(shape) * (dtype.item_bytes if dtype else 1),
                device=storage.device,
                record=f"{stored.folder}/{storage.key}",
                packed_in=stored.packed_in,
            )
    return None


def requires_gradient(tensor: Any) -> bool:
    match tensor:
        case PickledCall(_, (Storage(), _, _, _, True, *_)):
            return True
    return False


def is_channels_last(tensor: Any) -> bool:
    match tensor:
        case PickledCall(_, (Storage(), _, (_, channels, height, width), (_, 1, _, step), *_)):
            return bool(step == channels != 1 and (height, width) != (1, 1))
    return False


def custom_class(value: Any) -> str | None:
    """The short name of the C++ class that `value` is an instance of."""
    if isinstance(value, Instance) and str(value.cls).startswith(CUSTOM_CLASS_PREFIX):
        return str(value.cls).removeprefix(CUSTOM_CLASS_PREFIX)
    return None


def class_names(model: Model, values: Iterable[Stored] = ()) -> list[str]:
    """The C++ classes that the model's methods make, and those of `values`."""
    types = (text for method in model.methods for text in method.types if isinstance(text, str))
    made = (text.removeprefix(CUSTOM_CLASS_PREFIX) for text in types if text.startswith(CUSTOM_CLASS_PREFIX))
    held = filter(None, (custom_class(stored.value) for stored in values))
    return list(dict.fromkeys([*held, *made]))


def _is_shape(sizes: tuple[Any, ...]) -> bool:
    return len(sizes) <= _MAX_RANK and all(type(size) is int and 0 <= size < 1 << 63 for size in sizes)


def _parts(stored: Stored) -> Iterator[Stored]:
    value, place, folder, packed_in = stored
    parts: list[tuple[Any, str]] = []
    if isinstance(value, Instance):
        packed_in = packed_in or custom_class(value)
        parts = [(value.state, place)]
    elif isinstance(value, PickledCall):
        parts = [(argument, place) for argument in value.arguments]
    elif isinstance(value, dict):
        for key, part in value.items():
            name = key if isinstance(key, str | int | float) else "?"
            parts.append((part, f"{place}.{name}".lstrip(".")))
    elif isinstance(value, tuple | list):
        parts = [(part, f"{place}[{index}]") for index, part in enumerate(value) if not _is_scalar(part)]
    return (Stored(part, where, folder, packed_in) for part, where in parts if not _is_scalar(part))


def _is_scalar(value: Any) -> bool:
    return value is None or isinstance(value, int | float | str)
