"""Where in the author's Python an instruction came from, as far as a model's debug records say."""

import contextlib
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from assetgen.errors import FormatError
from assetgen.ptl import unpickler
from assetgen.ptl.bytecode import Method
from assetgen.ptl.inert import untagged
from assetgen.ptl.model import Model
from assetgen.ptl.source import call_in_source
from assetgen.ptl.source_paths import DEBUG_SUFFIX, MALFORMED, STACK_FRAME, STRING_TABLE

_TORCHS_OWN_FILE = re.compile(r"(^|[/\\])torch[/\\]")


class SourceLine(NamedTuple):
    file: str
    line: int

    @property
    def is_torchs_own(self) -> bool:
        return bool(_TORCHS_OWN_FILE.search(self.file))

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class _Span(NamedTuple):
    """A stretch of the saved TorchScript, and the stretch of Python that it was compiled from."""

    code_offset: int
    tag: int | None
    lines: list[str]
    file: str
    first_line: int
    start: int

    def locate(self, *, outside_torch: bool = False) -> SourceLine | None:
        if self.lines and (frame := STACK_FRAME.fullmatch(self.lines[0])):  # traced
            frames = filter(None, map(STACK_FRAME.fullmatch, self.lines if outside_torch else ()))
            frame = next((each for each in frames if not _TORCHS_OWN_FILE.search(each["path"])), frame)
            return SourceLine(frame["path"], int(frame["line"]))
        if not self.file:
            return None
        text = "".join(self.lines).encode(errors="surrogateescape")
        return SourceLine(self.file, self.first_line + text.count(b"\n", 0, self.start))


class SourceLines:
    """Reads each debug record once, on demand. A damaged record gives no line, and is not an error."""

    def __init__(self, model: Model) -> None:
        self._records = model.records
        self._spans: dict[str, list[_Span]] = {}

    def of(self, method: Method, position: int) -> SourceLine | None:
        """The line of an instruction, in a model saved with `_save_mobile_debug_info=True`."""
        with contextlib.suppress(FormatError, *MALFORMED):
            return self._spans_by_tag[self._tags[self.handle_of(method, position)]].locate()
        return None

    def handle_of(self, method: Method, position: int) -> int | None:
        handles = self._handles.get(method.qualified_name, [])
        return handles[position] if position < len(handles) else None

    def at(self, record: str, offset: int) -> SourceLine | None:
        """The line that the saved TorchScript was compiled from, at an offset in one of its records."""
        with contextlib.suppress(FormatError, *MALFORMED):
            return self._span_at(record + DEBUG_SUFFIX, offset).locate(outside_torch=True)
        return None

    def of_operator(self, operator: str) -> SourceLine | None:
        """For a model saved without that option: the line that calls an operator, if only one line does."""
        call = re.compile(re.escape(call_in_source(operator).encode(errors="surrogateescape")))
        lines = set()
        with contextlib.suppress(FormatError, *MALFORMED):
            for record in self._debug_records:
                for match in call.finditer(self._records.get(record.removesuffix(DEBUG_SUFFIX), b"")):
                    lines.add(self._span_at(record, match.start()).locate())
        return lines.pop() if len(lines) == 1 else None

    @cached_property
    def is_traced(self) -> bool:
        with contextlib.suppress(FormatError, *MALFORMED):
            spans = (span for record in self._debug_records for span in self._spans_in(record))
            return any(span.lines and STACK_FRAME.fullmatch(span.lines[0]) for span in spans)
        return False

    @cached_property
    def _debug_records(self) -> list[str]:
        return [name for name in self._records if name.startswith("code/") and name.endswith(DEBUG_SUFFIX)]

    @cached_property
    def _handles(self) -> dict[str, list[int]]:
        """For each method, the debug handle of each instruction."""
        with contextlib.suppress(FormatError, *MALFORMED):
            _, *methods = unpickler.loads(self._records["mobile_debug_handles.pkl"])
            return {name: list(untagged(handles)) for name, ((_, (handles,)),) in methods}
        return {}

    @cached_property
    def _tags(self) -> dict[int | None, int]:
        """The tag of each handle's span."""
        with contextlib.suppress(FormatError, *MALFORMED):
            nodes = unpickler.loads(self._records["callstack_debug_map.pkl"])
            return {handle: tag for handle, tag, *_ in nodes if type(handle) is type(tag) is int}
        return {}

    @cached_property
    def _spans_by_tag(self) -> dict[int | None, _Span]:
        spans = (span for record in self._debug_records for span in self._spans_in(record))
        return {span.tag: span for span in spans if span.tag is not None}

    def _span_at(self, record: str, offset: int) -> _Span:
        spans = self._spans_in(record)
        return spans[bisect_right(spans, offset, key=lambda span: span.code_offset) - 1]

    def _spans_in(self, record: str) -> list[_Span]:
        if record not in self._spans:
            self._spans[record] = list(_read_spans(unpickler.loads(self._records[record])))
        return self._spans[record]


def _read_spans(table: Any) -> Iterator[_Span]:
    strings, entries = table[1:] if table and table[0] == STRING_TABLE else (None, table)
    lines_by_id: dict[int, list[str]] = {}  # many entries share one text
    for offset, ((text, file, first_line), start, _), *tag in entries:
        if id(text) not in lines_by_id:
            if strings is None:
                lines_by_id[id(text)] = text.splitlines(keepends=True)
            else:
                lines_by_id[id(text)] = [strings[index] for index in untagged(text)]
        file = file if strings is None else strings[file]
        name = file if isinstance(file, str) else ""
        yield _Span(offset, tag[0] if tag else None, lines_by_id[id(text)], name, first_line, start)
