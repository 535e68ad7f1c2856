"""Starts runs, and shows the present one or a past one."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

import assetgen
from assetgen.documents.text import counted, first_line
from assetgen.jobs.assets.overview import Overview
from assetgen.jobs.call_options import inputs_for
from assetgen.jobs.choices import require_device
from assetgen.jobs.results.diff import results_diff
from assetgen.jobs.results.records import EXPORTS, case_history, export_run, label_run
from assetgen.jobs.runs.history import Tally
from assetgen.jobs.runs.run import RunReport
from assetgen.runs.results import Result, Run
from assetgen.tui import marks
from assetgen.tui.content import QUIET, cell, moment
from assetgen.tui.dialogs.questions import Picker, Prompt
from assetgen.tui.jobs import Job
from assetgen.tui.panes.pane import Pane, ShowGraph
from assetgen.tui.panes.runs.devices import DeviceList
from assetgen.tui.panes.runs.failure import FailureReport
from assetgen.tui.panes.runs.history import CaseHistoryDialog, ChangesDialog, PastRuns, describe
from assetgen.tui.panes.runs.matrix import Matrix
from assetgen.tui.widgets.deck import Deck
from assetgen.tui.widgets.lines import Lines
from assetgen.tui.widgets.table import Column, Table, fitted
from assetgen.tui.workbench import Workbench

_LOOK_SECONDS = 3.0


class RunsPane(Pane):
    HELP = (
        "Choose devices with Space, then press r to run the selection of the Assets tab. The matrix fills "
        "as results arrive, and the cases of its current row are listed with failures first.\n\n"
        "✓ passed, ✗ failed, ~ neither: it ran unchecked, was unsupported, or failed as declared. "
        "A run that is cancelled is not recorded.\n\n"
        "f, c, w and n act on the run that is shown, or on the one under the cursor in Past runs."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "choose", "Choose", tooltip="Choose, drop or set up the device under the cursor"),
        Binding("a", "add", "Add device", False, tooltip="Add a device by its id, such as host:PYTHON"),
        Binding("e", "failure", "Failure", tooltip="Open the next failure; w there writes its repro folder"),
        Binding("f", "repeat", "Repeat failures", False, tooltip="Run this run's failures again"),
        Binding("c", "compare", "Diff", tooltip="Show what changed since an earlier run"),
        Binding("H", "history", "History", False, tooltip="Show this case's results in the recent runs"),
        Binding("L", "layers", "Layers", False, tooltip="Find the layer where this failed case goes wrong"),
        Binding("w", "export", "Export", False, tooltip="Export this run as HTML, Markdown, JUnit or JSON"),
        Binding("n", "label", "Label", False, tooltip="Give this run a label"),
        Binding(
            "d", "details", "Past runs", False, tooltip="Go to the devices or the past runs; Enter opens one"
        ),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._overview: Overview | None = None
        self._last_opened: Result | None = None
        self._devices = DeviceList(workbench)
        self._matrix = Matrix()
        self._cases: Table[Result] = Table(
            "Cases",
            [],
            name_in_css="results",
            identity=lambda result: (result.file, result.case, result.device),
            words=lambda result: f"{result.case} {marks.search_words(Tally.of([result]))} {result.device}",
        )
        self._past = PastRuns()
        self._record: Path | None = None  # of the run in the matrix

    @property
    def main(self) -> Lines:
        return self._matrix if self._matrix.results else self._devices

    def compose(self) -> ComposeResult:
        yield Vertical(self._matrix, self._cases, id="run")
        yield Deck(self._devices, self._past)

    def on_mount(self) -> None:
        self.set_interval(_LOOK_SECONDS, lambda: self._devices.look() if self.display else None)

    def sync(self) -> None:
        overview = self.workbench.overview
        if overview and overview is not self._overview:
            self._overview = overview
            self._past.fill(overview.runs)
            self._devices.look(again=True)

    def source(self) -> str | None:
        return self._cases.current.source if self._cases.current else None

    def lost_by_quitting(self) -> str | None:
        return "A run is under way." if self.jobs.is_active("run") else None

    def start(self, files: Sequence[Path], device_ids: Sequence[str] = ()) -> None:
        ids, inputs = list(device_ids or self.workbench.device_ids), self.options.input_files
        self._launch(
            files,
            ids,
            lambda **rest: assetgen.run(files, devices=ids, inputs=inputs_for(files, inputs), **rest),
        )

    def _launch(self, files: Sequence[Path], ids: Sequence[str], run_with: Callable[..., RunReport]) -> None:
        if self.jobs.is_active("run") or self.jobs.is_active("benchmark"):
            self.notify("The devices are busy. Wait, or press x to cancel.")
            return
        root = self.options.workspace.root

        def run(job: Job) -> None:
            # `all` and `adb` get their real names.
            report = run_with(workspace=root, on_devices=job.send, on_result=job.report)
            job.send(*report.warnings, *map(str, report.errors), report)

        self.jobs.drop("past run")
        self._record = None
        self._matrix.begin(files, ids)
        self._matrix.set_title("Run: under way")
        self.screen.set_focus(self._matrix)
        title = f"Running {counted(len(files), 'file')}" if files else "Repeating the failures"
        self.jobs.start(
            "run",
            title,
            run,
            lambda _: self.workbench.reload(),
            on_items=self._receive,
            on_stopped=self._stop,
        )

    def action_choose(self) -> None:
        if self._devices.has_focus:
            self._devices.action_open()
        else:
            self.query_one(Deck).bring_forward(self._devices)
            self._devices.focus()

    def action_add(self) -> None:
        question = "Its id, such as host:VENV/bin/python, adb:SERIAL, avd:NAME or ios:NAME."
        self.app.push_screen(
            Prompt("Add a device", question, "Add", require_device),
            lambda id_: self._devices.add(id_) if id_ else None,
        )

    def action_failure(self) -> None:
        failures = [
            result
            for results in self._matrix.results.values()
            for result in results
            if result.outcome.fails()
        ]
        if not failures:
            self.notify("Nothing in this run has failed.")
            return
        following = failures.index(self._last_opened) + 1 if self._last_opened in failures else 0
        result = failures[following % len(failures)]
        self._matrix.go_to(result.file)
        self._list_cases()
        self._cases.go_to((result.file, result.case, result.device))
        self._open_result()

    def action_repeat(self) -> None:
        if record := self._chosen_record():
            self._launch([], [], lambda **rest: assetgen.run(failed=record, **rest))

    def action_compare(self) -> None:
        record, runs = self._chosen_record(), self._overview.runs if self._overview else ()
        if record is None:
            return
        # A run that has just ended may not be listed yet.
        start = next((index + 1 for index, run in enumerate(runs) if run.record == record), 0)

        def compare(answer: tuple[Path] | None) -> None:
            if answer:
                self.jobs.start(
                    "changes between runs",
                    "Comparing runs",
                    lambda job: results_diff(answer[0], record, workspace=self.options.workspace.root),
                    lambda changes: self.app.push_screen(ChangesDialog(changes, self.workbench)),
                )

        if choices := [(describe(run), run.record) for run in runs[start:]]:
            self.app.push_screen(Picker("Compare with", choices), compare)
        else:
            self.notify("There is no earlier run to compare with.")

    def action_history(self) -> None:
        if not (result := self._cases.current):
            self.notify("Open a run, and move to one of its cases.")
            return
        self.jobs.start(
            "case history",
            "Reading past runs",
            lambda job: case_history(result.asset, result.case, self.options.workspace),
            lambda rows: self.app.push_screen(CaseHistoryDialog(result, rows, self.workbench)),
        )

    def action_layers(self) -> None:
        result = self._cases.current
        if result and result.outcome.fails() and not result.not_run:
            self.post_message(ShowGraph(Path(result.file), result.case, layers_on=result.device))
        else:
            self.notify("Move to a case that failed on its device.")

    def action_export(self) -> None:
        workspace, production = self.options.workspace, self.workbench.production_file

        def export(record: Path, answer: tuple[str] | None) -> None:
            if answer:
                self.jobs.start(
                    f"export {answer[0]}",
                    "Exporting",
                    lambda job: export_run(record, answer[0], workspace, production),
                    lambda file: self.notify(f"Wrote {file}", timeout=15),
                )

        if record := self._chosen_record():
            choices = [(f"{what} (.{suffix})", suffix) for suffix, what in EXPORTS.items()]
            self.app.push_screen(Picker("Export", choices), partial(export, record))

    def action_label(self) -> None:
        def label(record: Path, words: str | None) -> None:
            if words is not None:
                self.jobs.start(
                    "label", None, lambda job: label_run(record, words), lambda _: self.workbench.reload()
                )

        if record := self._chosen_record():
            self.app.push_screen(
                Prompt("Label this run", "Leave it empty for none.", "Label"), partial(label, record)
            )

    def _chosen_record(self) -> Path | None:
        past = self._past.current
        record = past.record if past and (self._past.has_focus or not self._matrix.results) else self._record
        if record is None:
            self.notify("This needs a run that has been recorded.")
        return record

    @on(Lines.Moved, "#matrix")
    def _list_cases(self) -> None:
        results = self._matrix.results.get(self._matrix.current or "", [])
        ordered = sorted(results, key=lambda result: (not result.outcome.fails(), not result.message))
        self._cases.show(ordered, _columns(results))

    @on(Lines.Opened, "#matrix")
    def _enter_cases(self) -> None:
        self._cases.focus()

    @on(Lines.Opened, "#results")
    def _open_result(self) -> None:
        if result := self._cases.current:
            self._last_opened = result
            self.app.push_screen(
                FailureReport(result, self.workbench),
                lambda again: self.start([Path(result.file)], [result.device]) if again else None,
            )

    @on(Lines.Opened, "#past")
    def _open_past_run(self) -> None:
        def show(run: Run) -> None:
            files = list(dict.fromkeys(result.file for result in run.results))
            self._record = past.record if past else None
            self._matrix.begin(files, run.places)
            self._matrix.add(run.results)
            self._conclude(run)
            if self.display:
                self._matrix.focus()

        if self.jobs.is_active("run"):
            self.notify("A run is under way. Wait, or press x to cancel it.")
        elif past := self._past.current:
            self.jobs.start("past run", None, lambda job: past.load(), show)

    def _receive(self, items: list[Result | RunReport | list[str] | str]) -> None:
        self._matrix.add(item for item in items if isinstance(item, Result))
        for item in items:
            if isinstance(item, list):
                self._matrix.set_devices(item)
            elif isinstance(item, str):
                self.notify(item, severity="warning")
            elif isinstance(item, RunReport):
                self._record = item.record
                self._matrix.set_devices(item.places)
                self._conclude(item)
                if not self.display:
                    self.notify(f"The run has ended: {marks.tally_in_full(Tally.of(item.results)).plain}")
        if any(isinstance(item, Result) and item.file == self._matrix.current for item in items):
            self._list_cases()

    def _conclude(self, run: Run) -> None:
        if run.failures:
            verdict = f"{len(run.failures):,} failed"
        else:
            verdict = "nothing ran" if run.nothing_ran else "none failed"
        label = f" ({run.label})" if run.label else ""
        self._matrix.set_title(
            f"Run of {moment(run.started)}{label}: {counted(len(run.results), 'case')}, {verdict}"
        )
        self._matrix.end()
        if run.failures:
            self._matrix.go_to(run.failures[0].file)
        self._list_cases()
        self._cases.move_to(0)

    def _stop(self, reason: str) -> None:
        self._matrix.set_title(f"Run not recorded. {reason}")
        self._matrix.end()


def _columns(results: Sequence[Result]) -> list[Column[Result]]:
    """Each is as wide as what it holds, so that names are whole before the message gets any room."""
    columns = [
        fitted("outcome", results, lambda result: marks.outcome(result.outcome)),
        fitted("case", results, lambda result: result.case),
    ]
    if len({result.device for result in results}) > 1 or any(result.pool for result in results):
        columns.append(fitted("device", results, lambda result: result.device))
    if any(result.message for result in results):
        columns.append(
            Column("message", 8, lambda result: cell(first_line(result.message), QUIET), grows_to=200)
        )
    return columns
