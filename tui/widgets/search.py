"""The line in which a search is typed."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, Label

from assetgen.tui.guard import Guarded
from assetgen.tui.widgets.lines import Lines


class SearchBar(Guarded, Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "abandon", "Clear"),
        Binding("down", "move(1)", "Down", show=False),
        Binding("up", "move(-1)", "Up", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._target: Lines | None = None
        self._input = Input(compact=True, placeholder="type to search; Enter keeps it, Escape clears it")

    def compose(self) -> ComposeResult:
        yield Label("/")
        yield self._input

    def open(self, target: Lines) -> None:
        self._target = target
        self._input.value = target.search_text
        self.add_class("-open")
        self.screen.set_focus(self._input)

    def on_mount(self) -> None:
        # `Input.Changed` would come a frame later than the letter.
        self.watch(self._input, "value", self._search, init=False)

    def _search(self, words: str) -> None:
        if self._target and words != self._target.search_text:
            self._target.search(words)
            self._target.post_message(Lines.Chosen(self._target))

    def on_input_submitted(self) -> None:
        self.screen.set_focus(self._target)

    def on_descendant_blur(self) -> None:
        self.set_class(self.screen.focused is self._input, "-open")

    def action_abandon(self) -> None:
        if self._target:
            self._target.search("")
        self.screen.set_focus(self._target)

    def action_move(self, step: int) -> None:
        if self._target:
            self._target.action_move(step)
