"""A setting on one line: its key, its name and its value. A click does what the key does."""

from textual.content import Content
from textual.widgets import Static

from assetgen.tui.content import HEADING, KEY, QUIET, cell


class Chip(Static):
    def __init__(self, key: str, label: str = "") -> None:
        super().__init__(id=f"chip-{key}")
        self._key = key
        self._label = label
        self._value: str | None = None
        self.show("")

    def show(self, value: str) -> None:
        if value != self._value:
            self._value = value
            parts = cell(self._key, KEY), cell(self._label, QUIET), cell(value, HEADING)
            self.update(Content(" ").join(part for part in parts if part))

    def on_click(self) -> None:
        self.app.simulate_key(self._key)
