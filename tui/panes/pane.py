"""What the main screen needs of a tab, and the messages by which one tab leads to another."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.containers import Container
from textual.message import Message

from assetgen.tui.guard import Guarded
from assetgen.tui.options import Options
from assetgen.tui.widgets.deck import Deck
from assetgen.tui.widgets.lines import Lines
from assetgen.tui.workbench import Workbench

if TYPE_CHECKING:
    from assetgen.jobs.assets.overview import AssetRow

DETAILS = Binding("d", "details", "Details", tooltip="Go to the next panel of details")
NO_FILES = "There are no assets yet. Press g to generate them."


@dataclass
class ShowGraph(Message):
    file: Path
    name: str | None = None  # of a case or method
    operator: str | None = None
    against: tuple[str, Path] | None = None  # an older file, and what to call it
    layers_on: str | None = None  # the device whose layers' errors are to lie over the graph


@dataclass
class Selected(Message):
    """The user has turned to an asset, in whichever tab."""

    name: str


class Pane(Guarded, Container):
    HELP = ""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.workbench = workbench
        self.jobs = workbench.jobs

    @property
    def options(self) -> Options:
        return self.workbench.options

    @property
    def main(self) -> Lines:
        """It has the focus when the tab opens."""
        raise NotImplementedError

    def sync(self) -> None:
        """Catch up with the workbench. Called when it changes or the tab opens, and only while shown."""

    def follow(self, asset: AssetRow) -> None:
        """Turn to the selected asset, if the tab shows one at a time."""

    def source(self) -> str | None:
        """The `file:line` of what is under the cursor."""
        return None

    def old_revision(self) -> tuple[str, int] | None:
        """The asset and the number of an old revision under the cursor, which is then the selection."""
        return None

    def way_back(self) -> ShowGraph | None:
        """What restores the tab, if a jump can change it."""
        return None

    def lost_by_quitting(self) -> str | None:
        """A sentence about work that is under way or unsaved."""
        return None

    def action_details(self) -> None:
        self.query_one(Deck).turn()
