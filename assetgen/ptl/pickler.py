"""Writes what `unpickler` reads, with only the opcodes that torch's C++ reader knows."""

import functools
import pickle
import struct
from typing import Any

from assetgen.errors import FormatError
from assetgen.ptl.bytecode import Instruction
from assetgen.ptl.inert import EnumMember, Global, Instance, PickledCall, Storage

_SHORT_TUPLES = [pickle.EMPTY_TUPLE, pickle.TUPLE1, pickle.TUPLE2, pickle.TUPLE3]


def dumps(value: Any) -> bytes:
    pickler = _Pickler()
    try:
        pickler.save(value)
    except RecursionError as error:
        raise FormatError("a pickle in it is nested too deeply") from error
    return pickle.PROTO + b"\x02" + pickler.out + pickle.STOP


@functools.lru_cache(maxsize=1 << 16)
def _integer(value: int) -> bytes:
    if 0 <= value < 1 << 8:
        return pickle.BININT1 + bytes([value])
    if 0 <= value < 1 << 16:
        return pickle.BININT2 + struct.pack("<H", value)
    if -(1 << 31) <= value < 1 << 31:
        return pickle.BININT + struct.pack("<i", value)
    return pickle.LONG1 + b"\x08" + struct.pack("<q", value)  # torch reads no other length


def _memo_step(short: bytes, long: bytes, index: int) -> bytes:
    return short + bytes([index]) if index < 1 << 8 else long + struct.pack("<I", index)


class _Pickler:
    def __init__(self) -> None:
        self.out = bytearray()
        self._references: dict[object, bytes] = {}  # for each value written, the opcode that fetches it again
        self._instructions: dict[Instruction, bytes] = {}
        self._saved: list[Any] = []  # kept alive, so that no later value gets one of their ids

    def save(self, value: Any) -> None:
        # A tuple that starts with a call, as a debug record's source does, is written once and then shared.
        # Otherwise torch would parse that source again for each use.
        if isinstance(value, tuple) and not (value and isinstance(value[0], PickledCall)):
            self._save_tuple(value)
        elif value is None:
            self.out += pickle.NONE
        elif isinstance(value, bool):
            self.out += pickle.NEWTRUE if value else pickle.NEWFALSE
        elif isinstance(value, int):
            self.out += _integer(value)
        elif isinstance(value, float):
            self.out += pickle.BINFLOAT + struct.pack(">d", value)
        else:
            self._save_once(value)

    def _save_tuple(self, items: tuple[Any, ...]) -> None:
        is_short = len(items) < len(_SHORT_TUPLES)
        if not is_short:
            self.out += pickle.MARK
        for item in items:
            # Bytecode is nearly all integers and repeated strings, which are worth a short cut.
            if type(item) is int:
                self.out += _integer(item)
            elif type(item) is str and item in self._references:
                self.out += self._references[item]
            elif type(item) is Instruction and item.opcode in self._references:
                if item not in self._instructions:
                    parts = (self._references[item.opcode], _integer(item.x), _integer(item.n), pickle.TUPLE3)
                    self._instructions[item] = b"".join(parts)
                self.out += self._instructions[item]
            else:
                self.save(item)
        self.out += _SHORT_TUPLES[len(items)] if is_short else pickle.TUPLE

    def _save_once(self, value: Any) -> None:
        """Equal text is shared to save space; other values by identity, so that aliases stay aliases."""
        key = value if isinstance(value, str | Global) else id(value)
        if key in self._references:
            self.out += self._references[key]
            return
        self._save_new(value)
        self._saved.append(value)
        index = len(self._references)
        self.out += _memo_step(pickle.BINPUT, pickle.LONG_BINPUT, index)
        self._references[key] = _memo_step(pickle.BINGET, pickle.LONG_BINGET, index)

    def _save_new(self, value: Any) -> None:
        match value:
            case str():
                text = value.encode(errors="surrogateescape")
                self.out += pickle.BINUNICODE + struct.pack("<I", len(text)) + text
            case tuple():
                self._save_tuple(value)
            case list():
                self._save_each(pickle.EMPTY_LIST + pickle.MARK, value, pickle.APPENDS)
            case dict():
                flat = [part for item in value.items() for part in item]
                self._save_each(pickle.EMPTY_DICT + pickle.MARK, flat, pickle.SETITEMS)
            case Global():
                self.out += pickle.GLOBAL + f"{value.module}\n{value.name}\n".encode(errors="surrogateescape")
            case PickledCall():
                self._save_each(b"", [value.function, value.arguments], pickle.REDUCE)
            case EnumMember():
                self._save_each(b"", [value.cls, value.value], pickle.REDUCE)
            case Instance():
                self._save_each(b"", [value.cls, ()], pickle.NEWOBJ)
                self._save_each(b"", [value.state], pickle.BUILD)
            case Storage():
                reference = ("storage", value.kind, value.key, value.device, value.elements)
                self._save_each(b"", [reference], pickle.BINPERSID)
            case _:
                raise TypeError(f"A model cannot hold a {type(value).__name__}")

    def _save_each(self, before: bytes, items: list[Any], after: bytes) -> None:
        self.out += before
        for item in items:
            if type(item) is int:  # as all debug handles are
                self.out += _integer(item)
            else:
                self.save(item)
        self.out += after
