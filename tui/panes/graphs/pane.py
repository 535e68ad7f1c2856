"""Browses the graphs of one file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content

from assetgen.graphs.listing import GraphKind
from assetgen.jobs.assets.overview import AssetRow, ModelFile, Overview
from assetgen.jobs.assets.review import revision_file
from assetgen.jobs.graphs.overlay import Overlay, find_overlay
from assetgen.jobs.graphs.pages import VIEWS, GraphPage, Reading
from assetgen.tui.content import ACCENT, BAD, QUIET, WARN, cell, moment
from assetgen.tui.dialogs.questions import Picker
from assetgen.tui.panes.graphs.context import LineNotes, Siblings
from assetgen.tui.panes.graphs.listing import GraphView
from assetgen.tui.panes.graphs.reading import Destination, read
from assetgen.tui.panes.pane import DETAILS, NO_FILES, Pane, Selected, ShowGraph
from assetgen.tui.widgets.chip import Chip
from assetgen.tui.widgets.deck import Deck
from assetgen.tui.widgets.lines import Lines
from assetgen.tui.widgets.table import Column, Table
from assetgen.tui.workbench import Workbench

_ABOUT_VIEWS = {
    "bytecode": "what a phone runs, as a graph",
    "unfolded": "the same, with a line for each read of an attribute",
    "instructions": "the same, step by step, as it is stored",
    "inlined": "TorchScript's graph, before export",
    "profiled": "what desktop torch runs once it is warm",
    "unprofiled": "what it runs with profiling off",
}


class GraphsPane(Pane):
    HELP = (
        "The graphs of one file. `bytecode` is what a phone runs, and `instructions` is the same before it "
        "is made a graph. The other kinds are TorchScript's own, for which torch is started.\n\n"
        "In the margin, ◆ is a production operator, ✗ an error of the check, and ! a warning. In the list, "
        "± is a graph that differs from the compared revision."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f", "file", "File", False, tooltip="Choose the file"),
        Binding("v", "view", "Kind", False, tooltip="Choose the kind of graph"),
        Binding("m", "methods", "Methods", False, tooltip="Switch between the cases and all methods"),
        Binding("c", "compare", "Compare", False, tooltip="Show the differences from another revision"),
        Binding("right_square_bracket", "step(1)", "Next case", tooltip="Show the next case or method"),
        Binding("left_square_bracket", "step(-1)", "Previous", False, tooltip="Show the previous one"),
        Binding("n", "match(1)", "Next match", False, tooltip="Go to the next match of the search"),
        Binding("N", "match(-1)", "Previous match", False, tooltip="Go to the previous match"),
        Binding("e", "finding", "Finding", False, tooltip="Go to the next finding of the check"),
        Binding("enter", "follow", "Follow", tooltip="Go to a value's producer or users, or unfold a module"),
        Binding("minus", "fold", "Fold", False, tooltip="Fold the line's module, or the one around that"),
        Binding("asterisk", "fold_all", "Fold all", False, tooltip="Fold every module, or unfold them all"),
        Binding("L", "layers", "Layers", tooltip="Lay the layers' errors or times over the graph"),
        Binding("w", "calls", "Calls", False, tooltip="Find the operators that the line's operator calls"),
        DETAILS,
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._overview: Overview | None = None
        self._reading: Reading | None = None
        self._file: ModelFile | None = None
        self._against = ""
        self._pages: dict[str, GraphPage] = {}
        self._destination: Destination | None = None
        self._chips = Chip("f"), Chip("v", "kind"), Chip("m"), Chip("c", "diff")
        self._index: Table[GraphPage] = Table(
            "Cases",
            [Column("", 8, self._label, grows_to=200, is_name=True)],
            name_in_css="pages",
            identity=lambda page: page.name,
        )
        self._index.HEADER_HEIGHT = 0
        self._listing = GraphView()
        self._line = LineNotes(workbench)
        self._siblings = Siblings(workbench)

    @property
    def main(self) -> Lines:
        return self._listing

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._chips, classes="chips")
        yield Horizontal(self._index, self._listing, id="browser")
        yield Deck(self._line, self._siblings)

    def sync(self) -> None:
        if production := self.workbench.production:
            self._listing.use_weights(production.counts)
        overview = self.workbench.overview
        if overview is None or overview is self._overview:
            return
        self._overview = overview
        self._siblings.index(overview.files)
        if self._file in overview.files:
            return
        if self._reading and overview.owner_of(self._reading.file):  # it has been regenerated
            self._read(replace(self._reading, against=None))
        elif overview.files:
            self._read(Reading(overview.files[0].path))
        else:
            self._listing.set_placeholder(NO_FILES)

    def follow(self, asset: AssetRow) -> None:
        if asset.files and not (
            self._reading and any(file.path == self._reading.file for file in asset.files)
        ):
            self._read(Reading(asset.files[0].path))

    def source(self) -> str | None:
        return self._listing.current.source if self._listing.current else None

    def way_back(self) -> ShowGraph | None:
        line = self._listing.current
        if self._reading is None:
            return None
        return ShowGraph(self._reading.file, self._listing.page.name or None, line.operator if line else None)

    @property
    def _owner(self) -> AssetRow | None:
        overview = self.workbench.overview
        return overview.owner_of(self._reading.file) if overview and self._reading else None

    def go_to(self, wanted: ShowGraph) -> None:
        self._against, against = wanted.against or ("", None)
        self._read(Reading(wanted.file, against=against), wanted)
        if wanted.layers_on:
            self._find_layers(wanted.file, wanted.name, wanted.layers_on, shows_time=False)

    def action_file(self) -> None:
        choices = [
            (asset.name + (f" ({file.path.parent.name})" if len(asset.files) > 1 else ""), file.path)
            for asset in self.workbench.assets
            for file in asset.files
        ]

        def turn_to(answer: tuple[Path] | None) -> None:
            if answer and self._reading:
                self._read(replace(self._reading, file=answer[0], against=None))
                if self._owner:
                    self.post_message(Selected(self._owner.name))

        if self._reading:
            self.app.push_screen(Picker("File", choices, self._reading.file), turn_to)

    def action_view(self) -> None:
        if reading := self._reading:
            self.app.push_screen(
                Picker(
                    "Kind of graph",
                    [(f"{view:14}{_ABOUT_VIEWS[view]}", view) for view in VIEWS],
                    reading.view,
                ),
                lambda answer: self._read(replace(reading, view=answer[0])) if answer else None,
            )

    def action_methods(self) -> None:
        if self._reading:
            self._read(replace(self._reading, of_methods=not self._reading.of_methods))

    def action_compare(self) -> None:
        reading, owner = self._reading, self._owner
        revisions = owner.stored.revisions if owner and owner.stored else []
        others = [
            revision
            for revision in reversed(revisions)
            if self._file and revision.sha256 != self._file.sha256
        ]
        if not (reading and owner and others):
            self.notify("No other revision of this file is stored.")
            return

        def compare_with(answer: tuple[int | None] | None) -> None:
            if not answer:
                return
            [number] = answer
            if number is not None:
                self._against = f"@{number}"
                self.jobs.start(
                    "graphs",
                    "Finding the revision",
                    lambda job: revision_file(self.options.workspace, owner.name, number),
                    lambda file: self._read(replace(reading, against=file)),
                )
            else:
                self._read(replace(reading, against=None))

        choices: list[tuple[str, int | None]] = [
            (f"revision {other.number}  {moment(other.made)}  {other.reason}", other.number)
            for other in others
        ]
        current = None if reading.against else others[0].number
        self.app.push_screen(Picker("Compare with", [*choices, ("nothing", None)], current), compare_with)

    def action_step(self, direction: int) -> None:
        self._index.action_move(direction)

    def action_match(self, direction: int) -> None:
        self._listing.next_match(direction)

    def action_finding(self) -> None:
        if not self._listing.page.findings:
            if page := next((page for page in self._pages.values() if page.findings), None):
                self._index.go_to(page.name)
                self._turn_page()
            else:
                self.notify("The check found nothing in these graphs.")
        self._listing.next_finding()

    def action_fold(self) -> None:
        if not self._listing.fold():
            self.notify("The file shows no module around this line.")

    def action_fold_all(self) -> None:
        self._listing.fold_all()

    @on(Lines.Opened, "#listing")
    def action_follow(self) -> None:
        if self._listing.unfold():
            return
        lines, words = self._listing.page.lines, {True: "comes from", False: "goes to"}
        choices = [
            (f"{value} {words[is_producer]}  {lines[index].text.strip()}", index)
            for value, is_producer, index in self._listing.links
        ]
        if len(choices) == 1:
            self._listing.go_to_line(choices[0][1])
        elif choices:
            self.app.push_screen(
                Picker("Go to", choices, choices[0][1]),
                lambda answer: self._listing.go_to_line(answer[0]) if answer else None,
            )

    def action_layers(self) -> None:
        reading, name = self._reading, self._listing.page.name
        choices = [
            (
                f"{'Times' if shows_time else 'NaNs' if device == 'host' else 'Errors'} on {device}",
                (device, shows_time),
            )
            for device in dict.fromkeys([*self.workbench.device_ids, "host"])
            for shows_time in (False, True)
        ]

        def find(answer: tuple[tuple[str, bool]] | None) -> None:
            if answer and reading:
                [(device, shows_time)] = answer
                self._find_layers(reading.file, name, device, shows_time=shows_time)

        if reading and reading.kind is GraphKind.BYTECODE and not reading.against:
            self.app.push_screen(Picker("Layers", choices, choices[0][1]), find)
        else:
            self.notify("Layers lie only over the bytecode's own graph.")

    def _find_layers(self, file: Path, case: str | None, device: str, *, shows_time: bool) -> None:
        def show(overlay: Overlay) -> None:
            self.notify(
                overlay.summary, markup=False, severity="information" if overlay.study.is_sound else "warning"
            )
            pages = [page for page in self._pages.values() if page.method == overlay.method]
            if pages and self._reading and self._reading.file == file:
                self._index.go_to(case if case in self._pages else pages[0].name)
                self._turn_page()
                self._listing.lay_over(overlay)
                self._describe_line()

        inputs, root = self.options.input_files, self.options.workspace.root
        self.jobs.start(
            "layers",
            f"Looking at the layers on {device}",
            lambda job: find_overlay(file, case, device, inputs, root, shows_time=shows_time),
            show,
        )

    def action_calls(self) -> None:
        if self._listing.current:
            self.query_one(Deck).bring_forward(self._line)
            self._line.find_calls()
            if self.screen.has_class("-short"):
                self._line.focus()  # which gives it the room for a tree

    @on(Lines.Opened, "#pages")
    def _enter_listing(self) -> None:
        self._listing.focus()

    @on(Lines.Opened, "#siblings")
    def _open_sibling(self) -> None:
        if place := self._siblings.current:
            self.post_message(ShowGraph(place.file, place.name))

    @on(Lines.Moved, "#pages")
    def _turn_page(self) -> None:
        page = self._index.current or GraphPage("")
        if page is not self._listing.page and (page.name or self._listing.page.name):
            self._listing.set_title(page.name or "Graph")
            self._listing.set_placeholder("Reading…" if page.is_pending else page.remark)
            self._listing.show(page, is_diff=bool(self._reading and self._reading.against))
            self._siblings.describe(page.signature)

    @on(Lines.Moved, "#listing")
    def _describe_line(self) -> None:
        listing, line = self._listing, self._listing.current
        weight = listing.weight_of(line) if line else None
        self._line.describe(self._file, line, weight, listing.findings, listing.traced_layers)

    def _read(self, reading: Reading, wanted: ShowGraph | None = None) -> None:
        is_same_file = self._reading and self._reading.file == reading.file
        overview = self.workbench.overview
        files = overview.files if overview else []
        self._file = next((file for file in files if file.path == reading.file), None)
        summary = self.workbench.summaries.get(self._file) if self._file else None
        self._begin(Destination(reading, self._listing.page.name if is_same_file else None))
        self.jobs.start(
            "graphs",
            f"Reading {reading.view} graphs",
            lambda job: read(job, reading, wanted, summary, self.options),
            self._finish,
            on_items=self._receive,
            on_stopped=self._give_up,
        )

    def _begin(self, destination: Destination) -> None:
        reading = self._reading = destination.reading
        self._destination, self._pages = destination, {}
        against = self._against if reading.against else "off"
        noun = "methods" if reading.of_methods else "cases"
        for chip, value in zip(self._chips, (reading.file.stem, reading.view, noun, against), strict=True):
            chip.show(value)
        self._index.set_title(noun.capitalize())
        self._index.search("")
        self._index.show([])
        self._turn_page()
        self._listing.set_placeholder("Reading…")

    def _receive(self, items: Sequence[GraphPage | Destination]) -> None:
        for item in items:
            if isinstance(item, GraphPage):
                self._pages[item.name] = item
            else:
                self._begin(item)
        self._index.show(list(self._pages.values()))
        self._index.display = len(self._pages) != 1
        destination = self._destination
        if destination and destination.page in self._pages:
            self._destination = None
            self._index.go_to(destination.page)
            self._turn_page()
            if destination.operator:
                self._listing.go_to_line(self._listing.page.line_of(destination.operator) or 0)

    def _finish(self, _: None) -> None:
        changed = [page for page in self._pages.values() if page.lines]
        if self._reading and self._reading.against and changed and not self._listing.page.lines:
            self._index.go_to(changed[0].name)

    def _give_up(self, reason: str) -> None:
        stopped = [
            replace(page, is_pending=False, remark=reason) for page in self._pages.values() if page.is_pending
        ]
        self._receive(stopped)
        if not self._pages:
            self._listing.set_placeholder(reason)

    def _label(self, page: GraphPage) -> Content:
        findings = [finding for of_line in page.findings.values() for finding in of_line]
        if findings:
            mark = cell("✗ ", BAD) if any(finding.is_error for finding in findings) else cell("! ", WARN)
        else:
            mark = cell("± " if self._reading and self._reading.against and page.lines else "", ACCENT)
        return mark + cell(page.name, "" if page.lines else QUIET)
