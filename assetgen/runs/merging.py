"""Joins the runs of shards and machines, and refuses those that make no whole."""

import itertools
from collections.abc import Collection, Mapping
from pathlib import PurePath

from assetgen.asset.description import FULL
from assetgen.errors import InputError
from assetgen.runs.results import Run

_SHARDS_NAMED = 10


def merge_runs(parts: Mapping[str, Run], label: str | None = None) -> Run:
    """`parts` are by the names that the user gave them."""
    _require_one_commit(parts)
    _require_the_same_files(parts)
    selections: dict[tuple[str, int], dict[str, Run]] = {}
    for name, run in parts.items():
        if run.failures_of:
            raise InputError(f"Cannot merge {name}: it only repeats the failures of run {run.failures_of}.")
        if run.shard:
            selections.setdefault((run.shard.selection, run.shard.total), {})[name] = run
    _require_each_case_once(parts)
    for (_, total), shards in selections.items():
        _require_every_shard(shards, total, has_others=len(selections) > 1)

    runs = sorted(parts.values(), key=lambda run: run.shard.number if run.shard else 0)
    if len({run.strict for run in runs}) > 1:
        raise InputError("Cannot merge these runs: only some of them were made with --strict.")
    started = min(run.started for run in runs)
    labels = {run.label for run in runs}
    return Run(
        started,
        max((run.started - started).total_seconds() + run.seconds for run in runs),
        runs[0].strict,
        tuple(result for run in runs for result in run.results),
        {device: reason for run in runs for device, reason in run.unavailable_devices.items()},
        {device: reason for run in runs for device, reason in run.lost_devices.items()},
        commit=next((run.commit for run in runs if run.commit), None),
        label=label or (labels.pop() if len(labels) == 1 else None),
        merged_from=tuple(sorted({part for run in runs for part in (run.id, *run.merged_from)})),
    )


def _require_one_commit(parts: Mapping[str, Run]) -> None:
    commits = {run.commit: name for name, run in parts.items() if run.commit}
    if len(commits) > 1:
        found = ", and ".join(f"{name} ran at commit {commit[:12]}" for commit, name in commits.items())
        raise InputError(f"Cannot merge different revisions: {found}.")


def _require_the_same_files(parts: Mapping[str, Run]) -> None:
    files = {name: _digests_by_file(run) for name, run in parts.items()}
    for (one, first), (other, second) in itertools.combinations(parts.items(), 2):
        is_one_selection = first.shard and second.shard and first.shard.selection == second.shard.selection
        if (
            is_one_selection
            and first.shard
            and second.shard
            and first.shard.revisions == second.shard.revisions
        ):
            continue
        for file in sorted(files[one].keys() & files[other].keys()):
            if files[one][file].isdisjoint(files[other][file]):
                raise InputError(
                    f"Cannot merge different revisions: {file} differs between {one} and {other}."
                )
        if is_one_selection:
            raise InputError(
                f"Cannot merge different revisions: {one} and {other} are shards of files "
                "with the same names, but with other bytes or cases."
            )


def _digests_by_file(run: Run) -> dict[str, set[str]]:
    """By its name and that of its folder, since the rest of a path differs between machines."""
    digests: dict[str, set[str]] = {}
    for file, sha256 in {(result.file, result.sha256) for result in run.results}:
        digests.setdefault("/".join(PurePath(file).parts[-2:]), set()).add(sha256)
    return digests


def _require_each_case_once(parts: Mapping[str, Run]) -> None:
    holders: dict[tuple[str, str, str, str], str] = {}
    for name, run in parts.items():
        for result in run.results:
            first = holders.setdefault((result.place, result.asset, result.sha256, result.case), name)
            if first != name:
                is_doubled = run.shard and run.shard == parts[first].shard
                what = (
                    f"shard {run.shard.number}/{run.shard.total}"
                    if run.shard and is_doubled
                    else f"{result.asset}::{result.case}"
                )
                raise InputError(f"Cannot merge: {what} on {result.place} is in both {first} and {name}.")


def _require_every_shard(shards: Mapping[str, Run], total: int, *, has_others: bool) -> None:
    """A device may run every shard. Else the devices of one runtime have to run them all between them."""
    numbers: dict[str, set[int]] = {}
    runtimes: dict[str, str] = {}
    for run in shards.values():
        assert run.shard is not None
        for result in run.results:
            numbers.setdefault(result.place, set()).add(run.shard.number)
            if not result.not_run and result.runtime != "unknown":
                runtimes[result.place] = result.runtime.removesuffix(FULL)
    partial = [place for place in numbers if len(numbers[place]) < total]
    for runtime in dict.fromkeys(runtimes[place] for place in partial if place in runtimes) or [None]:
        # A device that never started may have had any runtime.
        places = [place for place in partial if runtimes.get(place, runtime) == runtime]
        found = {number for place in places for number in numbers[place]}
        if places and len(found) < total:
            advice = " The other runs are shards of another list of files, or of another number." * has_others
            raise InputError(
                f"Cannot merge: {_missing(found, total)} missing on {', '.join(places)}, "
                f"beside {', '.join(shards)}.{advice}"
            )


def _missing(found: Collection[int], total: int) -> str:
    missing = (f"{number}/{total}" for number in range(1, total + 1) if number not in found)
    count = total - len(found)
    named = ", ".join(itertools.islice(missing, _SHARDS_NAMED)) + " and more" * (count > _SHARDS_NAMED)
    return f"shard {named} is" if count == 1 else f"shards {named} are"
