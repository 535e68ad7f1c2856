"""Runs files on devices that are open, and gathers one result for each case in each place."""

import contextlib
import hashlib
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from assetgen.asset.description import MOBILE_ENGINE
from assetgen.asset.expected import Rule
from assetgen.devices.protocol import Call, Device, Loaded
from assetgen.documents.text import counted
from assetgen.errors import InputError, UnavailableError
from assetgen.project.settings import KnownFailure
from assetgen.runs.agreement import compare_devices, compare_results
from assetgen.runs.execution import execute
from assetgen.runs.judge import Judge
from assetgen.runs.parallel import interleave
from assetgen.runs.plan import CallOptions, CaseFilter, NoCaseError, Plan, PlannedCall, is_wanted, plan_files
from assetgen.runs.pool import DevicePool
from assetgen.runs.repeats import repeated
from assetgen.runs.results import Outcome, Result, Run, ShardMark
from assetgen.storage.manifest import AbsentRevision
from assetgen.system.processes import scratch_folder

DEFAULT_TIMEOUT = 60.0


class Shard(NamedTuple):
    """Every `total`th file, starting with the `number`th."""

    number: int = 1
    total: int = 1


def run_files(
    files: Sequence[Path],
    devices: Sequence[Device],
    *,
    pattern: CaseFilter = "",
    input_files: Sequence[Path] = (),
    shard: Shard | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    strict: bool = False,
    known_failures: Sequence[KnownFailure] = (),
    given: CallOptions | None = None,
    absent: Sequence[AbsentRevision] = (),
    pool: Sequence[Device] = (),
    seconds_per_case: Mapping[str, float] | None = None,
    repeat: int = 1,
    belongs: Callable[[str, Path, str], bool] = lambda place, file, case: True,
    on_result: Callable[[Result, int], None] = lambda result, total: None,
    on_warning: Callable[[str], None] = lambda message: None,
) -> Run:
    """Run each case whose `FILE::CASE` name contains the glob `pattern`, with `timeout` seconds for each.

    Every file is read before anything runs. The devices work at the same time. If some do not start,
    each of their cases is an error; if none does, that is raised. The cases of
    `absent` revisions are counted too. The devices of `pool` count as one more, and `belongs` may keep a
    case from a device or a pool.
    """
    started, clock = datetime.now(timezone.utc), time.monotonic()
    with scratch_folder("run") as folder:
        plans, gaps = _plan(files, absent, pattern, input_files, folder, given)
        if given and given.rule:
            _require_use_of_check(plans, on_warning)
        mark = _mark(shard, [*plans, *gaps]) if shard else None
        if shard:
            plans, gaps = _share(shard, plans, gaps)
        conditions = _Conditions(timeout, folder, known_failures, repeat)
        team = DevicePool(pool) if pool else None
        places = [*(device.id for device in devices), *([team.name] if team else [])]
        work = {place: _only(plans, place, belongs) for place in places}

        # Cases finish out of order across devices, and once a file has to be cut.
        order = [
            (place, str(plan.file), planned.name)
            for place in places
            for plan in work[place]
            for planned in plan.planned_calls
        ]
        finished, unavailable = {}, {}

        def results_on(device: Device) -> Generator[Result, None, None]:
            try:
                yield from conditions.run(work[device.id], device)
            except UnavailableError as error:
                unavailable[device.id] = str(error)
                if len(unavailable) == len(places):
                    raise
                judge = Judge(device.id, "unknown", timeout)
                reason = f"Not run, because the device did not start. {error}"
                for plan in work[device.id]:
                    yield from (judge.not_run(plan, planned, reason) for planned in plan.planned_calls)

        sources = [results_on(device) for device in devices]
        if team:
            sources.append(team.run(work[team.name], conditions.run, seconds_per_case or {}))
        with contextlib.closing(interleave(sources)) as results:
            for result in results:
                finished[result.place, result.file, result.case] = result
                on_result(result, len(order))

        rule = given.rule if given else None
        ran = list(
            compare_devices(
                [finished[key] for key in order],
                rule,
                lambda result: conditions.is_repeatable(result, plans, [*devices, *pool], rule),
            )
        )
    runtimes = {result.device: result.runtime for result in ran}
    judges = [Judge(device.id, runtimes.get(device.id, "unknown"), timeout) for device in devices]
    for place, judge in zip(places, [*judges, *([team.judge(timeout)] if team else [])], strict=True):
        ran += (
            replace(judge.result(plan, planned, Loaded(0)), pool=None if place == judge.device else place)
            for plan in _only(gaps, place, belongs)
            for planned in plan.planned_calls
        )
    lost = team.lost if team else {}
    return Run(started, time.monotonic() - clock, strict, tuple(ran), unavailable, lost, shard=mark)


@dataclass(frozen=True)
class _Conditions:
    """What holds for every device of a run."""

    timeout: float
    scratch: Path
    known_failures: Sequence[KnownFailure]
    repeat: int

    def run(self, plans: Sequence[Plan], device: Device) -> Generator[Result, None, None]:
        built_as = {str(plan.file): plan.asset for plan in plans}

        def is_declared_flaky(result: Result) -> bool:
            return any(
                known.flaky and known.applies_to(device.id, name, result.case)
                for known in self.known_failures
                for name in (result.asset, built_as[result.file] or result.asset)
            )

        return repeated(
            lambda: execute(plans, device, self.timeout, self.scratch, self.known_failures),
            self.repeat,
            is_declared_flaky,
        )

    def is_repeatable(
        self, result: Result, plans: Sequence[Plan], devices: Sequence[Device], rule: Rule | None
    ) -> bool:
        [plan] = (plan for plan in plans if str(plan.file) == result.file)
        [device] = (device for device in devices if device.id == result.device)
        once = tuple(planned for planned in plan.planned_calls if planned.name == result.case)
        first, second = execute([replace(plan, planned_calls=once * 2)], device, self.timeout, self.scratch)
        return not compare_results(first, second, rule).mismatch


def _only(plans: Sequence[Plan], place: str, belongs: Callable[[str, Path, str], bool]) -> list[Plan]:
    narrowed = (
        replace(plan, planned_calls=tuple(p for p in plan.planned_calls if belongs(place, plan.file, p.name)))
        for plan in plans
    )
    return [plan for plan in narrowed if plan.planned_calls]


def _mark(shard: Shard, plans: Sequence[Plan]) -> ShardMark:
    """Paths are left out, since each shard may have a checkout of its own."""
    names = [plan.file.name for plan in plans]
    contents = [(plan.sha256, [planned.name for planned in plan.planned_calls]) for plan in plans]
    selection, revisions = (
        hashlib.sha256(repr(part).encode()).hexdigest()[:16] for part in (names, contents)
    )
    return ShardMark(int(shard.number), int(shard.total), selection, revisions)


def _plan(
    files: Sequence[Path],
    absent: Sequence[AbsentRevision],
    pattern: CaseFilter,
    input_files: Sequence[Path],
    scratch: Path,
    given: CallOptions | None,
) -> tuple[list[Plan], list[Plan]]:
    """The plans to run, and those that only say why they cannot."""
    gaps = []
    for revision in absent:
        obstacle = Outcome.ERROR if revision.is_fault else Outcome.UNSUPPORTED, f"Not run. {revision.reason}"
        planned_calls = (
            PlannedCall(name, Call(name), obstacle=obstacle)
            for name in revision.case_names
            if is_wanted(pattern, revision.file, name)
        )
        gaps.append(Plan(revision.file, revision.revision.sha256, MOBILE_ENGINE, (), tuple(planned_calls)))
    gaps = [plan for plan in gaps if plan.planned_calls]
    try:
        return plan_files(files, pattern, input_files, scratch, given), gaps
    except NoCaseError:
        if not gaps:
            raise
        return [], gaps


def _require_use_of_check(plans: Sequence[Plan], on_warning: Callable[[str], None]) -> None:
    """A rule that the user gives applies only to finished models."""
    assets = [plan for plan in plans if not any(planned.model_case for planned in plan.planned_calls)]
    reason = "each case of a generated asset has its own check"
    if plans and len(assets) == len(plans):
        raise InputError(f"No model here takes --check: {reason}. Change it where the case is declared.")
    if assets:
        names = ", ".join(plan.file.stem for plan in assets)
        on_warning(f"--check does not apply to {names}: {reason}.")


def _share(shard: Shard, plans: list[Plan], gaps: list[Plan]) -> tuple[list[Plan], list[Plan]]:
    """The shard's part of both lists, which are counted as one."""
    count = len(plans) + len(gaps)
    if shard.number > count:
        raise InputError(f"Shard {shard.number} is empty, with only {counted(count, 'file')} to run.")
    own = range(shard.number - 1, count, shard.total)
    return (
        [plan for index, plan in enumerate(plans) if index in own],
        [gap for index, gap in enumerate(gaps, start=len(plans)) if index in own],
    )
