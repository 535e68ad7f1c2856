"""The tabs, and the keys that work in all of them."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal
from textual.screen import Screen
from textual.widget import AwaitMount
from textual.widgets import Label, Tab, Tabs

from assetgen.documents.text import counted
from assetgen.tui.content import QUIET, cell
from assetgen.tui.palette import Command, Commands
from assetgen.tui.panes.assets.pane import AssetsPane
from assetgen.tui.panes.pane import Pane, ShowGraph
from assetgen.tui.widgets.job_bar import JobBar
from assetgen.tui.widgets.key_bar import KeyBar
from assetgen.tui.widgets.lines import Lines
from assetgen.tui.widgets.search import SearchBar
from assetgen.tui.workbench import Workbench

if TYPE_CHECKING:
    from assetgen.tui.data.overview import AssetRow
    from assetgen.tui.panes.benchmarks.pane import BenchmarksPane
    from assetgen.tui.panes.graphs.pane import GraphsPane
    from assetgen.tui.panes.runs.pane import RunsPane
    from assetgen.tui.panes.storage.pane import StoragePane

# Each names a package under `panes`. All but the first are imported after the first screen is drawn.
TABS = ("assets", "coverage", "graphs", "runs", "benchmarks", "storage")


class MainScreen(Screen[None]):
    COMMANDS: ClassVar = {Commands}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "run", "Run", tooltip="Run the selection on the chosen devices"),
        Binding("g", "generate", "Generate", tooltip="Regenerate the selection, and review the changes"),
        Binding("b", "benchmark", "Benchmark", False, tooltip="Time the selection on the chosen devices"),
        Binding("x", "cancel", "Cancel", False, tooltip="Cancel the work shown in the status line"),
        # With priority they act before the next key is routed, so typing ahead cannot start a run.
        Binding(
            "slash", "search", "Search", priority=True, tooltip="Search the focused panel; Escape clears it"
        ),
        Binding("ctrl+r", "reload", "Reload", False, tooltip="Read the files and records again"),
        Binding("t", "theme", "Theme", False, tooltip="Switch between light and dark"),
        Binding("question_mark", "help", "Help", tooltip="Explain this tab and its keys"),
        Binding("q", "leave", "Quit", tooltip="Quit"),
        Binding("escape", "back", "Back", False),
        *(
            Binding(str(index), f"tab('{tab}')", tab, False, priority=True)
            for index, tab in enumerate(TABS, start=1)
        ),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.workbench = workbench
        self.tab = TABS[0]
        self._assets = AssetsPane(workbench)
        self._panes: dict[str, Pane] = {self.tab: self._assets}
        self._mountings: dict[str, AwaitMount] = {}
        self._frame = Container(self._assets, id="panes")
        self._status = JobBar()
        self._is_preloading = False

    @property
    def pane(self) -> Pane:
        return self._panes[self.tab]

    def compose(self) -> ComposeResult:
        with Horizontal(id="top"):
            yield Label("assetgen", id="brand")
            tabs = Tabs(*(Tab(f"{n} {tab.capitalize()}", id=tab) for n, tab in enumerate(TABS, start=1)))
            tabs.can_focus = False
            yield tabs
        yield self._frame
        yield Container(self._status, SearchBar(), id="status")
        yield KeyBar()

    def on_mount(self) -> None:
        self.set_focus(self._assets.main)

    def sync(self) -> None:
        self.pane.sync()
        if not self._is_preloading:
            self._is_preloading = True
            self.workbench.jobs.start(
                "preload", None, lambda job: list(map(_pane_class, TABS)), self._mount_panes
            )

    def show_status(self) -> None:
        assets, devices = self.selection(), ", ".join(self.workbench.device_ids) or "none"
        what = assets[0].name if len(assets) == 1 else counted(len(assets), "asset")
        idle = f"Selection: {what}{' (marked)' if self.workbench.marked else ''}   Devices: {devices}"
        self._status.show(self.workbench.jobs.shown, cell(idle if assets else "", QUIET))

    def selection(self) -> Sequence[AssetRow]:
        """The marked assets, or else those under the cursor."""
        if marked := self.workbench.marked:
            return [asset for asset in self.workbench.assets if asset.name in marked]
        return self.pane.chosen() or self._assets.chosen()

    def commands(self) -> Iterator[Command]:
        for owner in (self.pane, self):
            for binding in _explained(owner):
                title = f"{binding.tooltip} ({self.app.get_key_display(binding)})"
                yield Command(title, partial(self.app.run_action, binding.action, owner))
        for tab in TABS:
            yield Command(f"Go to {tab.capitalize()}", partial(self.action_tab, tab))
        for asset in self.workbench.assets:
            yield Command(f"Asset {asset.name}", partial(self._show_asset, asset.name), is_listed=False)

    async def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tabs.active != self.tab:
            await self.action_tab(event.tabs.active)

    async def on_show_graph(self, wanted: ShowGraph) -> None:
        cast("GraphsPane", await self._load("graphs")).go_to(wanted)
        await self.action_tab("graphs")

    def on_lines_moved(self) -> None:
        self.show_status()

    async def action_tab(self, tab: str) -> None:
        pane = await self._load(tab)
        self.pane.display, self.tab = False, tab
        pane.display = True
        self.query_one(Tabs).active = tab
        pane.sync()
        self.set_focus(pane.main)
        self.show_status()

    async def action_run(self) -> None:
        if assets := self._runnable_selection():
            await self.action_tab("runs")
            cast("RunsPane", self.pane).start([file.path for asset in assets for file in asset.files])

    async def action_benchmark(self) -> None:
        if assets := self._runnable_selection():
            await self.action_tab("benchmarks")
            cast("BenchmarksPane", self.pane).start(assets)

    async def action_generate(self) -> None:
        if names := [asset.name for asset in self.selection() if asset.entry]:
            await self.action_tab("storage")
            cast("StoragePane", self.pane).regenerate(names)
        else:
            self.notify("Nothing in the selection is declared here. --module adds your own declarations.")

    def action_cancel(self) -> None:
        if shown := self.workbench.jobs.shown:
            shown[-1].stop.set()

    def action_search(self) -> None:
        self.query_one(SearchBar).open(self._searched)

    def action_back(self) -> None:
        self.app.clear_notifications()
        if self._searched.search_text:
            self._searched.search("")
        else:
            self.set_focus(self.pane.main)

    def action_reload(self) -> None:
        self.workbench.reload()
        self.workbench.use_production(self.workbench.production_file)

    def action_theme(self) -> None:
        self.app.action_toggle_dark()

    def action_help(self) -> None:
        from assetgen.tui.dialogs.help import Help

        self.app.push_screen(
            Help(self.tab.capitalize(), self.pane.HELP, _explained(self.pane), _explained(self))
        )

    def action_leave(self) -> None:
        from assetgen.tui.dialogs.questions import Confirm

        if losses := [loss for pane in self._panes.values() if (loss := pane.lost_by_quitting())]:
            question = " ".join([*losses, "Quit anyway?"])
            self.app.push_screen(Confirm("Quit", question), lambda yes: self.app.exit() if yes else None)
        else:
            self.app.exit()

    @property
    def _searched(self) -> Lines:
        focused = self.focused
        return focused if isinstance(focused, Lines) and focused.IS_SEARCHABLE else self.pane.main

    def _runnable_selection(self) -> list[AssetRow]:
        """One file that cannot be read would stop the whole run."""
        if not self.workbench.device_ids:
            self.notify("No device is chosen. Choose one with Space in the Devices panel of Runs.")
            return []
        assets = [asset for asset in self.selection() if asset.files]
        if not assets:
            self.notify("Nothing in the selection has a file yet. Press g to generate it.")
        unreadable = {file for file, each in self.workbench.summaries.items() if each.unreadable}
        if left_out := [asset.name for asset in assets if unreadable.intersection(asset.files)]:
            self.notify(f"Left out, since they cannot be read: {', '.join(left_out)}.", severity="warning")
        return [asset for asset in assets if asset.name not in left_out]

    async def _show_asset(self, name: str) -> None:
        await self.action_tab(TABS[0])
        self._assets.go_to(name)

    async def _load(self, tab: str) -> Pane:
        if tab not in self._panes:
            pane = self._panes[tab] = _pane_class(tab)(self.workbench)
            pane.display = False
            # Unlike `mount`, it is no error once the app is quitting.
            self._mountings[tab] = self._frame.mount_all([pane])
        if tab in self._mountings:  # a key can ask for a pane that is still on its way
            await self._mountings[tab]
            self._mountings.pop(tab, None)
        return self._panes[tab]

    def _mount_panes(self, _: object = None) -> None:
        """One in each frame, so that keys are answered in between."""
        if waiting := [tab for tab in TABS if tab not in self._panes]:
            self.call_later(self._load, waiting[0])
            self.call_after_refresh(self._mount_panes)


def _pane_class(tab: str) -> type[Pane]:
    module = importlib.import_module(f"assetgen.tui.panes.{tab}.pane")
    return cast("type[Pane]", getattr(module, f"{tab.capitalize()}Pane"))


def _explained(owner: Pane | MainScreen) -> list[Binding]:
    return [binding for binding in owner.BINDINGS if isinstance(binding, Binding) and binding.tooltip]
