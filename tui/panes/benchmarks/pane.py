"""Times the selection, and keeps the newest time of each case on each level."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

import assetgen
from assetgen.bench.baseline import save_baseline
from assetgen.bench.measurement import Measurement
from assetgen.bench.timing import Settings
from assetgen.documents.text import counted, figure
from assetgen.errors import AssetgenError
from assetgen.tui.content import BAD, NONE, WARN, cell, text
from assetgen.tui.data.overview import AssetRow
from assetgen.tui.jobs import Job
from assetgen.tui.panes.pane import Pane
from assetgen.tui.widgets.lines import Lines
from assetgen.tui.widgets.notes import Note, Notes
from assetgen.tui.widgets.table import Column, Table
from assetgen.tui.workbench import Workbench

_SETTINGS = Settings()


class BenchmarksPane(Pane):
    HELP = (
        "Press b to time the selection in eager PyTorch and on the devices chosen in Runs. Outputs are "
        "checked first, and a wrong result gets no time. The times last until you quit; w saves them as a "
        "baseline for `assetgen bench --baseline`."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("b", "screen.benchmark", "Benchmark"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next column; a click on a heading does too"),
        Binding("S", "reverse", "Reverse", False, tooltip="Reverse the order"),
        Binding("w", "write", "Save", tooltip="Save the times as a baseline"),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._measurements: dict[tuple[str, str, str], Measurement] = {}
        self._notes = Notes("Details", name_in_css="timing")
        self._table: Table[Measurement] = Table(
            f"Times of {counted(_SETTINGS.iterations, 'call')} on {counted(_SETTINGS.threads, 'thread')}",
            [
                Column("case", 26, lambda m: f"{m.asset}::{m.case}", grows_to=56, order=_identity),
                Column("level", 11, lambda m: m.level, grows_to=20, order=lambda m: m.level),
                Column("p50 ms", 12, _median, is_number=True, order=lambda m: -(m.p50_seconds or 0)),
                _figures("p90 ms", lambda m: m.p90_seconds, 1e3),
                _figures("load ms", lambda m: m.load_seconds, 1e3),
                _figures("per second", lambda m: m.iterations_per_second, 1),
                _figures("peak MB", lambda m: m.peak_bytes, 1e-6),
                Column("runtime", 16, lambda m: m.runtime, is_optional=True),
            ],
            name_in_css="times",
            identity=_identity,
            placeholder="Press b to time the selection on the chosen devices.",
        )

    @property
    def main(self) -> Lines:
        return self._table

    def compose(self) -> ComposeResult:
        yield self._table
        yield self._notes

    def lost_by_quitting(self) -> str | None:
        return "A benchmark is under way." if self.jobs.is_active("benchmark") else None

    def start(self, assets: Sequence[AssetRow]) -> None:
        if self.jobs.is_active("run") or self.jobs.is_active("benchmark"):
            self.notify("The devices are busy. Wait, or press x to cancel.")
            return
        options, ids = self.options, list(self.workbench.device_ids)
        files = [file.path for asset in assets for file in asset.files]

        def time_each(job: Job) -> Sequence[AssetgenError]:
            job.total = len(files)
            return assetgen.benchmark(
                files,
                devices=ids,
                inputs=options.input_files,
                modules=options.modules,
                builtin=options.builtin,
                workspace=options.workspace.root,
                on_file=lambda found: job.report(found, len(files)),
            ).errors

        def tell(errors: Sequence[AssetgenError]) -> None:
            for error in errors:
                self.notify(str(error), severity="error")

        self.jobs.start(
            "benchmark", f"Timing {counted(len(assets), 'asset')}", time_each, tell, on_items=self._add
        )

    def on_lines_moved(self) -> None:
        self._notes.show(_describe(self._table.current) if self._table.current else [])

    def action_sort(self) -> None:
        self._table.sort_by_next()

    def action_reverse(self) -> None:
        self._table.reverse()

    def action_write(self) -> None:
        if not self._measurements:
            self.notify("There are no times to save. Press b to measure some.")
            return
        measurements = list(self._measurements.values())
        workspace = self.options.workspace

        def write(job: Job) -> Path:
            file = (
                workspace.local_folder("benchmarks") / f"{datetime.now(timezone.utc):%Y%m%dT%H%M%S.%fZ}.json"
            )
            save_baseline(file, measurements, _SETTINGS)
            return file

        self.jobs.start("baseline", None, write, lambda file: self.notify(f"Wrote {file}", timeout=15))

    def _add(self, batches: list[list[Measurement]]) -> None:
        self._measurements.update({_identity(each): each for batch in batches for each in batch})
        self._table.show(list(self._measurements.values()))


def _identity(measurement: Measurement) -> tuple[str, str, str]:
    return measurement.asset, measurement.case, measurement.level


def _figure(value: float | None, scale: float) -> Content:
    return NONE if value is None else cell(figure(value * scale))


def _figures(title: str, read: Callable[[Measurement], float | None], scale: float) -> Column[Measurement]:
    return Column(
        title,
        max(len(title) + 2, 9),
        lambda each: _figure(read(each), scale),
        is_number=True,
        is_optional=True,
        order=lambda each: -(read(each) or 0),
    )


def _median(measurement: Measurement) -> Content:
    if measurement.not_timed:
        return cell("✗ failed", BAD) if measurement.failed else cell("~ not timed", WARN)
    return _figure(measurement.p50_seconds, 1e3)


def _describe(each: Measurement) -> Iterator[Note]:
    yield f"{each.asset}::{each.case} on {each.level} ({each.runtime}, {each.backend})"
    if each.not_timed:
        yield text(f"Not timed. {each.not_timed}", BAD if each.failed else WARN)
    else:
        rate, peak = _figure(each.iterations_per_second, 1).plain, _figure(each.peak_bytes, 1e-6).plain
        check = "Its output was checked." if each.output_checked else "It has no expected output to check."
        yield f"{rate} a second, with a peak of {peak} MB. {check}"
        if each.caveat:
            yield text(each.caveat, WARN)
