"""Runs side by side: the list of past ones, what changed between two, and one case over them all."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.content import Content

from assetgen.documents.text import first_line
from assetgen.jobs.results.records import PastResult
from assetgen.jobs.runs.history import PastRun
from assetgen.runs.changes import CaseChange, ChangeKind, RunChanges
from assetgen.runs.results import Result
from assetgen.tui import marks
from assetgen.tui.content import BAD, GOOD, NONE, QUIET, WARN, cell, moment, text
from assetgen.tui.dialogs.dialog import Dialog
from assetgen.tui.panes.runs.failure import FailureReport
from assetgen.tui.widgets.notes import Notes
from assetgen.tui.widgets.table import Column, Table, fitted
from assetgen.tui.workbench import Workbench


class PastRuns(Table[PastRun]):
    def __init__(self) -> None:
        super().__init__(
            "Past runs",
            [],
            name_in_css="past",
            identity=lambda run: run.record,
            words=lambda run: f"{describe(run)} {marks.search_words(run.tally)}",
            placeholder="No run is recorded in this workspace.",
        )

    def fill(self, runs: Sequence[PastRun]) -> None:
        columns: list[Column[PastRun]] = [
            Column("started", 16, lambda run: moment(run.started)),
            fitted("label", runs, lambda run: run.caption or NONE, widest=20),
            fitted("devices", runs, lambda run: ", ".join(run.devices), widest=400),
            Column("outcome", 14, lambda run: marks.tally_in_full(run.tally), grows_to=200),
        ]
        self.show(runs, columns)


def describe(run: PastRun) -> str:
    return "  ".join(filter(None, [moment(run.started), run.caption, ", ".join(run.devices)]))


class ChangesDialog(Dialog[None]):
    """Enter on a row opens its result."""

    def __init__(self, changes: RunChanges, workbench: Workbench) -> None:
        super().__init__("What changed")
        self._changes, self._workbench = changes, workbench
        rows = changes.changes
        self._heading_notes = Notes("Runs", name_in_css="error")
        self._table: Table[CaseChange] = Table(
            "Changes",
            [
                fitted("change", rows, _kind),
                fitted("case", rows, lambda row: f"{row.asset}::{row.result.case}"),
                fitted("device", rows, lambda row: row.result.place),
                fitted("outcome", rows, lambda row: row.transition),
                fitted("cause", rows, lambda row: cell(row.cause, QUIET), widest=200),
            ],
            name_in_css="differences",
            identity=id,
            placeholder="No case has changed.",
        )

    def compose_body(self) -> ComposeResult:
        yield self._heading_notes
        yield self._table

    def on_mount(self) -> None:
        changes = self._changes
        verdict = text(changes.verdict, BAD if changes.regressions else GOOD)
        self._heading_notes.show(
            [("from", changes.before.title), ("to", changes.after.title), *changes.notes, verdict]
        )
        self._table.show(changes.changes)
        self._table.focus()

    def on_lines_opened(self) -> None:
        if change := self._table.current:
            self.app.push_screen(FailureReport(change.result, self._workbench, can_run=False))


class CaseHistoryDialog(Dialog[None]):
    """Enter on a row opens its result."""

    def __init__(self, result: Result, rows: Sequence[PastResult], workbench: Workbench) -> None:
        super().__init__(f"History of {result.asset}::{result.case}")
        self._rows, self._workbench = rows, workbench
        self._table: Table[PastResult] = Table(
            "The newest first",
            [
                Column("started", 16, lambda row: moment(row.run.started)),
                fitted("label", rows, lambda row: row.run.caption or NONE),
                fitted("device", rows, lambda row: row.result.device),
                fitted("outcome", rows, lambda row: marks.outcome(row.result.outcome)),
                fitted("runtime", rows, lambda row: row.result.runtime),
                Column("file", 8, lambda row: row.result.sha256[:8]),
                Column("message", 8, lambda row: cell(first_line(row.result.message), QUIET), grows_to=200),
            ],
            name_in_css="history",
            identity=id,
            placeholder="No recorded run has this case.",
        )

    def compose_body(self) -> ComposeResult:
        yield self._table

    def on_mount(self) -> None:
        self._table.show(self._rows)

    def on_lines_opened(self) -> None:
        if row := self._table.current:
            self.app.push_screen(FailureReport(row.result, self._workbench, can_run=False))


def _kind(change: CaseChange) -> Content:
    if change.is_regression:
        return cell(f"✗ {change.kind.value}", BAD)
    return cell("✓ fixed", GOOD) if change.kind is ChangeKind.FIXED else cell(f"~ {change.kind.value}", WARN)
