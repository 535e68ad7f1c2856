"""Assets that are built and wait for a yes or a no."""

from collections import Counter

from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.content import Content
from textual.widgets import Label

from assetgen.jobs.assets.building import Generated
from assetgen.jobs.assets.review import Proposal
from assetgen.storage.update import State
from assetgen.tui.content import BAD, GOOD, NONE, QUIET, WARN, cell, size
from assetgen.tui.guard import Guarded
from assetgen.tui.panes.storage import changes
from assetgen.tui.widgets.chip import Chip
from assetgen.tui.widgets.lines import Lines
from assetgen.tui.widgets.notes import Notes
from assetgen.tui.widgets.table import Column, Table

# In the order in which they deserve a look.
_STATES = {
    State.FAILED: ("✗", BAD),
    State.REVISED: ("~", WARN),
    State.WITHDRAWN: ("-", WARN),
    State.NEW: ("+", GOOD),
    State.WRITTEN: ("+", GOOD),
    State.UNCHANGED: ("=", QUIET),
    State.SKIPPED: ("-", WARN),
}


def summarize(assets: tuple[Generated, ...]) -> str:
    counts = Counter(asset.state for asset in assets)
    return ", ".join(f"{counts[state]} {state.value}" for state in _STATES if counts[state])


class Review(Guarded, Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.proposal: Proposal | None = None
        self.table: Table[Generated] = Table(
            "Built",
            [
                Column("asset", 20, lambda asset: asset.name, grows_to=30),
                Column("state", 12, _state),
                Column("revision", 9, _revisions),
                Column(
                    "size", 9, lambda a: size(a.size) if a.size else NONE, is_number=True, is_optional=True
                ),
            ],
            name_in_css="built",
            identity=lambda asset: asset.name,
        )
        self._changes = Notes("Changes", name_in_css="proposed")
        self._heading = Label()
        self._store, self._discard = Chip("y", "store these"), Chip("n")
        self.can_store = False

    def compose(self) -> ComposeResult:
        with Horizontal(classes="chips"):
            yield from (self._heading, self._store, self._discard)
        yield Container(self.table, self._changes, classes="split")

    def show(self, proposal: Proposal, *, can_store: bool) -> None:
        self.can_store = self._store.display = can_store
        self._heading.update("Built, and not yet written." if can_store else "Nothing to store.")
        self._discard.show("discard them" if can_store else "close")
        self.proposal, assets = proposal, proposal.preview.assets
        self.table.set_title(f"Built: {summarize(assets)}")
        self.table.search("")
        self.table.show(sorted(assets, key=lambda asset: list(_STATES).index(asset.state)))
        self.table.move_to(0)
        self._describe()

    @on(Lines.Moved, "#built")
    def _describe(self) -> None:
        asset = self.table.current
        self._changes.set_title(f"Changes: {asset.name}" if asset else "Changes")
        self._changes.show(changes.of_generated(asset, self.proposal) if asset and self.proposal else [])


def _state(asset: Generated) -> Content:
    sign, style = _STATES[asset.state]
    return cell(f"{sign} {asset.state.value}", style)


def _revisions(asset: Generated) -> Content | str:
    if not asset.update:
        return NONE
    previous, number = asset.update.previous, asset.update.revision.number
    return f"{previous.number} → {number}" if previous else str(number)
