"""A table of records that can be filtered and sorted.

Textual's DataTable measures every cell on each change, which is too slow for a filter that follows typing.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from textual.content import Content, Span

from assetgen.tui.content import cell
from assetgen.tui.widgets.lines import Lines

T = TypeVar("T")


@dataclass(frozen=True)
class Column(Generic[T]):
    title: str
    width: int
    show: Callable[[T], Content | str]
    grows_to: int = 0  # its greatest width, if there is room to spare
    is_number: bool = False
    is_optional: bool = False  # left out, last first, where the table would not fit
    order: Callable[[T], Any] | None = None  # if it can be sorted by
    is_name: bool = False  # cut in the middle, since names that share a start differ at the end


class Table(Lines, Generic[T]):
    HEADER_HEIGHT = 1

    def __init__(
        self,
        title: str,
        columns: Sequence[Column[T]],
        *,
        name_in_css: str,
        identity: Callable[[T], Hashable],
        words: Callable[[T], str] | None = None,
        placeholder: str = "",
    ) -> None:
        """The cursor stays with its row's `identity`. A search looks in its `words`."""
        super().__init__(title, name_in_css=name_in_css, placeholder=placeholder)
        self.rows: Sequence[T] = ()  # as shown
        self._all_rows: Sequence[T] = ()
        self._columns = columns
        self._widths: list[tuple[Column[T], int]] = []
        self._identity = identity
        self._words = words or (lambda row: str(identity(row)))
        self._sorted_by: str | None = None
        self._is_reversed = False
        self._empty_text = placeholder

    @property
    def current(self) -> T | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Sequence[T], columns: Sequence[Column[T]] | None = None) -> None:
        """The cursor follows its row, except from the top, where the rows of most interest arrive."""
        self._all_rows, self._columns = rows, columns or self._columns
        self._rearrange(keep_place=self.cursor > 0)

    def set_placeholder(self, words: str) -> None:
        self._empty_text = words
        super().set_placeholder(words)

    def go_to(self, identity: Hashable) -> bool:
        if self.search_text and self._find(identity) is None:
            self.search("")
        index = self._find(identity)
        if index is not None:
            self.move_to(index)
        return index is not None

    def search(self, words: str) -> None:
        super().search(words)
        self._rearrange(keep_place=not words)

    def matches(self, row: T) -> bool:
        found = self._words(row).casefold()
        return all(word in found for word in self.search_text.casefold().split())

    def select_rows(self, rows: Sequence[T]) -> Sequence[T]:
        kept = list(filter(self.matches, rows)) if self.search_text else list(rows)
        if order := next((column.order for column in self._columns if column.title == self._sorted_by), None):
            kept.sort(key=order)
        return kept[::-1] if self._is_reversed else kept

    def sort_by_next(self) -> None:
        """After the last column comes the order in which the rows were given."""
        titles = [None, *(column.title for column, _ in self._widths if column.order)]
        following = titles.index(self._sorted_by) + 1 if self._sorted_by in titles else 0
        self._sorted_by, self._is_reversed = titles[following % len(titles)], False
        self._rearrange(keep_place=False)

    def reverse(self) -> None:
        self._is_reversed = not self._is_reversed
        self._rearrange(keep_place=False)

    @property
    def copied(self) -> str:
        """Whole, however narrow its columns are."""
        values = [column.show(self.rows[self.cursor]) for column in self._columns] if self.rows else []
        return "\t".join((value if isinstance(value, str) else value.plain).strip() for value in values)

    def column_at(self, x: int) -> Column[T] | None:
        for column, width in self._widths:
            if 0 <= x <= width:
                return column
            x -= width + 1
        return None

    def header_clicked(self, x: int) -> None:
        column = self.column_at(x)
        if column and column.order:
            self._is_reversed = column.title == self._sorted_by and not self._is_reversed
            self._sorted_by = column.title
            self._rearrange(keep_place=False)

    def fit(self) -> None:
        columns = list(self._columns)
        for column in reversed(self._columns):
            if column.is_optional and sum(kept.width + 1 for kept in columns) - 1 > self.room:
                columns.remove(column)
        widths = [column.width for column in columns]
        spare = self.room + 1 - sum(widths) - len(widths)
        while spare > 0:
            growing = [index for index, column in enumerate(columns) if widths[index] < column.grows_to]
            if not growing:
                break
            for index in growing[:spare]:
                widths[index] += 1
            spare -= len(growing)
        self._widths = list(zip(columns, widths, strict=True))
        self.resize_content(len(self.rows), sum(width + 1 for _, width in self._widths) - 1)

    def draw(self, index: int) -> Content:
        return self._join([column.show(self.rows[index]) for column, _ in self._widths])

    def draw_header(self) -> Content:
        arrow = "▴" if self._is_reversed else "▾"
        return self._join([c.title + (arrow if c.title == self._sorted_by else "") for c, _ in self._widths])

    def _join(self, values: Sequence[Content | str]) -> Content:
        words, spans = "", []
        for value, (column, width) in zip(values, self._widths, strict=True):
            content = cell(value) if isinstance(value, str) else value
            if content.cell_length > width:
                content = _shortened(content, width, in_the_middle=column.is_name)
            spare = width - content.cell_length
            before = max(spare - 1, 0) if column.is_number else 0
            start = len(words) + before
            spans += [Span(start + span.start, start + span.end, span.style) for span in content.spans]
            words += f"{' ' * before}{content.plain}{' ' * (spare - before)} "
        return Content(words[:-1], spans)  # in one step, since each `+` would copy the line

    def _find(self, identity: Hashable) -> int | None:
        return next((index for index, row in enumerate(self.rows) if self._identity(row) == identity), None)

    def _rearrange(self, *, keep_place: bool) -> None:
        before, self.rows = self.current, self.select_rows(self._all_rows)
        found = self._find(self._identity(before)) if keep_place and before is not None else None
        self.cursor = found or 0
        self.fit()
        self.move_to(self.cursor)
        is_filtered = bool(self.search_text and self._all_rows)
        super().set_placeholder(
            "Nothing matches. Escape clears the search." if is_filtered else self._empty_text
        )
        self.set_status(f"/{self.search_text}" if self.search_text else "")


def _shortened(content: Content, width: int, *, in_the_middle: bool) -> Content:
    if in_the_middle:
        content = content[: width // 3] + "…" + content[width // 3 + 1 - width :]
    return content.truncate(width, ellipsis=True)


def fitted(
    title: str, rows: Sequence[T], show: Callable[[T], Content | str], *, widest: int = 60
) -> Column[T]:
    """A column as wide as what it holds."""
    widths = ((cell(value) if isinstance(value, str) else value).cell_length for value in map(show, rows))
    return Column(title, min(max([len(title), *widths]), widest), show)
