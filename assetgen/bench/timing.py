"""Times one file's cases: on a device, inside its runner, or in eager PyTorch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from assetgen.bench.in_model import with_values_kept_inside
from assetgen.bench.measurement import EAGER, Measurement
from assetgen.devices.protocol import Device, Died, Load, Loaded, Raised, Runner, Timed, TimedOut, Timing
from assetgen.documents.text import first_line
from assetgen.errors import AssetgenError, UnavailableError
from assetgen.project.catalogue import DeclaredAsset
from assetgen.project.settings import KnownFailure
from assetgen.runs.execution import LEAST_LOAD_TIMEOUT, START_TIMEOUT, execute, greet, next_reply, replies_to
from assetgen.runs.plan import Plan, PlannedCall, cut_plans
from assetgen.runs.results import Outcome
from assetgen.system.workers import start_worker


@dataclass(frozen=True)
class Settings:
    warmup: int = 5
    iterations: int = 30
    threads: int = 1
    timeout: float = 600.0  # for all the iterations of one case

    @property
    def timing(self) -> Timing:
        return Timing(self.warmup, self.iterations)


def time_on_device(
    plan: Plan, device: Device, settings: Settings, scratch: Path, known_failures: Sequence[KnownFailure] = ()
) -> Iterator[Measurement]:
    """Outputs are checked first, in a process of their own: a wrong result gets no time."""
    planned_calls = {planned.name: planned for planned in plan.planned_calls}
    blanks: dict[str, Measurement] = {}  # of the cases that are still to be timed
    for result in execute([plan], device, settings.timeout, scratch, known_failures):
        blank = Measurement(result.asset, result.case, result.device, result.runtime, result.backend)
        blank = replace(blank, driver=result.driver, caveat=getattr(device, "timing_caveat", None))
        if result.outcome not in (Outcome.PASSED, Outcome.RAN):
            reason = f"{result.outcome.value}: {first_line(result.message)}"
            yield replace(blank, not_timed=reason, failed=result.outcome.fails())
        elif planned_calls[result.case].bare_call is None:
            yield replace(blank, not_timed=_why_no_bare_call(planned_calls[result.case]))
        else:
            blanks[result.case] = replace(blank, output_checked=result.outcome is Outcome.PASSED)
    for part in plan.one_for_each_load():
        own = {planned.name: blanks[planned.name] for planned in part.planned_calls if planned.name in blanks}
        if own and part.planned_calls[0].later_calls:
            yield _time_sequence(part, own[part.planned_calls[0].name], device, settings)
        else:
            yield from _time_cases(part, own, device, settings, scratch)


def _time_sequence(plan: Plan, blank: Measurement, device: Device, settings: Settings) -> Measurement:
    """Each iteration loads the model afresh, since repeating the calls would start from another state."""
    calls = tuple(replace(call, timing=Timing(0, 1)) for call in plan.load.calls)
    job = [replace(plan.load, calls=calls, threads=settings.threads)] * (
        settings.warmup + settings.iterations
    )
    totals, peak_bytes = [], None
    try:
        with device.launch(job) as runner:
            greet(runner, device)
            for _ in job:
                loading = next_reply(runner, max(settings.timeout, LEAST_LOAD_TIMEOUT))
                if not isinstance(loading, Loaded):
                    return blank.completed_by(loading)
                blank = replace(blank, load_seconds=blank.load_seconds or loading.seconds)
                totals.append(0.0)
                for reply in replies_to(calls, runner, settings.timeout):
                    if not isinstance(reply, Timed):
                        return blank.completed_by(reply)
                    totals[-1] += sum(reply.seconds)
                    peak_bytes = reply.peak_bytes
    except UnavailableError as error:
        return blank.completed_by(Raised(f"The device was lost. {error}"))
    return blank.completed_by(Timed(tuple(totals[settings.warmup :]), peak_bytes))


def _time_cases(
    plan: Plan, blanks: dict[str, Measurement], device: Device, settings: Settings, scratch: Path
) -> Iterator[Measurement]:
    """Complete each of the blanks. A new runner takes over behind a case that crashes or hangs."""
    planned_calls = {planned.name: planned for planned in plan.planned_calls}
    while blanks:
        plan = replace(plan, planned_calls=tuple(planned_calls[name] for name in blanks))
        if plan.asset and all(blank.runtime.startswith("android-") for blank in blanks.values()):
            plan = with_values_kept_inside(plan, scratch)
        try:
            with device.launch([_timing_job(plan, settings)]) as runner:
                greet(runner, device)
                loading = next_reply(runner, max(settings.timeout, LEAST_LOAD_TIMEOUT))
                if isinstance(loading, Loaded):
                    yield from _collect(runner, blanks, loading, settings.timeout)
                    continue
        except UnavailableError as error:
            loading = Raised(f"The device was lost. {error}")
        else:
            if plan.can_be_cut:  # a case that is not timed may keep the whole file from loading
                [plan] = cut_plans(plan, [plan.planned_calls], scratch)
                continue
        yield from (blank.completed_by(loading) for blank in blanks.values())
        return


def _timing_job(plan: Plan, settings: Settings) -> Load:
    calls = (
        replace(planned.bare_call, timing=settings.timing)
        for planned in plan.planned_calls
        if planned.bare_call
    )
    return replace(plan.load, calls=tuple(calls), threads=settings.threads)


def _collect(
    runner: Runner, blanks: dict[str, Measurement], loading: Loaded, timeout: float
) -> Iterator[Measurement]:
    """Complete and remove the blanks, in order, for as long as the runner lives."""
    for name in list(blanks):
        reply = next_reply(runner, timeout)
        yield replace(blanks.pop(name), load_seconds=loading.seconds).completed_by(reply)
        if isinstance(reply, Died | TimedOut):
            return


def time_eagerly(plan: Plan, entry: DeclaredAsset, settings: Settings) -> Iterator[Measurement]:
    """Eager time is a point of comparison. Lacking it is no fault of the file's."""
    stored = {planned.name: planned.expected for planned in plan.planned_calls if planned.bare_call}
    runtime, replies = "-", {}
    lost = None  # why the worker stopped answering
    try:
        with start_worker("assetgen.build.worker.eager_timing:serve") as worker:
            worker.send((entry, stored, settings.timing, settings.threads))
            runtime = worker.receive(START_TIMEOUT).runtime
            for name in stored:
                replies[name] = worker.receive(START_TIMEOUT + settings.timeout * len(stored))
    except AssetgenError as error:
        lost = str(error)
    for planned in plan.planned_calls:
        blank = Measurement(plan.file.stem, planned.name, EAGER, runtime, "cpu")
        if planned.name in replies:
            measurement = blank.completed_by(replies[planned.name])
            yield replace(measurement, failed=False, output_checked=not measurement.failed)
        else:
            yield replace(blank, not_timed=lost if planned.name in stored else _why_no_bare_call(planned))


def _why_no_bare_call(planned: PlannedCall) -> str:
    if planned.obstacle:
        return planned.obstacle[1]
    if planned.expected_error is not None:
        return "It is meant to raise an error."
    return "It changes its inputs, so it cannot be repeated on them."
