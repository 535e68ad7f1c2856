"""What changed from one run to another, case by case."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import PurePath

from assetgen.documents.text import counted
from assetgen.runs.results import PASSES, POOL_PREFIX, Outcome, Result, Run

# An error has grown if it has more than doubled, and by more than a few roundings of a float32 near 1.
_GROWTH_FACTOR = 2
_LEAST_GROWTH = 1e-6


class ChangeKind(Enum):
    NEWLY_FAILING = "newly failing"
    NEWLY_FLAKY = "newly flaky"
    NEWLY_UNSUPPORTED = "newly unsupported"
    NOT_RUN = "not run"  # its device was lost
    GONE = "gone"
    ERROR_GREW = "error grew"
    FIXED = "fixed"
    NEW = "new"
    OTHER = "other change"


_REGRESSIONS = (ChangeKind.NEWLY_FAILING, ChangeKind.NEWLY_UNSUPPORTED, ChangeKind.NOT_RUN, ChangeKind.GONE)


@dataclass(frozen=True)
class CaseChange:
    kind: ChangeKind
    asset: str
    before: Result | None
    after: Result | None

    @property
    def result(self) -> Result:
        """The later of the two."""
        result = self.after or self.before
        assert result is not None
        return result

    @property
    def is_regression(self) -> bool:
        if self.kind is ChangeKind.NEWLY_FLAKY:
            return self.result.outcome.fails() and not (self.before and _is_broken(self.before))
        return self.kind in _REGRESSIONS

    @property
    def asset_changed(self) -> bool:
        return bool(self.before and self.after and self.before.sha256 != self.after.sha256)

    @property
    def runtime_changed(self) -> bool:
        """Or its ABI, or the GPU's driver. A device that did not run the case named no runtime."""
        if not (self.before and self.after) or self.before.not_run or self.after.not_run:
            return False
        drivers = {self.before.driver, self.after.driver} - {None}
        abis = {self.before.abi, self.after.abi} - {None}  # the first release recorded none
        return self.before.runtime != self.after.runtime or len(drivers) > 1 or len(abis) > 1

    @property
    def cause(self) -> str:
        """What else differs between the two results."""
        if not (self.before and self.after) or self.after.not_run or self.before.not_run:
            return ""
        causes = ["the asset changed"] if self.asset_changed else []
        if self.runtime_changed:
            old, new = self.before.runtime_and_abi, self.after.runtime_and_abi
            if old == new:
                causes.append(f"the driver changed from {self.before.driver} to {self.after.driver}")
            else:
                causes.append(f"the runtime changed from {old} to {new}")
        if self.before.device != self.after.device:
            causes.append(f"it moved from {self.before.device} to {self.after.device}")
        return "; ".join(causes) or "same file and runtime"

    @property
    def transition(self) -> str:
        if self.kind is ChangeKind.ERROR_GREW and self.before:
            return f"worst error {self.before.worst_error:.2g} -> {self.result.worst_error:.2g}"
        if self.before and self.after:
            return f"{state_of(self.before)} -> {state_of(self.after)}"
        return state_of(self.result) if self.after else f"was {state_of(self.result)}"


@dataclass(frozen=True)
class RunChanges:
    before: Run
    after: Run
    changes: Sequence[CaseChange]  # regressions first
    unchanged: int
    still_failing: int  # among the unchanged
    notes: Sequence[str]

    @property
    def regressions(self) -> list[CaseChange]:
        return [change for change in self.changes if change.is_regression]

    def by_kind(self) -> dict[ChangeKind, list[CaseChange]]:
        kinds: dict[ChangeKind, list[CaseChange]] = {kind: [] for kind in ChangeKind}
        for change in self.changes:
            kinds[change.kind].append(change)
        return kinds

    @property
    def verdict(self) -> str:
        count = len(self.regressions)
        kinds = [f"{len(changes):,} {kind.value}" for kind, changes in self.by_kind().items() if changes]
        failing = f" ({self.still_failing:,} still failing)" if self.still_failing else ""
        heading = counted(count, "regression") if count else "No regression"
        return f"{heading}: {', '.join([*kinds, f'{self.unchanged:,} unchanged{failing}'])}."


def state_of(result: Result) -> str:
    if result.not_run:
        return "not run"
    if result.is_flaky:
        declared = "" if result.outcome is Outcome.FLAKY else ", as declared"
        return f"flaky{declared} ({result.describe_attempts()})"
    return result.outcome.value


def compare_runs(before: Run, after: Run) -> RunChanges:
    names = name_files([before, after])
    renamed = _pair_places(before.places, after.places)
    notes = [f"{new} is compared with {old}." for old, new in renamed.items()]
    for run, which in ((before, "earlier"), (after, "later")):
        if run.shard and run.shard.total > 1:
            notes.append(f"The {which} run is only shard {run.shard.number} of {run.shard.total}.")
        if run.failures_of:
            notes.append(f"The {which} run repeated only the failures of run {run.failures_of}.")
    old = {
        (renamed.get(each.place, each.place), names[each.file], each.case): each for each in before.results
    }
    changes, unchanged, still_failing = [], 0, 0
    for result in after.results:
        earlier = old.pop((result.place, names[result.file], result.case), None)
        if kind := _kind_of_change(earlier, result):
            changes.append(CaseChange(kind, names[result.file], earlier, result))
        else:
            unchanged += 1
            still_failing += result.outcome.fails()
    if after.failures_of == before.id:  # it was never meant to run those that passed
        old = {key: result for key, result in old.items() if result.outcome.fails(before.strict)}
    changes += (CaseChange(ChangeKind.GONE, name, result, None) for (_, name, _), result in old.items())
    order = {kind: index for index, kind in enumerate(ChangeKind)}
    changes.sort(key=lambda change: (not change.is_regression, order[change.kind]))
    return RunChanges(before, after, changes, unchanged, still_failing, notes)


def name_files(runs: Iterable[Run]) -> dict[str, str]:
    """A name for each file that holds in all these runs, though each may have had a checkout of its own.

    It is the stem, after as many folders as it takes to tell the files of one run and place apart.
    """
    groups = [group for run in runs for group in _files_of_one_stem(run)]
    depths: dict[str, int] = {}
    for stem, files in groups:
        depth, deepest = depths.get(stem, 0), max(len(PurePath(file).parts) for file in files)
        while depth <= deepest and len({_name_at(file, depth) for file in files}) < len(files):
            depth += 1
        depths[stem] = depth
    return {file: _name_at(file, depths[stem]) for stem, files in groups for file in files}


def _files_of_one_stem(run: Run) -> Iterator[tuple[str, list[str]]]:
    groups: dict[tuple[str, str], list[str]] = {}
    for place, file in {(result.place, result.file) for result in run.results}:
        groups.setdefault((place, PurePath(file).stem), []).append(file)
    return ((stem, files) for (_, stem), files in groups.items())


def _name_at(file: str, depth: int) -> str:
    path = PurePath(file)
    if depth >= len(path.parts) and depth > 1:
        return file  # with its suffix, which may be all that differs
    return PurePath(*path.parts[-depth - 1 : -1], path.stem).as_posix()


def _pair_places(before: Sequence[str], after: Sequence[str]) -> Mapping[str, str]:
    """A lone place in each run is compared whatever it is called. So is a pool, named for its runtime."""
    old, new = (
        [place for place in ours if place not in theirs]
        for ours, theirs in ((before, after), (after, before))
    )
    if len(before) > 1 or len(after) > 1:
        old, new = ([place for place in places if place.startswith(POOL_PREFIX)] for places in (old, new))
    return {old[0]: new[0]} if len(old) == len(new) == 1 else {}


def _is_broken(result: Result) -> bool:
    return result.outcome.fails() and result.outcome not in PASSES and not result.not_run


def _kind_of_change(before: Result | None, after: Result) -> ChangeKind | None:
    if before is None:
        return ChangeKind.NEW
    if after.not_run:
        return None if before.not_run else ChangeKind.NOT_RUN
    if before.outcome is after.outcome and not before.not_run:
        return ChangeKind.ERROR_GREW if _has_grown(before.worst_error, after.worst_error) else None
    if after.outcome is Outcome.UNSUPPORTED:
        return ChangeKind.OTHER if before.not_run else ChangeKind.NEWLY_UNSUPPORTED
    if after.is_flaky and not before.is_flaky:
        return ChangeKind.NEWLY_FLAKY
    if _is_broken(after) and not _is_broken(before):
        return ChangeKind.NEWLY_FAILING
    had_failed = _is_broken(before) or before.outcome is Outcome.EXPECTED_FAILURE
    # A flaky case passes now and then anyway, so it has to pass as many attempts as found it out.
    is_proven = not before.is_flaky or sum(after.attempts.values()) >= sum(before.attempts.values())
    return ChangeKind.FIXED if had_failed and after.outcome in PASSES and is_proven else ChangeKind.OTHER


def _has_grown(before: float | None, after: float | None) -> bool:
    if before is None or after is None or math.isnan(after):
        return False
    return after > _GROWTH_FACTOR * before and after - before > _LEAST_GROWTH
