"""The FlatBuffers wire format, read with bounds checks.

The `flatbuffers` package trusts its input and imports NumPy, so it suits neither a damaged file nor a
fast start. Faults surface as `ValueError` or `struct.error`.
"""

import struct
from collections.abc import Iterator
from mmap import mmap
from typing import Any

_OFFSET = struct.Struct("<I")
_SIGNED_OFFSET = struct.Struct("<i")
_SLOT = struct.Struct("<H")
_VTABLE_HEADER_BYTES = 4
# Offsets may point at the same bytes again and again. torch shares only strings, which are read once.
_MAX_PASSES = 4


class Buffer:
    def __init__(self, data: bytes | mmap) -> None:
        self.data = data
        self._bytes_left = _MAX_PASSES * len(data)
        self._texts: dict[int, str] = {}

    @property
    def root(self) -> "FlatTable":
        return FlatTable(self, self.follow(0))

    def follow(self, position: int) -> int:
        return position + int(_OFFSET.unpack_from(self.data, position)[0])

    def vector(self, position: int, item_bytes: int) -> range:
        """The position of each item."""
        start = position + _OFFSET.size
        size = _OFFSET.unpack_from(self.data, position)[0] * item_bytes
        self._bytes_left -= size
        if start + size > len(self.data) or self._bytes_left < 0:
            raise ValueError(position)
        return range(start, start + size, item_bytes)

    def text(self, position: int) -> str:
        if position not in self._texts:
            span = self.vector(position, 1)
            self._texts[position] = self.data[span.start : span.stop].decode(errors="surrogateescape")
        return self._texts[position]


class FlatTable:
    """Its fields are numbered in the order of the schema. One that is left out reads as zero or empty."""

    def __init__(self, buffer: Buffer, position: int) -> None:
        self._buffer = buffer
        self._position = position
        self._vtable = position - _SIGNED_OFFSET.unpack_from(buffer.data, position)[0]
        if self._vtable < 0:
            raise ValueError(position)
        self._vtable_bytes = _SLOT.unpack_from(buffer.data, self._vtable)[0]

    def has(self, field: int) -> bool:
        return self._locate(field) is not None

    def number(self, field: int, layout: str, default: int = 0) -> Any:
        position = self._locate(field)
        return default if position is None else struct.unpack_from(layout, self._buffer.data, position)[0]

    def struct(self, field: int, layout: str) -> tuple[Any, ...]:
        """A struct inside a union, which is stored apart like a table."""
        return struct.unpack_from(layout, self._buffer.data, self._follow(field))

    def table(self, field: int) -> "FlatTable":
        return FlatTable(self._buffer, self._follow(field))

    def text(self, field: int) -> str:
        return self._buffer.text(self._follow(field)) if self.has(field) else ""

    def blob(self, field: int) -> memoryview:
        return self._contents(field, 1)

    def structs(self, field: int, layout: str) -> Iterator[tuple[Any, ...]]:
        return struct.iter_unpack(layout, self._contents(field, struct.calcsize(layout)))

    def numbers(self, field: int, layout: str) -> list[Any]:
        return [number for (number,) in self.structs(field, layout)]

    def texts(self, field: int) -> list[str]:
        return [self._buffer.text(position) for position in self._targets(field)]

    def tables(self, field: int) -> list["FlatTable"]:
        return [FlatTable(self._buffer, position) for position in self._targets(field)]

    def _locate(self, field: int) -> int | None:
        slot = _VTABLE_HEADER_BYTES + field * _SLOT.size
        if slot >= self._vtable_bytes:
            return None
        offset: int = _SLOT.unpack_from(self._buffer.data, self._vtable + slot)[0]
        return self._position + offset if offset else None

    def _follow(self, field: int) -> int:
        position = self._locate(field)
        if position is None:
            raise ValueError(field)
        return self._buffer.follow(position)

    def _items(self, field: int, item_bytes: int) -> range:
        return self._buffer.vector(self._follow(field), item_bytes) if self.has(field) else range(0)

    def _contents(self, field: int, item_bytes: int) -> memoryview:
        span = self._items(field, item_bytes)
        return memoryview(self._buffer.data)[span.start : span.stop]

    def _targets(self, field: int) -> Iterator[int]:
        return map(self._buffer.follow, self._items(field, _OFFSET.size))
