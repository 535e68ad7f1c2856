"""One result in full: its error, expected against actual, and the device's log."""

from collections.abc import Iterator
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from assetgen.devices.protocol import Returned
from assetgen.jobs.runs.failure import contrast_outputs
from assetgen.jobs.runs.repro import write_repro
from assetgen.jobs.runs.run import DEFAULT_TIMEOUT
from assetgen.runs.explanation import REMEDY
from assetgen.runs.results import Contrast, Outcome, Result
from assetgen.tui import marks
from assetgen.tui.content import BAD, GOOD, HEADING, NONE, cell, text
from assetgen.tui.dialogs.dialog import Dialog
from assetgen.tui.widgets.lines import Lines
from assetgen.tui.widgets.notes import Note, Notes
from assetgen.tui.widgets.table import Column, Table
from assetgen.tui.workbench import Workbench

_NO_EVIDENCE = "A run's record does not keep all the outputs. Press r to run it again."
_REPORT_IT = "w writes a folder that repeats this, to send with a report."
_REMEDIES = {
    Outcome.WRONG_VALUE: f"If another device passes, the fault is this runtime's. {_REPORT_IT}",
    Outcome.ERROR: f"The Assets tab shows whether the file fits this runtime. {_REPORT_IT}",
    Outcome.CRASHED: f"The log below has the runner's last words. {_REPORT_IT}",
    Outcome.TIMED_OUT: "If it is only slow, give it longer with `assetgen run --timeout`.",
    Outcome.UNEXPECTED_PASS: "Remove the case's expected failure, or its entry in known-failures.",
    Outcome.FLAKY: "If it cannot be mended, list it in known-failures with `flaky = true`.",
}


class FailureReport(Dialog[bool]):
    """Its answer is whether to run the file again."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("w", "write", "Write repro folder"),
        Binding("r", "again", "Run again"),
        Binding("C", "copy", "Copy"),
        Binding("tab", "app.focus_next", "Next panel"),
    ]

    def __init__(self, result: Result, workbench: Workbench, *, can_run: bool = True) -> None:
        super().__init__(f"{result.asset}::{result.case}")
        self._result = result
        self._can_run = can_run
        self._workbench = workbench
        absent = _NO_EVIDENCE if result.outcome.fails() else "Outputs and logs are kept only for failures."
        self._error = Notes("Result", name_in_css="error")
        self._values: Table[Contrast] = Table(
            "Expected against actual",
            [
                Column("", 9, _agreement),
                Column("place", 16, lambda row: row.place, grows_to=24),
                Column("expected", 20, lambda row: row.expected, grows_to=44),
                Column("actual", 20, lambda row: row.actual, grows_to=200),
            ],
            name_in_css="values",
            identity=lambda row: row.place,
            placeholder="Reading…" if result.evidence else absent,
        )
        self._device_log = Notes(
            "Log of the runner",
            name_in_css="log",
            placeholder="The device logged nothing." if result.evidence else "The record has no log of it.",
        )

    def compose_body(self) -> ComposeResult:
        yield self._error
        if self._has_values:
            yield self._values
        yield self._device_log

    @property
    def _has_values(self) -> bool:
        """A case that never returned has none to set beside the expected ones."""
        evidence = self._result.evidence
        return (
            isinstance(evidence.reply, Returned)
            if evidence
            else self._result.outcome is Outcome.WRONG_VALUE or bool(self._result.values)
        )

    def on_mount(self) -> None:
        self._error.show(self._notes())
        self.set_class(not self._has_values, "-no-values")
        evidence = self._result.evidence
        self._device_log.show((evidence.log if evidence else self._result.log).splitlines())
        if self._result.values and not evidence:
            self._values.set_title("Expected against actual: the values that differ most")
            self._values.show(self._result.values)
        if self._result.evidence and self._has_values:
            self._workbench.jobs.start(
                "contrast",
                None,
                lambda job: contrast_outputs(self._result),
                self._show_values,
                on_stopped=self._values.set_placeholder,
            )

    def on_unmount(self) -> None:
        self._workbench.jobs.drop("contrast")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._can_run or action != "again"

    def action_copy(self) -> None:
        self.app.copy_to_clipboard((self.focused if isinstance(self.focused, Lines) else self._error).copied)

    def action_again(self) -> None:
        self.answer(True)

    def action_write(self) -> None:
        options, app = self._workbench.options, self.app
        if not self._result.evidence:
            app.notify(_NO_EVIDENCE if self._result.outcome.fails() else "This case did not fail.")
            return
        self._workbench.jobs.start(
            f"repro {id(self._result)}",
            "Writing the repro folder",
            lambda job: write_repro(
                self._result,
                options.workspace.local_folder("repro"),
                timeout=DEFAULT_TIMEOUT,
            ),
            lambda folder: app.notify(f"Wrote {folder}", timeout=15),
        )

    def _show_values(self, rows: list[Contrast]) -> None:
        self._values.set_placeholder("The file stores no expected output.")
        self._values.show(rows)

    def _notes(self) -> Iterator[Note]:
        result = self._result
        cause, *others = result.message.splitlines() or [""]
        remedies = [line.removeprefix(REMEDY) for line in others if line.startswith(REMEDY)]
        if cause:
            yield "cause", text(cause, HEADING)
        if remedy := next(iter(remedies), _REMEDIES.get(result.outcome)):
            yield "remedy", remedy
        place = text(f" on {result.device} ({result.runtime}, {result.backend})")
        yield "outcome", marks.outcome(result.outcome) + place
        yield from (("", line) for line in others if line.strip() and line != f"{REMEDY}{remedy}")
        if result.driver:
            yield "driver", result.driver
        if result.worst_error is not None:
            yield "worst error", f"{result.worst_error:.3g}"
        if result.source:
            yield "source", result.source


def _agreement(row: Contrast) -> Content:
    if row.differs is None:
        return NONE
    return cell("✗ differs", BAD) if row.differs else cell("✓ agrees", GOOD)
