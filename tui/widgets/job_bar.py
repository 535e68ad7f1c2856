"""The progress of background work."""

import time
from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from assetgen.tui.content import ACCENT, KEY, QUIET, cell
from assetgen.tui.jobs import Job

_SPINNER = "|/-\\"
_BAR_WIDTH = 16
_TICK_SECONDS = 0.25


def bar(share: float, width: int, style: str = ACCENT) -> Content:
    """It is full only when the share is whole."""
    filled = int(share * width)
    return cell("━" * filled, style) + cell("┈" * (width - filled), QUIET)


class JobBar(Static):
    """Shows the newest job, which is the one that `x` cancels."""

    def __init__(self) -> None:
        super().__init__()
        self._shown = Content()
        self._jobs: Sequence[Job] = ()

    def on_mount(self) -> None:
        self.set_interval(_TICK_SECONDS, lambda: self.show(self._jobs, self._shown))

    def show(self, jobs: Sequence[Job], idle: Content) -> None:
        self._jobs = jobs
        content = _describe(jobs[-1], len(jobs) - 1) if jobs else idle
        if content != self._shown:
            self._shown = content
            self.update(content, layout=False)

    def on_click(self) -> None:
        self.app.simulate_key("x")


def _describe(job: Job, others: int) -> Content:
    seconds = time.monotonic() - job.started
    parts = [cell(_SPINNER[int(seconds * 4) % len(_SPINNER)], ACCENT), cell(job.title)]
    if job.total:
        parts += [bar(job.done / job.total, _BAR_WIDTH), cell(f"{job.done:,}/{job.total:,}")]
    parts.append(cell(f"{seconds:.0f} s", QUIET))
    parts.append(cell(" cancelling…") if job.stop.is_set() else cell(" x", KEY) + " cancel")
    if others:
        parts.append(cell(f" +{others} more", QUIET))
    return Content(" ").join(parts)
