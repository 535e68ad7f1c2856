"""The tabs, and the keys that work in all of them."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal
from textual.screen import Screen
from textual.widget import AwaitMount, Widget
from textual.widgets import Input, Label, Static, Tab, Tabs

from assetgen.documents.text import counted
from assetgen.tui.content import QUIET, cell, text
from assetgen.tui.guard import Guarded
from assetgen.tui.job_menu import JobMenu
from assetgen.tui.memory import LastPlace
from assetgen.tui.palette import Command, Commands
from assetgen.tui.panes.assets.pane import AssetsPane
from assetgen.tui.panes.pane import Pane, Selected, ShowGraph
from assetgen.tui.settings_menu import SettingsMenu
from assetgen.tui.widgets.job_bar import JobBar
from assetgen.tui.widgets.key_bar import KeyBar
from assetgen.tui.widgets.lines import Lines
from assetgen.tui.widgets.search import SearchBar
from assetgen.tui.workbench import Workbench

if TYPE_CHECKING:
    from assetgen.jobs.assets.overview import AssetRow
    from assetgen.tui.panes.benchmarks.pane import BenchmarksPane
    from assetgen.tui.panes.graphs.pane import GraphsPane
    from assetgen.tui.panes.runs.pane import RunsPane
    from assetgen.tui.panes.storage.pane import StoragePane

# Each names a package under `panes`. All but the first are imported after the first screen is drawn.
TABS = ("assets", "coverage", "graphs", "runs", "benchmarks", "storage")
_BANNER_LINES = 2


class _Origin(NamedTuple):
    """Where a jump came from."""

    tab: str
    focused: Widget | None
    asset: str | None
    graph: ShowGraph | None


class MainScreen(Guarded, Screen[None]):
    ALLOW_IN_MAXIMIZED_VIEW = "#top, #status, KeyBar"
    ESCAPE_TO_MINIMIZE = False  # Escape clears a search first
    COMMANDS: ClassVar = {Commands}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "run", "Run", tooltip="Run the selection on the chosen devices"),
        Binding("g", "generate", "Generate", tooltip="Regenerate the selection, and review the changes"),
        Binding(
            "b", "benchmark", "Benchmark", False, tooltip="Benchmark the selection on the chosen devices"
        ),
        Binding("x", "cancel", "Cancel", False, tooltip="Cancel the work shown in the status line"),
        # With priority they act before the next key is routed, so typing ahead cannot start a run.
        Binding(
            "slash", "search", "Search", priority=True, tooltip="Search the focused panel; Escape clears it"
        ),
        Binding("ctrl+r", "reload", "Reload", False, tooltip="Read the files and records again"),
        Binding("ctrl+o", "open", "Open", False, tooltip="Open a model, a folder or an app"),
        Binding(
            "ctrl+s", "save", "Save", False, tooltip="Save the devices, list and modules in assetgen.toml"
        ),
        Binding("z", "zoom", "Zoom", False, tooltip="Zoom the focused panel, or go back"),
        Binding("C", "copy", "Copy", False, tooltip="Copy the line under the cursor, or a panel of text"),
        Binding("E", "edit", "Edit", False, tooltip="Open the source line in $EDITOR"),
        Binding("t", "theme", "Theme", False, tooltip="Switch between light and dark"),
        Binding("question_mark", "help", "Help", tooltip="Explain this tab and its keys"),
        Binding("q", "leave", "Quit", tooltip="Quit"),
        Binding("escape", "back", "Back", False, tooltip="Go back to where a jump came from"),
        *(
            Binding(str(index), f"tab('{tab}')", tab, False, priority=True)
            for index, tab in enumerate(TABS, start=1)
        ),
    ]

    def __init__(self, workbench: Workbench, last_place: LastPlace) -> None:
        super().__init__()
        self.workbench = workbench
        self.tab = TABS[0]
        self._assets = AssetsPane(workbench)
        self._panes: dict[str, Pane] = {self.tab: self._assets}
        self._mountings: dict[str, AwaitMount] = {}
        self._frame = Container(self._assets, id="panes")
        self._status = JobBar()
        self._banner = Static(id="banner")
        self._banner_text = ""
        self._is_preloading = False
        self._trail: list[_Origin] = []
        self._awaited = last_place  # shown as soon as the overview has it

    @property
    def pane(self) -> Pane:
        return self._panes[self.tab]

    @property
    def place(self) -> LastPlace:
        return LastPlace(self.tab, self._assets.current_name or "")

    @cached_property
    def _menu(self) -> SettingsMenu:
        return SettingsMenu(self.app, self.workbench, self._await_asset)

    def compose(self) -> ComposeResult:
        with Horizontal(id="top"):
            yield Label("assetgen", id="brand")
            tabs = Tabs(*(Tab(f"{n} {tab.capitalize()}", id=tab) for n, tab in enumerate(TABS, start=1)))
            tabs.can_focus = False
            yield tabs
        yield self._banner
        yield self._frame
        yield Container(self._status, SearchBar(), id="status")
        yield KeyBar()

    def on_mount(self) -> None:
        self.set_focus(self._assets.main)

    async def sync(self) -> None:
        self._assets.sync()  # even while hidden, since it holds the selection
        self._show_banner()
        if self.workbench.overview and any(self._awaited) and not self.workbench.jobs.is_active("overview"):
            (tab, asset), self._awaited = self._awaited, LastPlace()
            self._assets.go_to(asset)
            await self._show_tab(tab if tab in TABS else TABS[0])
        elif self.pane is not self._assets:
            self._sync_pane()
        self.show_status()
        if not self._is_preloading:
            self._is_preloading = True
            self.workbench.jobs.start(
                "preload", None, lambda job: list(map(_pane_class, TABS)), self._mount_panes
            )

    def show_status(self) -> None:
        assets, devices = self.selection(), ", ".join(self.workbench.device_ids) or "none"
        what = assets[0].name if len(assets) == 1 else counted(len(assets), "asset")
        if revision := self._old_revision:
            what = f"{revision[0]}@{revision[1]}"
        idle = f"Selection: {what}{' (marked)' if self.workbench.marked else ''}   Devices: {devices}"
        idle += "   ^s saves these" if self.workbench.unsaved else ""
        self._status.show(self.workbench.jobs.shown, cell(idle if assets else "", QUIET))

    def selection(self) -> Sequence[AssetRow]:
        """The marked assets, or else those under the cursor."""
        if marked := self.workbench.marked:
            return [asset for asset in self.workbench.assets if asset.name in marked]
        return self._assets.chosen()

    def commands(self) -> Iterator[Command]:
        for owner in (self.pane, self):
            for binding in _explained(owner):
                title = f"{binding.tooltip} ({self.app.get_key_display(binding)})"
                yield Command(title, partial(self.app.run_action, binding.action, owner))
        yield from self._menu.commands()
        for tab in TABS:
            yield Command(f"Go to {tab.capitalize()}", partial(self.action_tab, tab))
        yield from JobMenu(self.app, self.workbench, self._with_files).commands()
        for asset in self.workbench.assets:
            yield Command(f"Asset {asset.name}", partial(self._show_asset, asset.name), is_listed=False)

    async def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tabs.active != self.tab:
            await self.action_tab(event.tabs.active)

    async def on_show_graph(self, wanted: ShowGraph) -> None:
        self._note_origin()
        await self._show_graph(wanted)

    def on_selected(self, message: Selected) -> None:
        self._assets.go_to(message.name)
        self.show_status()

    def on_lines_moved(self) -> None:
        self.show_status()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Keys with priority would take letters away from a search."""
        return not (action in ("search", "tab") and isinstance(self.focused, Input))

    async def action_tab(self, tab: str) -> None:
        self._trail.clear()
        await self._show_tab(tab)

    async def action_run(self) -> None:
        await self._start_in("runs")

    async def action_benchmark(self) -> None:
        await self._start_in("benchmarks")

    async def action_generate(self) -> None:
        if names := [asset.name for asset in self.selection() if asset.entry]:
            await self._jump_to("storage")
            cast("StoragePane", self.pane).regenerate(names)
        else:
            self.notify("Nothing in the selection is declared here. Ctrl+P can add a module.")

    def action_open(self) -> None:
        self._menu.open()

    def action_save(self) -> None:
        self._menu.save()

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif isinstance(self.focused, Lines):
            self.maximize(self.focused, container=False)

    def action_copy(self) -> None:
        if copied := self.focused.copied if isinstance(self.focused, Lines) else "":
            self.app.copy_to_clipboard(copied)
            self.notify("Copied, if this terminal allows it.")

    def action_edit(self) -> None:
        from assetgen.tui.editor import edit

        if source := self.pane.source() or self._assets.source():
            edit(self.app, source, (asset.entry.file for asset in self.workbench.assets if asset.entry))
            self.workbench.reload()
        else:
            self.notify("No source line is known for this.")

    def action_cancel(self) -> None:
        if shown := self.workbench.jobs.shown:
            shown[-1].stop.set()

    def action_search(self) -> None:
        self.query_one(SearchBar).open(self._searched)

    async def action_back(self) -> None:
        self.app.clear_notifications()
        if self._searched.search_text:
            self._searched.search("")
        elif self.maximized:
            self.minimize()
        elif self._trail:
            origin = self._trail.pop()
            if origin.graph:
                await self._show_graph(origin.graph)
            elif origin.asset:
                self._assets.go_to(origin.asset)
            await self._show_tab(origin.tab)
            self.set_focus(origin.focused if origin.focused and origin.focused.focusable else self.pane.main)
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

        losses = list(filter(None, (pane.lost_by_quitting() for pane in self._panes.values())))
        if losses:
            question = " ".join([*losses, "Quit anyway?"])
            self.app.push_screen(Confirm("Quit", question), lambda yes: self.app.exit() if yes else None)
        else:
            self.app.exit()

    @property
    def _searched(self) -> Lines:
        focused = self.focused
        return focused if isinstance(focused, Lines) and focused.IS_SEARCHABLE else self.pane.main

    @property
    def _old_revision(self) -> tuple[str, int] | None:
        return None if self.workbench.marked else self.pane.old_revision()

    async def _start_in(self, tab: str) -> None:
        async def start(files: list[Path]) -> None:
            await self._jump_to(tab)
            cast("RunsPane | BenchmarksPane", self.pane).start(files)

        if not self.workbench.device_ids:
            self.notify("No device is chosen. Choose one with Space in the Devices panel of Runs.")
        elif self._old_revision:
            self._with_files(lambda files: self.call_later(start, files))
        elif files := self._runnable_files():
            await start(files)

    def _with_files(self, use: Callable[[list[Path]], object]) -> None:
        """Finding an old revision's file may wait for the store's lock, so it is done in the background."""
        if revision := self._old_revision:
            from assetgen.jobs.assets.review import revision_file

            workspace = self.workbench.options.workspace
            self.workbench.jobs.start(
                "revision", None, lambda job: [revision_file(workspace, *revision)], use
            )
        elif files := self._runnable_files():
            use(files)

    def _runnable_files(self) -> list[Path]:
        """A build under review stands in for the stored file. An unreadable one would stop the run."""
        drafts = self.workbench.under_review
        assets = [asset for asset in self.selection() if asset.files or asset.name in drafts]
        if not assets:
            self.notify("Nothing in the selection has a file yet. Press g to generate it.")
        if reviewed := [asset.name for asset in assets if asset.name in drafts]:
            self.notify(
                f"This uses the build under review of {', '.join(reviewed)}, which is not stored yet."
            )
        stored = [asset for asset in assets if asset.name not in drafts]
        unreadable = {file for file, summary in self.workbench.summaries.items() if summary.unreadable}
        if left_out := [asset.name for asset in stored if unreadable.intersection(asset.files)]:
            self.notify(f"Left out, since they cannot be read: {', '.join(left_out)}.", severity="warning")
        files = (file.path for asset in stored if asset.name not in left_out for file in asset.files)
        return [*(drafts[name] for name in reviewed), *files]

    def _show_banner(self) -> None:
        problems, remarks = self.workbench.problems, self.workbench.remarks
        lines = [*(f"✗ {problem}" for problem in problems), *remarks]
        more = f" (and {len(lines) - _BANNER_LINES} more)" if len(lines) > _BANNER_LINES else ""
        words = "\n".join(lines[:_BANNER_LINES]) + more
        if words != self._banner_text:
            self._banner_text = words
            self._banner.update(text(words))
            self._banner.set_class(bool(lines), "-shown")
        self._banner.set_class(bool(problems), "-problem")

    def _note_origin(self) -> None:
        self._trail.append(_Origin(self.tab, self.focused, self._assets.current_name, self.pane.way_back()))

    async def _jump_to(self, tab: str) -> None:
        if tab != self.tab:
            self._note_origin()
            await self._show_tab(tab)

    async def _show_tab(self, tab: str) -> None:
        pane = await self._load(tab)
        if self.maximized:
            self.minimize()
        self.pane.display, self.tab = False, tab
        pane.display = True
        self.query_one(Tabs).active = tab
        self._sync_pane()
        self.set_focus(pane.main)
        self.show_status()

    def _sync_pane(self) -> None:
        name = self._assets.current_name
        self.pane.sync()
        for asset in self.workbench.assets:
            if asset.name == name:
                self.pane.follow(asset)

    async def _show_graph(self, wanted: ShowGraph) -> None:
        cast("GraphsPane", await self._load("graphs")).go_to(wanted)
        if owner := self.workbench.overview and self.workbench.overview.owner_of(wanted.file):
            self._assets.go_to(owner.name)
        await self._show_tab("graphs")

    async def _show_asset(self, name: str) -> None:
        self._note_origin()
        self._assets.go_to(name)
        await self._show_tab(TABS[0])

    def _await_asset(self, name: str) -> None:
        self._trail.clear()
        self._awaited = LastPlace(TABS[0], name)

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
        """Mount one pane in each frame, so that keys are answered in between."""
        if waiting := [tab for tab in TABS if tab not in self._panes]:
            self.call_later(self._load, waiting[0])
            self.call_after_refresh(self._mount_panes)


def _pane_class(tab: str) -> type[Pane]:
    module = importlib.import_module(f"assetgen.tui.panes.{tab}.pane")
    return cast("type[Pane]", getattr(module, f"{tab.capitalize()}Pane"))


def _explained(owner: Pane | MainScreen) -> list[Binding]:
    return [binding for binding in owner.BINDINGS if isinstance(binding, Binding) and binding.tooltip]
