"""Rewrites the file names and offsets in a model's debug records (`code/**.debug_pkl`)."""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import Any

from assetgen.errors import FormatError
from assetgen.ptl import pickler, unpickler
from assetgen.ptl.inert import INT_LIST, PickledCall, untagged

Rename = Callable[[str], str]

DEBUG_SUFFIX = ".debug_pkl"
DEBUG_RECORDS = ("mobile_debug_handles.pkl", "callstack_debug_map.pkl", DEBUG_SUFFIX)  # how their names end
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)
STRING_TABLE = "FORMAT_WITH_STRING_TABLE"
# In place of source text, a traced node records its Python stack, a line for each frame.
STACK_FRAME = re.compile(r"(?P<path>\S.*)(?P<rest>\((?P<line>\d+)\): \S+\n?)")
_TRACER_FILE = "/torch/jit/_trace.py"
# A pickled string that starts like an absolute path, or like one that leaves its folder.
_PATH_OF_A_MACHINE = re.compile(rb"X..\0\0(?:[/\\~]|\w:|\.\.)", re.DOTALL)


def may_name_a_machine(record: bytes) -> bool:
    """Far quicker than reading the record. It must have a string table."""
    return _PATH_OF_A_MACHINE.search(record) is not None


def rename_sources(record: bytes, rename: Rename) -> bytes:
    """`record` with every file name in it passed through `rename`."""
    table = unpickler.loads(record)
    try:
        if table and table[0] == STRING_TABLE:
            return pickler.dumps(_rename_with_string_table(table[1], table[2], rename))
        return pickler.dumps(tuple(_rename_inline(entry, rename) for entry in table))
    except MALFORMED as error:
        raise FormatError("its debug records are malformed; export the model again") from error


def move_offsets(record: bytes, moved: Callable[[int], int]) -> bytes:
    """`record` for an edited source. `moved` gives the new offset of the code that was at an old one."""
    table = unpickler.loads(record)
    try:
        has_strings = bool(table) and table[0] == STRING_TABLE
        old_entries = table[2] if has_strings else table
        entries = tuple((moved(offset), *rest) for offset, *rest in old_entries)
        return pickler.dumps((*table[:2], entries) if has_strings else entries)
    except MALFORMED as error:
        raise FormatError("its debug records are malformed; export the model again") from error


def _rename_frames(lines: list[str], rename: Rename) -> list[str]:
    """Stacks end at the tracer: who called it says nothing about the model, and differs between Pythons."""
    frames = [frame for line in lines if (frame := STACK_FRAME.fullmatch(line))]
    if not frames or len(frames) < sum(1 for line in lines if line):
        return lines  # source text
    inner = takewhile(lambda frame: not frame["path"].replace("\\", "/").endswith(_TRACER_FILE), frames)
    return [*(rename(frame["path"]) + frame["rest"] for frame in inner), ""]


def _size(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))


def _rename_inline(entry: Any, rename: Rename) -> tuple[Any, ...]:
    """The layout before torch 1.12, in which each entry holds its source."""
    offset, ((text, path, line), start, end), *tag = entry
    new_text = "".join(_rename_frames(text.splitlines(keepends=True), rename))
    source = (new_text, path and rename(path), line)
    return (offset, (source, start, end + _size(new_text) - _size(text)), *tag)


def _rename_with_string_table(strings: Any, entries: Any, rename: Rename) -> tuple[Any, ...]:
    new_strings: dict[str, int] = {}

    def index_of(text: str) -> int:
        return new_strings.setdefault(text, len(new_strings))

    def rename_source(line_indexes: Any, path_index: int, first_line: int) -> tuple[tuple[Any, ...], int]:
        lines = [strings[index] for index in untagged(line_indexes)]
        new_lines = _rename_frames(lines, rename)
        path = strings[path_index] and rename(strings[path_index])
        source = (
            PickledCall(INT_LIST, ([index_of(line) for line in new_lines],)),
            index_of(path),
            first_line,
        )
        return source, _size("".join(new_lines)) - _size("".join(lines))

    renamed: dict[tuple[Any, ...], tuple[tuple[Any, ...], int]] = {}
    new_entries = []
    for offset, (source, start, end), *tag in entries:
        if source not in renamed:
            renamed[source] = rename_source(*source)
        new_source, growth = renamed[source]
        new_entries.append((offset, (new_source, start, end + growth), *tag))
    return STRING_TABLE, tuple(new_strings), tuple(new_entries)
