"""The application: it owns the jobs and the workbench, and turns every error into a message."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.notifications import SeverityLevel
from textual.screen import Screen

from assetgen.documents.text import printable
from assetgen.tui.guard import Guarded, explain
from assetgen.tui.jobs import JobAdvanced, JobEnded, Jobs
from assetgen.tui.main_screen import MainScreen
from assetgen.tui.memory import Memory
from assetgen.tui.options import Options
from assetgen.tui.workbench import Workbench, WorkbenchChanged

_GATHERING_SECONDS = 0.05  # redrawing for each result would keep the keys waiting
_ERROR_SECONDS = 12.0
_WATCH_SECONDS = 1.0
_MOST_JOBS = 32  # asyncio's own pool may have only five threads, which long runs would fill


class AssetgenApp(Guarded, App[None]):
    TITLE = "assetgen"
    CSS_PATH = "assetgen.tcss"
    HORIZONTAL_BREAKPOINTS: ClassVar = [(0, "-narrow"), (130, "-wide")]  # type: ignore[misc]
    VERTICAL_BREAKPOINTS: ClassVar = [(0, "-short"), (36, "-tall")]  # type: ignore[misc]

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.animation_level = "none"
        self.jobs = Jobs(self)
        self.workbench = Workbench(options, self.jobs, self.post_message)
        self._memory = Memory(options)
        self.main = MainScreen(self.workbench, self._memory.place)
        self._is_under_way = False
        if self._memory.theme in self.available_themes:
            self.theme = self._memory.theme

    def get_default_screen(self) -> MainScreen:
        return self.main

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Choose among all the colour themes", self.action_change_theme)

    def on_ready(self) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_MOST_JOBS))
        self._is_under_way = True
        self.workbench.start()
        self.set_interval(_WATCH_SECONDS, self.workbench.notice_changes)

    def on_unmount(self) -> None:
        self._memory.keep(self.theme, self.main.place)
        self.jobs.close()

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Messages quote files and devices, so they are plain text. A title says what the colour does."""
        if severity != "information":
            title, timeout = title or severity.capitalize(), timeout or _ERROR_SECONDS
        super().notify(printable(message), title=title, severity=severity, timeout=timeout, markup=False)

    def action_help_quit(self) -> None:
        self.notify("Press x to cancel work, or q to quit.")

    def on_job_started(self) -> None:
        self.main.show_status()

    def on_job_advanced(self, message: JobAdvanced) -> None:
        self.set_timer(_GATHERING_SECONDS, message.job.hand_over)

    def on_job_ended(self, message: JobEnded) -> None:
        if self.main.is_attached:  # or else the app is quitting
            self.jobs.conclude(message)
            self.main.show_status()

    async def on_workbench_changed(self, message: WorkbenchChanged) -> None:
        for warning in message.warnings:
            self.notify(warning, severity="warning")
        if self.main.is_attached:
            await self.main.sync()

    def _handle_exception(self, error: Exception) -> None:
        """Textual's last resort, which a timer's or a dialog's callback reaches past `Guarded`."""
        if self._is_under_way:
            self.notify(explain(error), severity="error")
        else:
            super()._handle_exception(error)
