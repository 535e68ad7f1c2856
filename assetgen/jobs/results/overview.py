"""What a report says of some runs, in whichever form it is written."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from assetgen.coverage.level import Level
from assetgen.coverage.measure import measure
from assetgen.coverage.production import load_production_list
from assetgen.documents.text import counted
from assetgen.errors import InputError
from assetgen.jobs.runs.failed import locate
from assetgen.project.settings import Project
from assetgen.runs.changes import RunChanges
from assetgen.runs.results import Outcome, Result, Run
from assetgen.system.files import sha256_of
from assetgen.system.memo import remembered


@dataclass(frozen=True)
class TrendPoint:
    """One run, without its results."""

    title: str
    seconds: float
    outcomes: Mapping[str, Mapping[Outcome, int]]  # by device or pool

    @classmethod
    def of(cls, run: Run) -> "TrendPoint":
        outcomes: dict[str, Counter[Outcome]] = {place: Counter() for place in run.places}
        for result in run.results:
            outcomes[result.place][result.outcome] += 1
        return cls(run.title, run.seconds, outcomes)


@dataclass(frozen=True)
class RunOverview:
    run: Run
    changes: RunChanges | None  # since the baseline
    trend: Sequence[TrendPoint]  # the oldest first, ending with `run`
    names: Mapping[str, str]  # of the files
    levels: Sequence[Level]  # of coverage
    coverage_note: str

    @property
    def problems(self) -> list[Result]:
        """The failures, and the flaky cases that are excused."""
        return [each for each in self.run.results if each.outcome.fails(self.run.strict) or each.is_flaky]

    @property
    def verdict(self) -> str:
        total, failures = counted(len(self.run.results), "result"), len(self.run.failures)
        if self.run.nothing_ran:
            return f"Nothing ran in {total}"
        return f"{counted(failures, 'failure') if failures else 'No failure'} in {total}"

    @property
    def notes(self) -> list[str]:
        run = self.run
        notes = [f"{device} did not start. {reason}" for device, reason in run.unavailable_devices.items()]
        notes += [f"{device} left its pool. {reason}" for device, reason in run.lost_devices.items()]
        if run.shard and run.shard.total > 1:
            notes.append(f"This is only shard {run.shard.number} of {run.shard.total}.")
        if run.failures_of:
            notes.append(f"This run repeated only the failures of run {run.failures_of}.")
        return notes


def measure_run(run: Run, project: Project) -> tuple[list[Level], str]:
    """The coverage of this run alone, and a sentence on what was measured. It needs the files that ran."""
    ran = dict.fromkeys((result.file, result.sha256) for result in run.results)
    here = {}
    for name, sha256 in ran:
        file = locate(Path(name), project.workspace)
        if _has_digest(file, sha256):
            here[sha256] = file
    wanted = len({sha256 for _, sha256 in ran})
    if not here:
        return [], "Coverage was not measured, because none of the files that ran is on this machine."
    passes: dict[str, set[tuple[str, str]]] = {place: set() for place in run.places}
    for result in run.results:
        if result.outcome is Outcome.PASSED and not result.unchecked:
            passes[result.place].add((result.sha256, result.case))
    production = load_production_list(project.production)
    try:
        coverage = measure(here.values(), production, passes, run.places)
    except InputError as error:
        return [], f"Coverage was not measured. {error}"
    scope = coverage.headline
    operators = counted(len(production.counts), "operator")
    note = f"Of the {operators} of {production.name}, in this run's {scope.name} assets."
    if len(here) < wanted:
        note += f" Only {len(here):,} of its {wanted:,} files are on this machine and counted."
    if coverage.altered:
        note += (
            f" No case counts as checked in {counted(len(coverage.altered), 'file')} changed after the build."
        )
    return scope.levels, note


def _has_digest(file: Path, sha256: str) -> bool:
    try:
        return file.is_file() and remembered(sha256_of)(file) == sha256
    except (InputError, OSError, ValueError):  # the path comes from another machine
        return False
