"""What the workspace's run records say: each run in brief, and the latest result of each case."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from assetgen.errors import InputError
from assetgen.project.workspace import Workspace
from assetgen.runs.catalogue import summarize
from assetgen.runs.history import outdated_records, read_verdicts
from assetgen.runs.record import load_run
from assetgen.runs.results import Outcome, Result, Run, tally


@dataclass(frozen=True)
class Tally:
    counts: Mapping[Outcome, int]

    @classmethod
    def of(cls, results: Iterable[Result]) -> "Tally":
        return cls(tally(results))

    def plus(self, others: Iterable["Tally"]) -> "Tally":
        return Tally(sum((Counter(other.counts) for other in others), Counter(self.counts)))

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def passed(self) -> int:
        return self.counts.get(Outcome.PASSED, 0)

    @property
    def failed(self) -> int:
        return sum(count for outcome, count in self.counts.items() if outcome.fails())


@dataclass(frozen=True)
class PastRun:
    record: Path
    started: datetime
    devices: tuple[str, ...]
    tally: Tally
    caption: str = ""

    def load(self) -> Run:
        return load_run(self.record)


@dataclass
class RunHistory:
    runs: list[PastRun] = field(default_factory=list)  # newest first
    # By a file's digest, then device, then case.
    latest: dict[str, dict[str, dict[str, Result]]] = field(default_factory=dict)
    devices_by_asset: dict[str, set[str]] = field(default_factory=dict)  # whichever bytes it had then
    warnings: list[str] = field(default_factory=list)


def read_history(workspace: Workspace) -> RunHistory:
    verdicts, warnings = read_verdicts(workspace)
    history, outdated = RunHistory(warnings=warnings), outdated_records(verdicts)
    for record in verdicts:
        if record in outdated:
            continue
        try:
            run, caption = load_run(record), summarize(record).caption
        except InputError:  # another run has just pruned it
            continue
        devices = tuple(dict.fromkeys(result.device for result in run.results))
        history.runs.insert(0, PastRun(record, run.started, devices, Tally.of(run.results), caption))
        for result in run.results:
            history.latest.setdefault(result.sha256, {}).setdefault(result.device, {})[result.case] = result
            history.devices_by_asset.setdefault(result.asset, set()).add(result.device)
    return history
