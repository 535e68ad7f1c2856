"""How much of a production list the assets cover, and which operators are the gaps."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from assetgen.coverage.level import PRESENT
from assetgen.coverage.production import DEFAULT_NAME
from assetgen.documents.text import counted
from assetgen.jobs.background import background_reader
from assetgen.jobs.coverage.kept_reports import OperatorReport, ReportRow
from assetgen.jobs.coverage.operator_table import (
    OperatorRow,
    OperatorTable,
    OperatorTables,
    Place,
    tabulate_operators,
)
from assetgen.jobs.coverage.production import open_production
from assetgen.tui.content import QUIET, cell, moment
from assetgen.tui.dialogs.paths import PathPrompt, typed_path
from assetgen.tui.dialogs.questions import Picker
from assetgen.tui.jobs import Job
from assetgen.tui.panes.coverage.bars import CoverageBars
from assetgen.tui.panes.coverage.views import (
    CATEGORY_COLUMNS,
    COVERED_BY,
    REPORT_COLUMNS,
    CategoryRow,
    by_category,
    operator_columns,
)
from assetgen.tui.panes.pane import NO_FILES, Pane, ShowGraph
from assetgen.tui.widgets.chip import Chip
from assetgen.tui.widgets.lines import Lines
from assetgen.tui.widgets.table import Table
from assetgen.tui.workbench import Workbench

_ANOTHER = "Another file…"
_OPERATORS, _CATEGORIES = "operators", "categories"


class _CoverageTable(Table[Any]):
    """Its rows are operators, categories or those of a report."""

    def __init__(self) -> None:
        super().__init__(
            "Operators",
            [],
            name_in_css="production",
            identity=lambda row: row.name if isinstance(row, CategoryRow) else row.operator,
            words=_words,
            placeholder="Reading…",
        )

    def clicked(self, x: int) -> bool:
        column, row = self.column_at(x), self.current
        has_more = bool(row and column and column.title == COVERED_BY and len(row.places) > 1)
        if has_more:
            self.app.simulate_key("plus")
        return has_more


def _words(row: OperatorRow | CategoryRow | ReportRow) -> str:
    if isinstance(row, OperatorRow):
        place, category = row.place.title if row.place else "", row.category.replace(" ", "-")
        return " ".join([row.operator, place, f"in:{category}", *row.on_devices.values()])
    return row.name if isinstance(row, CategoryRow) else f"{row.operator} {row.state} {row.detail}"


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
        Binding("plus", "cases", "Cases", tooltip="Choose among all the cases that have the operator"),
        Binding("c", "view", "View", False, tooltip="Show the categories, or the last audit or port"),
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
        self._platform = self._level = ""
        self._lists: dict[Path | None, None] = {None: None}  # an ordered set; None is the default list
        self._chips = Chip("p", "platform"), Chip("v", "gaps in"), Chip("o", "list"), Chip("c", "view")
        self._bars = CoverageBars()
        self._reports: dict[str, OperatorReport] = {}
        self._view = _OPERATORS
        self._table = _CoverageTable()
        self._why = Static(id="why")

    @property
    def main(self) -> Lines:
        return self._table

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._chips, classes="chips")
        yield VerticalScroll(self._bars, id="bars", can_focus=False)
        yield self._table
        yield self._why

    def sync(self) -> None:
        bench = self.workbench
        overview, production, file = bench.overview, bench.production, bench.production_file
        is_measured = self._measured[0] is overview and self._measured[1] is production
        if is_measured or not (overview and production):
            return
        self._measured = overview, production
        self._lists[file] = None
        self._chips[2].show(file.name if file else "default")
        if not overview.files:
            self._table.set_placeholder(NO_FILES)
            self._use(OperatorTables({}, ()))
            return

        def measure(job: Job) -> OperatorTables:
            with background_reader() as reader:
                files = [model.path for model in overview.files]
                return reader.call(tabulate_operators, files, self.options.workspace, file, overview.devices)

        self._table.set_placeholder("Measuring…")
        self.jobs.start("coverage", "Measuring coverage", measure, self._use, on_stopped=self._give_up)

    def action_open(self) -> None:
        self._table.action_open()

    def on_lines_opened(self) -> None:
        match self._table.current:
            case CategoryRow(name):
                self._view = _OPERATORS
                self._fill(from_top=True)
                self._table.search(f"in:{name.replace(' ', '-')}")
            case OperatorRow(operator=operator, place=Place(file, name)):
                self.post_message(ShowGraph(file, name, operator))
            case OperatorRow(operator=operator, why_gap=why):
                self.notify(f"No {self._platform} asset has {operator}, so there is no graph to show: {why}.")

    def on_lines_moved(self) -> None:
        row = self._table.current
        why = ""
        if isinstance(row, OperatorRow):
            why = row.why_gap
        elif isinstance(row, ReportRow):
            why = row.detail
        self._why.update(cell(why, QUIET), layout=False)

    def action_cases(self) -> None:
        row = self._table.current
        if isinstance(row, OperatorRow) and row.places:

            def show(answer: tuple[Place] | None) -> None:
                if answer:
                    self.post_message(ShowGraph(answer[0].file, answer[0].name, row.operator))

            choices = [(place.title, place) for place in row.places]
            self.app.push_screen(Picker(f"Cases with {row.operator}", choices), show)

    def action_view(self) -> None:
        self._view = _following(self._view, [_OPERATORS, _CATEGORIES, *self._reports])
        self._table.search("")
        self._fill(from_top=True)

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
        def use_typed(path: str) -> None:
            open_production(typed_path(path))
            self.workbench.use_production(typed_path(path))

        def use_chosen(answer: tuple[Path | str | None] | None) -> None:
            match answer:
                case (str(),):
                    question = "The path of a YAML file with `root_operators`:"
                    self.app.push_screen(PathPrompt("Production list", question, "Use", use_typed))
                case (Path() | None as file,):
                    self.workbench.use_production(file)

        choices: list[tuple[str, Path | str | None]] = [(str(f or DEFAULT_NAME), f) for f in self._lists]
        picker = Picker("Production list", [*choices, (_ANOTHER, _ANOTHER)], self.workbench.production_file)
        self.app.push_screen(picker, use_chosen)

    def _use(self, tables: OperatorTables) -> None:
        self.workbench.warn_once(tables.warnings)
        if tables.selected_ops:
            names = (file.name for file in (self.workbench.production_file, tables.selected_ops) if file)
            self._chips[2].show(" in ".join(names))
        self._tables = dict(tables.by_platform)
        self._reports = {report.name: report for report in tables.reports}
        if self._view not in (_OPERATORS, _CATEGORIES, *self._reports):
            self._view = _OPERATORS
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
            # It opens on the first level at which there is work to do.
            with_gaps = (level.name for level in table.levels if level.covered < len(table.rows))
            self._level = next(with_gaps, PRESENT if table.levels else "")
        self._chips[0].show(self._platform)
        self._chips[1].show(self._level)
        self._bars.show(table.levels, len(table.rows))
        self._chips[3].show(self._view)
        if report := self._reports.get(self._view):
            self._table.set_title(f"The last {report.name}, of {moment(report.made)}: {report.summary}")
            self._table.show(report.rows, REPORT_COLUMNS)
        elif self._view == _CATEGORIES:
            self._table.set_title(f"Categories, by how much is {self._level}")
            self._table.show(by_category(table.rows, self._level), CATEGORY_COLUMNS)
        else:
            gaps = sum(self._level not in row.levels for row in table.rows)
            state = (
                f"{counted(gaps, 'gap')} in {self._level}"
                if gaps
                else f"all {len(table.rows):,} are {self._level}"
            )
            self._table.set_title(f"Operators: {state}" if table.rows else "Operators")
            self._table.show(table.gaps_first(self._level), operator_columns(table.levels, self._level))
        if from_top:
            self._table.move_to(0)


def _following(current: str, names: Sequence[str]) -> str:
    return names[(names.index(current) + 1) % len(names)] if current in names else current
