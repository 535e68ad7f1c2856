"""Files by devices, filled in as results arrive."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from textual.content import Content

from assetgen.jobs.runs.history import Tally
from assetgen.runs.results import Result, label_files
from assetgen.tui import marks
from assetgen.tui.content import QUIET, WAITING, cell
from assetgen.tui.widgets.table import Column, Table


class Matrix(Table[str]):
    """A row is a file's path."""

    def __init__(self) -> None:
        super().__init__(
            "Run",
            [],
            name_in_css="matrix",
            identity=lambda file: file,
            words=lambda file: f"{self._labels[file]} {marks.search_words(Tally.of(self.results[file]))}",
            placeholder="Press r to run the selection on the chosen devices.",
        )
        self.results: dict[str, list[Result]] = {}
        self._labels: dict[str, str] = {}
        self._tallies: dict[tuple[str, str], Tally] = {}
        self._devices: Sequence[str] = ()
        self._is_running = False

    def begin(self, files: Sequence[Path | str], devices: Sequence[str]) -> None:
        self.rows = ()  # those of the last run have no label any more
        self.results = {str(file): [] for file in files}
        self._labels, self._tallies, self._is_running = label_files(self.results), {}, True
        self.set_devices(devices)

    def set_devices(self, devices: Sequence[str]) -> None:
        def on(device: str) -> Column[str]:
            return Column(device, max(14, len(device)), lambda file: self._cell(file, device), grows_to=share)

        self._devices = devices
        longest = min(max(map(len, self._labels.values()), default=0) + 1, 40)
        share = 90 // max(len(devices), 1)
        name: Column[str] = Column("asset", min(longest, 22), lambda f: self._labels[f], grows_to=longest)
        self.show(list(self.results), [name, *map(on, devices)])

    def add(self, results: Iterable[Result]) -> None:
        known = len(self.results), len(self._devices)
        for result in results:
            self.results.setdefault(result.file, []).append(result)
            if result.pool and result.pool not in self._devices:
                self._devices = [*self._devices, result.pool]
            key, one = (result.file, result.place), Tally.of([result])
            self._tallies[key] = self._tallies[key].plus([one]) if key in self._tallies else one
        if known != (len(self.results), len(self._devices)):  # a repeat of failures finds its own files
            self._labels = label_files(self.results)
            self.set_devices(self._devices)
        self.redraw()

    def end(self) -> None:
        self._is_running = False
        self.redraw()

    def _cell(self, file: str, device: str) -> Content:
        if tally := self._tallies.get((file, device)):
            return marks.tally_in_full(tally)
        return WAITING if self._is_running else cell("not run", QUIET)
