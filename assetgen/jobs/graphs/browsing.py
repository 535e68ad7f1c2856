"""Ways around a page of a graph: along its values, and with its modules folded."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from assetgen.graphs.lines import Line, one_line

_VALUE = re.compile(r"%[\w.]+")
_TEXT_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|#.*')
_OPENS_A_BLOCK = re.compile(r"\s*(graph|block\d+)\(")


class ShownLine(NamedTuple):
    line: Line
    indices: range  # of the page's lines that it stands for
    folded_module: str | None = None


class ValueLink(NamedTuple):
    value: str
    is_producer: bool
    line_index: int


def with_modules_folded(
    lines: Sequence[Line], modules: Sequence[str], folded: Collection[str]
) -> list[ShownLine]:
    def folded_around(index: int) -> str | None:
        parts = modules[index].split(".") if folded and modules else []
        return next(
            (path for size in range(len(parts)) if (path := ".".join(parts[: size + 1])) in folded), None
        )

    shown: list[ShownLine] = []
    for module, run in groupby(range(len(lines)), folded_around):
        indices = list(run)
        if module is None:
            shown += (ShownLine(lines[index], range(index, index + 1)) for index in indices)
            continue
        first = lines[indices[0]].text
        count = sum(bool(lines[index].operator) for index in indices)
        text = f"{first[: len(first) - len(first.lstrip())]}▸ {module}  # {count:,} node{'s' * (count != 1)}"
        shown.append(ShownLine(Line(one_line(text)), range(indices[0], indices[-1] + 1), module))
    return shown


def links_of(lines: Sequence[Line], index: int) -> list[ValueLink]:
    """The lines that make the values which this one takes, and then those that take what it makes."""
    made, taken = _values_in(lines[index])
    producers, users = [], []
    for other, line in enumerate(lines):
        if other != index and any(value in line.text for value in (*made, *taken)):
            makes, takes = _values_in(line)
            producers += [ValueLink(value, True, other) for value in makes if value in taken]
            users += [ValueLink(value, False, other) for value in takes if value in made]
    return [*producers, *users]


def _values_in(line: Line) -> tuple[list[str], list[str]]:
    code = _TEXT_OR_COMMENT.sub("", line.text)
    made, _, taken = (code, "", "") if _OPENS_A_BLOCK.match(code) else code.rpartition(" = ")
    return _VALUE.findall(made), list(dict.fromkeys(_VALUE.findall(taken)))
