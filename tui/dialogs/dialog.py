"""What every dialog has: a titled frame, and Escape to leave it."""

from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen

from assetgen.tui.content import cell
from assetgen.tui.guard import Guarded
from assetgen.tui.widgets.key_bar import KeyBar

T = TypeVar("T")


class Dialog(Guarded, ModalScreen[T | None]):
    """Its answer is None if it is left."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave", "Close")]

    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading = heading

    def compose(self) -> ComposeResult:
        with Vertical(id="frame") as frame:
            frame.border_title = cell(self._heading)
            yield from self.compose_body()
        yield KeyBar()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def answer(self, value: T | None) -> None:
        if self.is_active:  # a second key may arrive before the first has closed it
            self.dismiss(value)

    def action_leave(self) -> None:
        self.answer(None)
