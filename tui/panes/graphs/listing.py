"""A graph's lines, highlighted, with a margin for marks and for the bars of its layers."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

from textual.content import Content, Span

from assetgen.compatibility.findings import Finding
from assetgen.diagnosis.results import LayerResult
from assetgen.graphs.graph import without_overload
from assetgen.graphs.lines import Line
from assetgen.jobs.graphs.browsing import ShownLine, ValueLink, links_of, with_modules_folded
from assetgen.jobs.graphs.overlay import Overlay
from assetgen.jobs.graphs.pages import GraphPage
from assetgen.tui.content import ACCENT, BAD, GOOD, QUIET, WARN, cell
from assetgen.tui.widgets.lines import Lines

_TOKEN = re.compile(
    r'(?P<string>"(?:[^"\\]|\\.)*")|(?P<comment>#.*)|(?P<value>%[\w.]+)|(?P<operator>\w+::[\w.]+)'
    r"|(?P<keyword>\b(?:graph|return|block\d+|[A-Z][A-Z_]+)\b|->)"
    r"|(?P<constant>\b(?:\d[\d.]*(?:e[-+]?\d+)?|True|False|None)\b)"
)
_STYLES = {
    "string": GOOD,
    "comment": f"italic {QUIET}",
    "value": ACCENT,
    "operator": "bold",
    "keyword": "$text-accent",
    "constant": WARN,
}
_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": ACCENT}
_BAR_WIDTH, _LABEL_WIDTH = 6, 8
_MATCH = "reverse"
_LONGEST_HIGHLIGHTED = 2000


def diff_line(line: Line) -> Content:
    return cell(line.text, _DIFF_STYLES.get(line.text[:1], ""))


class GraphView(Lines):
    def __init__(self) -> None:
        super().__init__("Graph", name_in_css="listing", placeholder="Reading…")
        self.page = GraphPage("")
        self._is_diff = False
        self._weights: Mapping[str, int] = {}
        self._family_weights: dict[str, int] = {}
        self._matches: list[int] = []
        self._folded: set[str] = set()
        self._rows: list[ShownLine] = []
        self._overlay: Overlay | None = None
        self._layers: Mapping[int, Sequence[LayerResult]] = {}  # by the position of their instruction

    @property
    def current(self) -> Line | None:
        return self._rows[self.cursor].line if self._rows else None

    @property
    def findings(self) -> list[Finding]:
        """Those of the line under the cursor."""
        return self._findings_of(self._rows[self.cursor]) if self._rows else []

    @property
    def traced_layers(self) -> list[LayerResult]:
        """Those of the line under the cursor."""
        return self._layers_of(self._rows[self.cursor]) if self._rows else []

    @property
    def links(self) -> list[ValueLink]:
        return links_of(self.page.lines, self._place) if self._rows and not self._is_diff else []

    def show(self, page: GraphPage, *, is_diff: bool) -> None:
        self.page, self._is_diff, self.cursor = page, is_diff, 0
        self._folded, self._overlay, self._layers = set(), None, {}
        self._lay_out()
        self.scroll_to(0, 0, animate=False)
        self.move_to(0)

    def lay_over(self, overlay: Overlay) -> None:
        self._overlay, self._layers = overlay, overlay.layers_by_position(self.page.method or "")
        self._lay_out()
        wrong = overlay.study.first_wrong
        places = (i for i, line in enumerate(self.page.lines) if wrong and line.position == wrong.position)
        self.go_to_line(next(places, self._place))

    def go_to_line(self, index: int) -> None:
        """`index` is among the page's lines. The modules around that line are unfolded."""
        if self._folded and index < len(self.page.modules):
            path = self.page.modules[index] + "."
            self._folded = {module for module in self._folded if not path.startswith(module + ".")}
            self._lay_out()
        self.move_to(self._row_of(index), centre=True)

    def fold(self) -> bool:
        """Fold the line's module, or the one around it if that is folded. False if there is none."""
        row = self._rows[self.cursor] if self._rows and self.page.modules else None
        if row is None:
            return False
        own = self.page.modules[row.indices[0]]
        module = row.folded_module.rpartition(".")[0] if row.folded_module else own
        if module:
            self._refold(self._folded | {module})
        return bool(module)

    def fold_all(self) -> None:
        """Fold each module of the first two levels, or unfold everything if anything is folded."""
        modules = {".".join(path.split(".")[:2]) for path in self.page.modules if path}
        self._refold(set() if self._folded else modules)

    def unfold(self) -> bool:
        module = self._rows[self.cursor].folded_module if self._rows else None
        if module:
            self._refold(self._folded - {module})
        return bool(module)

    def use_weights(self, weights: Mapping[str, int]) -> None:
        if weights is not self._weights:
            self._weights, self._family_weights = weights, {}
            for operator, weight in weights.items():
                family = without_overload(operator)
                self._family_weights[family] = max(weight, self._family_weights.get(family, 0))
            self.redraw()

    def weight_of(self, line: Line) -> int | None:
        """TorchScript's own graphs name no overloads, so there the heaviest one stands for them."""
        weights = self._family_weights if line.position is None else self._weights
        return weights.get(line.operator or "")

    def search(self, words: str) -> None:
        super().search(words)
        self._find()
        self.redraw()
        self._go_to_next(self._matches, self.cursor, 1)

    def next_match(self, direction: int) -> None:
        self._go_to_next(self._matches, self.cursor + direction, direction)

    def next_finding(self) -> None:
        self._go_to_next(sorted(set(map(self._row_of, self.page.findings))), self.cursor + 1, 1)

    def move_to(self, index: int, *, centre: bool = False) -> None:
        super().move_to(index, centre=centre)
        passed = bisect_left(self._matches, self.cursor + 1)
        status = f"/{self.search_text} {passed:,} of {len(self._matches):,}  " if self.search_text else ""
        self.set_status(f"{status}line {self.cursor + 1:,}/{self.count:,}" if self.count else "")

    def draw(self, index: int) -> Content:
        row = self._rows[index]
        line = row.line
        code = diff_line(line) if self._is_diff else cell(line.text)
        spans = []
        if not self._is_diff:
            tokens = _TOKEN.finditer(code.plain, 0, _LONGEST_HIGHLIGHTED)
            spans += [Span(*token.span(), _STYLES[token.lastgroup or ""]) for token in tokens]
        if self.search_text:
            matches = re.finditer(re.escape(self.search_text), code.plain, re.IGNORECASE)
            spans += [Span(*match.span(), _MATCH) for match in matches]
        findings = self._findings_of(row)
        is_error = any(finding.is_error for finding in findings)
        return (
            cell(f"{row.indices[0] + 1:{self._number_width}} ", QUIET)
            + (cell("✗", BAD) if is_error else cell("!" if findings else " ", WARN))
            + cell("  " if self.weight_of(line) is None else "◆ ", GOOD)
            + self._draw_bar(row)
            + code.add_spans(spans)
        )

    def _draw_bar(self, row: ShownLine) -> Content:
        if self._overlay is None:
            return cell("")
        if not (layers := self._layers_of(row)):
            return cell(" " * (_BAR_WIDTH + _LABEL_WIDTH + 1))
        length, label, is_wrong = self._overlay.bar(layers)
        whole, eighths = divmod(round(8 * _BAR_WIDTH * length), 8)
        bar = "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
        return cell(f"{label:>{_LABEL_WIDTH}} {bar:{_BAR_WIDTH}}", BAD if is_wrong else ACCENT)

    def _findings_of(self, row: ShownLine) -> list[Finding]:
        return [finding for index in row.indices for finding in self.page.findings.get(index, ())]

    def _layers_of(self, row: ShownLine) -> list[LayerResult]:
        positions = (self.page.lines[index].position for index in row.indices)
        return [layer for place in positions if place is not None for layer in self._layers.get(place, ())]

    @property
    def _place(self) -> int:
        """The page's line that the cursor is on."""
        return self._rows[self.cursor].indices[0] if self._rows else 0

    def _row_of(self, index: int) -> int:
        return max(bisect_right(self._rows, index, key=lambda row: row.indices[0]) - 1, 0)

    def _refold(self, modules: set[str]) -> None:
        place, self._folded = self._place, modules
        self._lay_out()
        self.move_to(self._row_of(place))

    def _lay_out(self) -> None:
        self._rows = with_modules_folded(self.page.lines, self.page.modules, self._folded)
        self.cursor = min(self.cursor, max(len(self._rows) - 1, 0))
        margin = self._number_width + 4 + (_BAR_WIDTH + _LABEL_WIDTH + 1 if self._overlay else 0)
        self.resize_content(len(self._rows), margin + self.page.width)
        self._find()
        self.redraw()

    @property
    def _number_width(self) -> int:
        return max(len(str(len(self.page.lines))), 2)

    def _find(self) -> None:
        wanted, lines = self.search_text.lower(), self.page.lines
        found = (index for index, line in enumerate(lines if wanted else ()) if wanted in line.text.lower())
        self._matches = sorted(set(map(self._row_of, found)))

    def _go_to_next(self, indices: Sequence[int], start: int, direction: int) -> None:
        """From `start` itself, going round at the ends."""
        if not indices:
            self.move_to(self.cursor)
            return
        place = bisect_left(indices, start) if direction > 0 else bisect_left(indices, start + 1) - 1
        self.move_to(indices[place % len(indices)], centre=True)
