"""What the current tab shows, and every key. The keys are read from the bindings, so they cannot drift."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from assetgen.tui.content import HEADING, KEY, text
from assetgen.tui.dialogs.dialog import Dialog
from assetgen.tui.widgets.notes import Note, Notes

_KEY_COLUMNS = 10
_EVERYWHERE = {
    "1 to 6": "Go to a tab",
    "tab": "Focus the next panel",
    "↑↓←→ hjkl": "Move; also Page Up, Page Down, Home, End and the mouse",
    "^p": "Find any command or asset by name; add modules, inputs and models",
}


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q", "dismiss", "Close", show=False)]

    def __init__(self, tab: str, about: str, own: Sequence[Binding], common: Sequence[Binding]) -> None:
        super().__init__(f"Help: {tab}")
        self._about, self._own, self._common = about, own, common

    def compose_body(self) -> ComposeResult:
        yield Notes("", name_in_css="help")

    def on_mount(self) -> None:
        self.query_one(Notes).show(self._notes())

    def _notes(self) -> Iterator[Note]:
        yield self._about
        for heading, bindings, more in (("Here", self._own, {}), ("Everywhere", self._common, _EVERYWHERE)):
            yield from ("", text(heading, HEADING))
            keys = {self.app.get_key_display(binding): binding.tooltip for binding in bindings}
            for key, meaning in (keys | more).items():
                yield text(key.ljust(_KEY_COLUMNS), KEY) + " " + meaning
