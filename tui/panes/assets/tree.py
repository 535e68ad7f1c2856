"""The assets under their categories."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from textual.content import Content

from assetgen.asset.description import MOBILE_PLATFORMS, PLATFORMS
from assetgen.tui import marks
from assetgen.tui.content import ACCENT, HEADING, KEY, NONE, QUIET, cell, size
from assetgen.tui.widgets.table import Column, Table
from assetgen.tui.workbench import Workbench

if TYPE_CHECKING:
    from collections.abc import Callable

    from assetgen.jobs.assets.overview import AssetRow

ROOT, CATEGORY, ASSET = range(3)

_ARROW_COLUMNS = (1, 2)
_PLATFORM_WORDS = {frozenset(MOBILE_PLATFORMS): "mobile", frozenset(PLATFORMS): "all"}


@dataclass(frozen=True, eq=False)
class TreeRow:
    depth: int
    label: str
    assets: Sequence[AssetRow]

    @property
    def asset(self) -> AssetRow | None:
        return self.assets[0] if self.depth == ASSET else None


class AssetTree(Table[TreeRow]):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(
            "Assets",
            [],
            name_in_css="tree",
            identity=lambda node: (node.depth, node.label),
            words=_words,
            placeholder="Reading…",
        )
        self._workbench = workbench
        self._folded: set[str] = set()

    def fill(self) -> None:
        overview = self._workbench.overview
        leaves = [TreeRow(ASSET, asset.name, [asset]) for asset in self._workbench.assets]
        self.show(leaves, self._columns_for(overview.devices if overview else []))

    def select_rows(self, rows: Sequence[TreeRow]) -> Sequence[TreeRow]:
        """A group holds only the assets that match the search. If no name does, operators are searched."""
        leaves = super().select_rows(rows) or [row for row in rows if self._has_operator(row.assets[0])]
        nodes = [TreeRow(ROOT, "all", [leaf.assets[0] for leaf in leaves])] if leaves else []
        for category, group in groupby(leaves, lambda leaf: leaf.assets[0].category):
            members = list(group)
            nodes.append(TreeRow(CATEGORY, category, [leaf.assets[0] for leaf in members]))
            if self.search_text or category not in self._folded:
                nodes += members
        return nodes

    def search(self, words: str) -> None:
        super().search(words)
        if words:
            self.move_to(ASSET)  # the first match stands under the root and its category

    def reveal(self, name: str) -> None:
        if not self.go_to((ASSET, name)):
            self._folded.clear()
            self.fill()
            self.go_to((ASSET, name))

    def clicked(self, x: int) -> bool:
        is_on_arrow = bool(self.current and self.current.depth == CATEGORY and x in _ARROW_COLUMNS)
        if is_on_arrow:
            self.action_open()
        return is_on_arrow

    def action_pan(self, direction: int) -> None:
        """Left and right fold and unfold, where there is no more to see on that side."""
        node = self.current
        scrolls_left = direction < 0 and self.scroll_x > 0
        if node is None or scrolls_left or (direction > 0 and node.depth == ASSET):
            super().action_pan(direction)
        elif node.depth == ASSET:
            self.go_to((CATEGORY, node.assets[0].category))
        else:
            categories = {asset.category for asset in node.assets}
            self._folded = self._folded | categories if direction < 0 else self._folded - categories
            self.fill()

    def action_open(self) -> None:
        node = self.current
        if node and not node.asset:
            self.action_pan(1 if node.assets[0].category in self._folded else -1)
        else:
            super().action_open()

    def _has_operator(self, asset: AssetRow) -> bool:
        summary = self._workbench.summaries.get(asset.files[0]) if asset.files else None
        operators = " ".join(summary.calls).casefold() if summary else ""
        return all(word in operators for word in self.search_text.casefold().split())

    def _columns_for(self, devices: Sequence[str]) -> list[Column[TreeRow]]:
        def of_asset(show: Callable[[AssetRow], Content | str]) -> Callable[[TreeRow], Content | str]:
            return lambda node: show(node.asset) if node.asset else ""

        def on(device: str) -> Column[TreeRow]:
            width = max(7, min(len(device), 24))
            return Column(device, width, of_asset(lambda asset: _result(asset, device)))

        state_width = max([10, *(len(asset.freshness.value) for asset in self._workbench.assets)])
        return [
            Column("asset", 21, self._label_of, grows_to=36),
            Column("for", 7, of_asset(self._platforms), is_optional=True),
            Column("rev", 4, of_asset(_revision), is_number=True, is_optional=True),
            Column("size", 9, _size, is_number=True, is_optional=True),
            Column("state", state_width, of_asset(lambda asset: marks.freshness(asset.freshness))),
            Column("check", 10, of_asset(self._verdict)),
            *map(on, devices),
        ]

    def _label_of(self, node: TreeRow) -> Content:
        marked = sum(asset.name in self._workbench.marked for asset in node.assets)
        mark = cell("●" if marked == len(node.assets) else "○" if marked else " ", KEY)
        if node.asset:
            return mark + "  " + cell(node.label, "" if node.asset.files else QUIET)
        is_folded = node.label in self._folded and not self.search_text
        arrow = "" if node.depth == ROOT else "▸ " if is_folded else "▾ "
        return mark + cell(arrow + node.label, f"{HEADING} {ACCENT}") + cell(f" {len(node.assets)}", QUIET)

    def _platforms(self, asset: AssetRow) -> Content | str:
        summaries = filter(None, map(self._workbench.summaries.get, asset.files))
        declared = (summary.description.platforms for summary in summaries if summary.description)
        platforms = asset.platforms or next(declared, ())
        return _PLATFORM_WORDS.get(frozenset(platforms)) or "+".join(platforms) or NONE

    def _verdict(self, asset: AssetRow) -> Content:
        return marks.verdict([self._workbench.summaries.get(file) for file in asset.files])


def _words(node: TreeRow) -> str:
    asset = node.assets[0]
    has_failed = any(tally and tally.failed for tally in asset.results.values())
    return " ".join([node.label, asset.category, asset.freshness.value, *["failed"] * has_failed])


def _revision(asset: AssetRow) -> Content | str:
    return (
        ",".join(str(revision.number) for revision in asset.stored.current_revisions)
        if asset.stored
        else NONE
    )


def _size(node: TreeRow) -> Content:
    total = sum(asset.files[0].size for asset in node.assets if asset.files)
    return cell(size(total), "" if node.asset else QUIET) if total else NONE


def _result(asset: AssetRow, device: str) -> Content:
    if tally := asset.results.get(device):
        return marks.tally_in_brief(tally)
    return cell("old", QUIET) if device in asset.results else NONE
