"""The application: it owns the jobs and the workbench, and turns every error into a message."""

from collections.abc import Iterable
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.timer import Timer

from assetgen.documents.text import printable
from assetgen.tui.jobs import Jobs, explain
from assetgen.tui.main_screen import MainScreen
from assetgen.tui.options import Options
from assetgen.tui.workbench import Workbench

_DELIVERY_SECONDS = 0.05
_ERROR_SECONDS = 12.0


class AssetgenApp(App[None]):
    TITLE = "assetgen"
    CSS_PATH = "assetgen.tcss"
    HORIZONTAL_BREAKPOINTS: ClassVar = [(0, "-narrow"), (130, "-wide")]  # type: ignore[misc]
    VERTICAL_BREAKPOINTS: ClassVar = [(0, "-short"), (36, "-tall")]  # type: ignore[misc]

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.animation_level = "none"
        self.jobs = Jobs(self._watch_jobs, lambda message: self.notify(message, severity="error"))
        self.workbench = Workbench(
            options, self.jobs, self._sync, lambda message: self.notify(message, severity="warning")
        )
        self.main = MainScreen(self.workbench)
        self._deliveries: Timer | None = None

    def get_default_screen(self) -> MainScreen:
        return self.main

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Choose among all the colour themes", self.action_change_theme)

    def on_mount(self) -> None:
        self._deliveries = self.set_interval(_DELIVERY_SECONDS, self._deliver)

    def on_ready(self) -> None:
        self.workbench.reload()

    def on_unmount(self) -> None:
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

    async def run_action(
        self, action: Any, default_namespace: DOMNode | None = None, namespaces: Any = None
    ) -> bool:
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except Exception as error:
            self.notify(explain(error), severity="error")
            return True

    def action_help_quit(self) -> None:
        self.notify("Press x to cancel work, or q to quit.")

    def _watch_jobs(self) -> None:
        if self._deliveries:
            self._deliveries.resume()

    def _deliver(self) -> None:
        if not self.main.is_attached:  # the app is quitting
            return
        self.jobs.deliver()
        self.main.show_status()
        if self._deliveries and not self.jobs:
            self._deliveries.pause()

    def _sync(self) -> None:
        self.main.sync()
