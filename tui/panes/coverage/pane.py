"""How much of a production list the assets cover, and which operators are the gaps."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content

from assetgen.coverage.level import PRESENT
from assetgen.coverage.production import DEFAULT_NAME
from assetgen.documents.text import counted
from assetgen.tui.content import BAD, GOOD, NONE, QUIET, cell
from assetgen.tui.data.background import background_reader
from assetgen.tui.data.operator_table import (
    LevelFigures,
    OperatorRow,
    OperatorTable,
    OperatorTables,
    tabulate_operators,
)
from assetgen.tui.dialogs.questions import Picker, Prompt
from assetgen.tui.jobs import Job
from assetgen.tui.panes.coverage.bars import CoverageBars
from assetgen.tui.panes.pane import NO_FILES, Pane, ShowGraph
from assetgen.tui.widgets.chip import Chip
from assetgen.tui.widgets.lines import Lines
from assetgen.tui.widgets.table import Column, Table
from assetgen.tui.workbench import Workbench

_ANOTHER = "Another file…"


class CoveragePane(Pane):
    HELP = (
        "The operators of a production list, heaviest gaps first. An operator's weight is the number of "
        "models that use it.\n\n"
        "present: it is in the bytecode.\n"
        "checked: a passing case targets it, executes it and has its result compared.\n"
        "passed: the latest result of such a case on that device is a pass."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "enter", "open", "Graph", False, tooltip="Go to the operator's line in a case that covers it"
        ),
        Binding("p", "platform", "Platform", False, tooltip="Count the assets of the next platform"),
        Binding("v", "level", "Level", False, tooltip="Put the gaps of the next level first"),
        Binding("o", "list", "List", False, tooltip="Choose the production list"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next column; a click on a heading does too"),
        Binding("S", "reverse", "Reverse", False, tooltip="Reverse the order"),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._measured: tuple[object, object] = (None, None)
        self._tables: dict[str, OperatorTable] = {}
        self._platform, self._level = "", PRESENT
        self._lists: dict[Path | None, None] = {None: None}
        self._chips = Chip("p", "platform"), Chip("v", "gaps in"), Chip("o", "list")
        self._bars = CoverageBars()
        self._table: Table[OperatorRow] = Table(
            "Operators",
            [],
            name_in_css="production",
            identity=lambda row: row.operator,
            words=lambda row: f"{row.operator} {row.place.title if row.place else ''}",
            placeholder="Reading…",
        )

    @property
    def main(self) -> Lines:
        return self._table

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._chips, classes="chips")
        yield VerticalScroll(self._bars, id="bars", can_focus=False)
        yield self._table

    def sync(self) -> None:
        bench = self.workbench
        overview, production, file = bench.overview, bench.production, bench.production_file
        if not (overview and production) or (
            self._measured[0] is overview and self._measured[1] is production
        ):
            return
        self._measured, self._lists[file] = (overview, production), None
        self._chips[2].show(file.name if file else "default")
        if not overview.files:
            self._table.set_placeholder(NO_FILES)
            self._use(OperatorTables({}, ()))
            return

        def measure(job: Job) -> OperatorTables:
            with background_reader() as reader:
                files = [each.path for each in overview.files]
                return reader.call(tabulate_operators, files, self.options.workspace, file, overview.devices)

        self._table.set_placeholder("Measuring…")
        self.jobs.start("coverage", "Measuring coverage", measure, self._use, on_stopped=self._give_up)

    def action_open(self) -> None:
        self._table.action_open()

    def on_lines_opened(self) -> None:
        if (row := self._table.current) and row.place:
            self.post_message(ShowGraph(row.place.file, row.place.name, row.operator))
        elif row:
            self.notify(f"No {self._platform} asset has {row.operator}, so there is no graph to show.")

    def action_platform(self) -> None:
        self._platform = _following(self._platform, list(self._tables))
        self._fill(from_top=True)

    def action_level(self) -> None:
        if table := self._tables.get(self._platform):
            self._level = _following(self._level, [level.name for level in table.levels])
            self._fill(from_top=True)

    def action_sort(self) -> None:
        self._table.sort_by_next()

    def action_reverse(self) -> None:
        self._table.reverse()

    def action_list(self) -> None:
        def use_typed(path: str | None) -> None:
            if path:
                self.workbench.use_production(Path(os.path.expanduser(path)))  # noqa: PTH111 (it never raises)

        def use_chosen(answer: tuple[Path | str | None] | None) -> None:
            match answer:
                case (str(),):
                    question = "The path of a YAML file with `root_operators`:"
                    self.app.push_screen(Prompt("Production list", question, "Use"), use_typed)
                case (Path() | None as file,):
                    self.workbench.use_production(file)

        choices: list[tuple[str, Path | str | None]] = [(str(f or DEFAULT_NAME), f) for f in self._lists]
        picker = Picker("Production list", [*choices, (_ANOTHER, _ANOTHER)], self.workbench.production_file)
        self.app.push_screen(picker, use_chosen)

    def _use(self, tables: OperatorTables) -> None:
        self.workbench.warn_once(tables.warnings)
        self._tables = dict(tables.by_platform)
        self._table.set_placeholder("None of the files can be read." if tables.warnings else NO_FILES)
        if self._platform not in self._tables:
            self._platform = next(iter(self._tables), "")
        self._fill(from_top=False)

    def _give_up(self, reason: str) -> None:
        self._use(OperatorTables({}, ()))  # old figures must not stand under a new list's name
        self._table.set_placeholder(f"{reason} Ctrl+R measures again.")

    def _fill(self, *, from_top: bool) -> None:
        table = self._tables.get(self._platform, OperatorTable([], []))
        if all(level.name != self._level for level in table.levels):
            self._level = PRESENT
        self._chips[0].show(self._platform)
        self._chips[1].show(self._level)
        self._bars.show(table.levels, len(table.rows))
        gaps = sum(self._level not in row.levels for row in table.rows)
        self._table.set_title(f"Operators: {counted(gaps, 'gap')}" if table.rows else "Operators")
        self._table.show(table.gaps_first(self._level), _columns(table.levels))
        if from_top:
            self._table.move_to(0)


def _following(current: str, names: Sequence[str]) -> str:
    return names[(names.index(current) + 1) % len(names)] if current in names else current


def _columns(levels: Sequence[LevelFigures]) -> list[Column[OperatorRow]]:
    def of_level(level: LevelFigures) -> Column[OperatorRow]:
        title = level.device or level.name
        return Column(
            title,
            min(max(len(title) + 1, 6), 15),
            lambda row: cell("✓ yes", GOOD) if level.name in row.levels else cell("✗ no", BAD),
            order=lambda row: level.name in row.levels,
        )

    return [
        Column("operator", 24, lambda row: row.operator, grows_to=30, order=lambda row: row.operator),
        Column("weight", 8, lambda row: f"{row.weight:,}", is_number=True, order=lambda row: -row.weight),
        *map(of_level, levels),
        Column("covered by", 12, _place, grows_to=200, is_optional=True),
    ]


def _place(row: OperatorRow) -> Content:
    if not row.place:
        return NONE
    return cell(row.place.title) + cell(f" +{row.users - 1}" if row.users > 1 else "", QUIET)
