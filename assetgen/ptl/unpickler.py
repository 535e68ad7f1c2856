"""Reads the pickle opcodes that torch writes, and imports and calls nothing.

There are two readers. `_Unpickler` reads any such pickle. Python's own is faster, but a damaged memo index
makes it allocate gigabytes, and a deeply nested dict key crashes it. So it gets only the pickles in which a
scan finds no dict and no large index, as in most bytecode. Counting the scan, it saves a third of the time.
"""

import io
import pickle
import re
import struct
from collections.abc import Callable
from typing import Any

from assetgen.errors import FormatError
from assetgen.ptl.inert import EnumMember, Global, Instance, PickledCall, Storage, enforce_limits

_UINT32 = struct.Struct("<I")
_NUMBERS = {
    pickle.BININT[0]: struct.Struct("<i"),
    pickle.BININT2[0]: struct.Struct("<H"),
    pickle.BINFLOAT[0]: struct.Struct(">d"),
}
_LITERALS = {
    pickle.NONE[0]: None,
    pickle.NEWTRUE[0]: True,
    pickle.NEWFALSE[0]: False,
    pickle.EMPTY_TUPLE[0]: (),
}
_SHORT_TUPLES = {pickle.TUPLE1[0]: 1, pickle.TUPLE2[0]: 2, pickle.TUPLE3[0]: 3}
_BININT1, _BINGET, _LONG_BINGET, _STOP = pickle.BININT1 + pickle.BINGET + pickle.LONG_BINGET + pickle.STOP
# Harmless opcodes with their operands, up to the next string or the end. A memo index must be below 2**20.
_SIMPLE_OPCODES = re.compile(
    rb"(?:[Khq\x80].|[()\]eatNR\x85-\x89]|M..|J.{4}|G.{8}|[jr]..[\0-\x0f]\0|\x8a\x08.{8}"
    rb"|c[\w.]+\n\w+\n){0,4096}(?:X(?P<text_bytes>.{4})|(?P<stop>\.))?",
    re.DOTALL,
)
_SCRIPT_CLASS = re.compile(r"c((?:__torch__|torch\.jit(?!\._pickle))[\w.]*)\n(\w+)\n")
_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]")  # which Python would decode in another way


def loads(data: bytes) -> Any:
    try:
        value = _read_natively(data) if _is_simple(data) else _Unpickler(data).run()
    except (IndexError, KeyError, TypeError, ValueError, struct.error) as error:
        raise FormatError("a pickle in it is damaged; export the model again") from error
    enforce_limits(value, len(data))
    return value


def classes_in(data: bytes) -> list[Global]:
    """The TorchScript classes that a pickle names, found without reading it. Text in it can add to them."""
    names = _SCRIPT_CLASS.findall(data.decode(errors="replace"))
    return [Global(module, name) for module, name in dict.fromkeys(names)]


def _is_simple(data: bytes) -> bool:
    """Whether it is whole, and has only numbers, text, tuples, lists and calls."""
    if _SURROGATE.search(data):
        return False
    position = 0
    while found := _SIMPLE_OPCODES.match(data, position):
        if found["stop"]:
            return True
        position = found.end() + int.from_bytes(found["text_bytes"] or b"", "little")
        if position == found.start():
            break
    return False


def _read_natively(data: bytes) -> Any:
    try:
        return _NativeUnpickler(io.BytesIO(data)).load()
    except (AttributeError, IndexError, TypeError, ValueError, pickle.UnpicklingError):
        return _Unpickler(data).run()  # it also reads text that is not UTF-8


class _NativeUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return Global(module, name)


class _Unpickler:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}

    def run(self) -> Any:
        # Bytecode is nearly all small integers, remembered strings and short tuples, so those are inline.
        data, stack, memo, position = self.data, self.stack, self.memo, 0
        while True:
            opcode = data[position]
            position += 1
            if opcode == _BININT1:
                stack.append(data[position])
                position += 1
            elif opcode == _BINGET:
                stack.append(memo[data[position]])
                position += 1
            elif opcode in _SHORT_TUPLES:
                start = -_SHORT_TUPLES[opcode]
                stack[start:] = [tuple(stack[start:])]
            elif opcode in _NUMBERS:
                stack.append(_NUMBERS[opcode].unpack_from(data, position)[0])
                position += _NUMBERS[opcode].size
            elif opcode == _LONG_BINGET:
                stack.append(memo[_UINT32.unpack_from(data, position)[0]])
                position += _UINT32.size
            elif opcode in _LITERALS:
                stack.append(_LITERALS[opcode])
            elif opcode == _STOP:
                return stack.pop()
            elif opcode in _STEPS:
                self.position = position
                _STEPS[opcode](self)
                position = self.position
            else:
                raise FormatError(f"a pickle in it has opcode {opcode:#04x}, which torch never writes")

    def take(self, count: int) -> bytes:
        start, self.position = self.position, self.position + count
        return self.data[start : self.position]

    def take_size(self, width: int) -> int:
        return int.from_bytes(self.take(width), "little")

    def take_line(self) -> str:
        length = self.data.index(b"\n", self.position) - self.position
        return self.take(length + 1)[:-1].decode()

    def pop(self, expected: type) -> Any:
        if not isinstance(self.stack[-1], expected):
            raise TypeError(expected)
        return self.stack.pop()

    def pop_to_mark(self) -> list[Any]:
        start = self.marks.pop()
        items = self.stack[start:]
        del self.stack[start:]
        return items

    def remember(self, width: int) -> None:
        self.memo[self.take_size(width)] = self.stack[-1]

    def push_text(self) -> None:
        # TorchScript strings are bytes, and need not be UTF-8.
        self.stack.append(self.take(self.take_size(4)).decode(errors="surrogateescape"))

    def push_long(self) -> None:
        self.stack.append(int.from_bytes(self.take(self.take_size(1)), "little", signed=True))

    def push_call(self) -> None:
        arguments, function = self.stack.pop(), self.pop(Global)
        # torch writes an enum's member as a call with a bare value in place of the arguments.
        kind = PickledCall if isinstance(arguments, tuple) else EnumMember
        self.stack.append(kind(function, arguments))

    def push_instance(self) -> None:
        self.pop(tuple)
        self.stack.append(Instance(self.pop(Global)))

    def push_storage(self) -> None:
        _, kind, key, device, elements = self.pop(tuple)[:5]  # torch 1.3 and 1.4 add a sixth item
        if [type(part) for part in (kind, key, device, elements)] != [Global, str, str, int]:
            raise TypeError(Storage)
        self.stack.append(Storage(kind, key, device, elements))

    def set_state(self) -> None:
        state, instance = self.stack.pop(), self.pop(Instance)
        instance.state = state
        self.stack.append(instance)

    def extend_list(self, items: list[Any]) -> None:
        target = self.pop(list)
        target.extend(items)
        self.stack.append(target)

    def extend_dict(self, items: list[Any]) -> None:
        keys, target = items[::2], self.pop(dict)
        if any(isinstance(key, tuple) for key in keys):
            raise TypeError("TorchScript has no tuple keys, and hashing a deep one overflows the C stack")
        target.update(zip(keys, items[1::2], strict=True))
        self.stack.append(target)


_STEPS: dict[int, Callable[[_Unpickler], object]] = {
    pickle.PROTO[0]: lambda self: self.take(1),
    pickle.MARK[0]: lambda self: self.marks.append(len(self.stack)),
    pickle.BINPUT[0]: lambda self: self.remember(1),
    pickle.LONG_BINPUT[0]: lambda self: self.remember(4),
    pickle.BINUNICODE[0]: _Unpickler.push_text,
    pickle.LONG1[0]: _Unpickler.push_long,
    pickle.TUPLE[0]: lambda self: self.stack.append(tuple(self.pop_to_mark())),
    pickle.EMPTY_LIST[0]: lambda self: self.stack.append([]),
    pickle.APPEND[0]: lambda self: self.extend_list([self.stack.pop()]),
    pickle.APPENDS[0]: lambda self: self.extend_list(self.pop_to_mark()),
    pickle.EMPTY_DICT[0]: lambda self: self.stack.append({}),
    pickle.SETITEM[0]: lambda self: self.extend_dict([self.stack.pop(-2), self.stack.pop()]),
    pickle.SETITEMS[0]: lambda self: self.extend_dict(self.pop_to_mark()),
    pickle.GLOBAL[0]: lambda self: self.stack.append(Global(self.take_line(), self.take_line())),
    pickle.REDUCE[0]: _Unpickler.push_call,
    pickle.NEWOBJ[0]: _Unpickler.push_instance,
    pickle.BUILD[0]: _Unpickler.set_state,
    pickle.BINPERSID[0]: _Unpickler.push_storage,
}
