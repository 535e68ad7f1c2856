"""What a command printed."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from assetgen.jobs.command_process import CommandOutput
from assetgen.tui.content import BAD, GOOD, QUIET, text
from assetgen.tui.dialogs.dialog import Dialog
from assetgen.tui.widgets.notes import Notes

_LONGEST_COMMAND = 300
_MEANINGS = {
    0: "✓ All is well",
    1: "✗ It found something",
    2: "✗ It was refused",
    3: "✗ Something is missing",
}


class OutputDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("C", "copy", "Copy")]

    def __init__(self, command: str, output: CommandOutput) -> None:
        super().__init__(" ".join(command.split()[:2]))
        self._command, self._output = command, output
        self._notes = Notes("", name_in_css="output")

    def compose_body(self) -> ComposeResult:
        yield self._notes

    def on_mount(self) -> None:
        status = self._output.exit_status
        verdict = text(
            f"{_MEANINGS.get(status, '✗ It failed')} (exit status {status}).", BAD if status else GOOD
        )
        command = self._command[:_LONGEST_COMMAND] + "…" * (len(self._command) > _LONGEST_COMMAND)
        self._notes.show([text(f"$ {command}", QUIET), verdict, "", *self._output.lines])

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._notes.copied)
