"""The keys that apply now, on the last line.

Textual's Footer builds a widget for each key whenever the focus moves, which costs most of a key's 100 ms.
"""

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from assetgen.tui.content import KEY, cell

_ALWAYS_SHOWN = ("help", "leave", "command_palette")


class KeyBar(Widget):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[tuple[Binding, Content]] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.refresh())

    def render(self) -> Content:
        """Where they do not all fit, the last ones go first. Help lists them all."""
        bindings = {active.binding.action: active.binding for active in self.screen.active_bindings.values()}
        self._entries = [
            (
                binding,
                cell(f" {self.app.get_key_display(binding)}", KEY) + f" {binding.description.capitalize()} ",
            )
            for action, binding in bindings.items()
            if binding.show or action in _ALWAYS_SHOWN
        ]
        for entry in self._entries[::-1]:
            is_too_wide = sum(label.cell_length for _, label in self._entries) > self.size.width + 1
            if is_too_wide and entry[0].action not in _ALWAYS_SHOWN:
                self._entries.remove(entry)
        return Content().join(label for _, label in self._entries)

    def on_click(self, event: events.Click) -> None:
        end = 0
        for binding, label in self._entries:
            if event.x < (end := end + label.cell_length):
                self.app.simulate_key(binding.key)
                return
