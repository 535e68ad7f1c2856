"""What a workspace's run records say together, and which of them it still needs."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypedDict

from assetgen.project.workspace import Workspace
from assetgen.runs.catalogue import forget_summary
from assetgen.runs.record import PRUNABLE_SUFFIX, load_record, read_records, started_at
from assetgen.runs.results import Outcome
from assetgen.system.memo import forget, remembered

RECENT_RUNS = 50


class FileVerdicts(TypedDict):
    device: str
    file: str
    sha256: str
    passed: list[str]  # the names of cases
    others: list[str]
    seconds: float  # in the cases that returned


class Verdicts(TypedDict):
    """What one run found."""

    started: float
    files: list[FileVerdicts]


def read_verdicts(workspace: Workspace, pattern: str = "*.json") -> tuple[dict[Path, Verdicts], list[str]]:
    """Of each record, the oldest first, and a warning for each that cannot be used."""
    runs, warnings = read_records(workspace, _verdicts_in, pattern)
    return dict(sorted(runs.items(), key=lambda item: item[1]["started"])), warnings


def prune_runs(
    workspace: Workspace, *, also_older_releases: bool = False, dry_run: bool = False
) -> list[Path]:
    """Delete the records that are neither recent nor needed, and return them. An unreadable one stays."""
    ours = f"*{PRUNABLE_SUFFIX}"
    if not also_older_releases and len(list(workspace.runs.glob(ours))) <= RECENT_RUNS:
        return []
    runs, _ = read_verdicts(workspace, "*.json" if also_older_releases else ours)
    needless = outdated_records(runs)
    if not also_older_releases and _last_failures(runs, needless):
        needless = _harmless(read_verdicts(workspace)[0], needless)  # an older release may have seen it pass
    if dry_run:
        return sorted(needless)
    for file in needless:
        with contextlib.suppress(OSError):  # another run has deleted it, or it is someone else's
            file.unlink()
            forget(_verdicts_in, file)
            forget_summary(file)
    return sorted(needless)


def outdated_records(runs: Mapping[Path, Verdicts]) -> set[Path]:
    """Those before the recent ones that have the latest result of no case on any device."""
    seen: dict[tuple[str, str], set[str]] = {}
    outdated = set()
    for age, (file, run) in enumerate(reversed(list(runs.items()))):
        has_a_latest_result = False
        for verdicts in run["files"]:
            if subject := _subject_of(verdicts):
                cases = seen.setdefault((verdicts["device"], subject), set())
                count = len(cases)
                cases.update(verdicts["passed"], verdicts["others"])
                has_a_latest_result |= len(cases) > count
        if age >= RECENT_RUNS and not has_a_latest_result:
            outdated.add(file)
    return _harmless(runs, outdated)


def _subject_of(verdicts: FileVerdicts) -> str:
    """What a later result replaces: a revision's digest, or another file's path. Empty if it is gone."""
    file = verdicts["file"]
    if file.split("/")[-3:-2] == ["assets"]:  # assets/PLATFORM/FILE
        return verdicts["sha256"]
    return "" if file.startswith("/") and not os.path.lexists(file) else file


def _harmless(runs: Mapping[Path, Verdicts], leaving: set[Path]) -> set[Path]:
    """Those of `leaving` that can go without an overruled pass counting again."""
    while failures := _last_failures(runs, leaving):
        passes = latest_passes({file: run for file, run in runs.items() if file not in leaving})
        needed = {file for (device, *case), file in failures.items() if tuple(case) in passes.get(device, ())}
        if not needed:
            break
        leaving = leaving - needed
    return leaving


def _last_failures(runs: Mapping[Path, Verdicts], among: set[Path]) -> dict[tuple[str, str, str], Path]:
    """By device, digest and case: each latest result that is no pass, if it is in one of these records."""
    failures: dict[tuple[str, str], dict[str, Path]] = {}
    for file, key, verdicts in _rows(runs):
        cases = failures.setdefault(key, {})
        if cases:  # there seldom are any, and a record has thousands of results
            for case in (*verdicts["passed"], *verdicts["others"]):
                cases.pop(case, None)
        if file in among:
            cases.update(dict.fromkeys(verdicts["others"], file))
    return {(*key, case): file for key, cases in failures.items() for case, file in cases.items()}


def latest_passes(runs: Mapping[Path, Verdicts]) -> dict[str, set[tuple[str, str]]]:
    """For each device that has a result, the digest and case of what passed when it last ran."""
    latest: dict[tuple[str, str], set[str]] = {}
    for _, key, verdicts in _rows(runs):
        latest.setdefault(key, set()).update(verdicts["passed"])
        latest[key].difference_update(verdicts["others"])
    passes: dict[str, set[tuple[str, str]]] = {}
    for (device, sha256), cases in latest.items():
        passes.setdefault(device, set()).update((sha256, case) for case in cases)
    return passes


def seconds_per_case(workspace: Workspace) -> dict[str, float]:
    """By a file's name: the mean time of its cases, when any of them last returned."""
    return {
        Path(verdicts["file"]).name: verdicts["seconds"] / len(verdicts["passed"] + verdicts["others"])
        for _, _, verdicts in _rows(read_verdicts(workspace)[0])
        if verdicts["seconds"]
    }


def _rows(runs: Mapping[Path, Verdicts]) -> Iterator[tuple[Path, tuple[str, str], FileVerdicts]]:
    for file, run in runs.items():
        for verdicts in run["files"]:
            yield file, (verdicts["device"], verdicts["sha256"]), verdicts


@remembered
def _verdicts_in(file: Path) -> Verdicts:
    record = load_record(file)
    files: dict[tuple[str, str, str], FileVerdicts] = {}
    for row in record.results:
        key = (row.device, row.file, row.sha256)
        if key not in files:
            files[key] = FileVerdicts(
                device=row.device, file=row.file, sha256=row.sha256, passed=[], others=[], seconds=0.0
            )
        counts_as_checked = row.outcome is Outcome.PASSED and not row.unchecked
        (files[key]["passed"] if counts_as_checked else files[key]["others"]).append(row.case)
        files[key]["seconds"] += row.seconds or 0
    return Verdicts(started=started_at(record).timestamp(), files=list(files.values()))
