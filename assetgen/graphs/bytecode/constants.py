"""Spells a method's constants."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from assetgen.graphs.lines import quoted
from assetgen.ptl.dtypes import DTYPES
from assetgen.ptl.inert import Instance, PickledCall, Storage, untagged

_DTYPE_NAMES = {dtype.storage: dtype.name for dtype in DTYPES}
_MANGLING = re.compile(r"___torch_mangle_\d+\.")
_MAX_ITEMS = 1000  # in one constant, at all depths together


def type_name(qualified: object) -> str:
    """Without the counters by which torch tells classes of one name apart, which differ between exports."""
    return _MANGLING.sub("", str(qualified))


def spell_constant(value: Any) -> str:
    return _Speller().spell(value)


class _Speller:
    def __init__(self) -> None:
        self._items_left = _MAX_ITEMS

    def spell(self, value: Any) -> str:
        self._items_left -= 1
        match untagged(value):
            case str(text):
                return quoted(text)
            case list(items):
                return f"[{self._join(map(self.spell, items), len(items))}]"
            case tuple(items):
                return f"({self._join(map(self.spell, items), len(items))}{',' * (len(items) == 1)})"
            case dict(table):
                pairs = (f"{self.spell(key)}: {self.spell(item)}" for key, item in table.items())
                return f"{{{self._join(pairs, len(table))}}}"
            case PickledCall(_, (Storage(kind), _, tuple(shape), *_)):
                return f"<{_DTYPE_NAMES.get(kind.name, kind.name)} tensor {self.spell(list(shape))}>"
            case PickledCall(function, arguments):
                return f"{function.name}({self._join(map(self.spell, arguments), len(arguments))})"
            case Instance(cls):
                return f"<{type_name(cls)}>"
            case other:
                return str(other)

    def _join(self, items: Iterable[str], count: int) -> str:
        shown = list(islice(items, max(self._items_left, 0)))
        return ", ".join(shown if len(shown) == count else [*shown, f"<{count - len(shown)} more>"])
