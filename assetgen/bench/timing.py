"""Times one file's cases: on a device, inside its runner, or in eager PyTorch."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from assetgen.bench.measurement import EAGER, Measurement
from assetgen.catalogue import Entry
from assetgen.devices.protocol import Device, Died, Loaded, Raised, TimedOut, Timing
from assetgen.runs.execution import execute, greet, next_reply
from assetgen.runs.plan import Plan, Trial
from assetgen.runs.results import Outcome
from assetgen.text import first_line
from assetgen.workers import WorkerError, start_worker


@dataclass(frozen=True)
class Settings:
    warmup: int = 5
    iterations: int = 30
    threads: int = 1
    timeout: float = 600.0  # for all the iterations of one case

    @property
    def timing(self) -> Timing:
        return Timing(self.warmup, self.iterations)


def time_on_device(plan: Plan, device: Device, settings: Settings, scratch: Path) -> Iterator[Measurement]:
    """Outputs are checked first, in a process of their own: a wrong result gets no time."""
    trials = {trial.name: trial for trial in plan.trials}
    fit: list[tuple[Trial, Measurement]] = []
    for result in execute([plan], device, settings.timeout, scratch):
        blank = Measurement(result.asset, result.case, result.device, result.runtime, result.backend)
        if result.outcome not in (Outcome.PASSED, Outcome.RAN):
            reason = f"{result.outcome.value}: {first_line(result.message)}"
            yield replace(blank, not_timed=reason, failed=result.outcome.fails())
        elif trials[result.case].bare_call is None:
            yield replace(blank, not_timed=_why_no_bare_call(trials[result.case]))
        else:
            fit.append((trials[result.case], replace(blank, output_checked=result.outcome is Outcome.PASSED)))
    yield from _time(plan, fit, device, settings)


def _time(
    plan: Plan, fit: Sequence[tuple[Trial, Measurement]], device: Device, settings: Settings
) -> Iterator[Measurement]:
    waiting = deque(fit)
    while waiting:
        calls = tuple(
            replace(trial.bare_call, timing=settings.timing) for trial, _ in waiting if trial.bare_call
        )
        with device.launch([replace(plan.load, calls=calls, threads=settings.threads)]) as runner:
            greet(runner, device)
            loading = next_reply(runner, settings.timeout)
            if not isinstance(loading, Loaded):
                yield from (blank.completed_by(loading) for _, blank in waiting)
                return
            while waiting:
                reply = next_reply(runner, settings.timeout)
                yield replace(waiting.popleft()[1], load_seconds=loading.seconds).completed_by(reply)
                if isinstance(reply, Died | TimedOut):
                    break


def time_eagerly(plan: Plan, entry: Entry, settings: Settings) -> Iterator[Measurement]:
    stored = {trial.name: trial.expected for trial in plan.trials if trial.bare_call}
    with start_worker("assetgen.build.worker.eager_timing:serve") as worker:
        worker.send((entry, stored, settings.timing, settings.threads))
        runtime, lost = worker.receive(settings.timeout).runtime, None
        for trial in plan.trials:
            blank = Measurement(plan.file.stem, trial.name, EAGER, runtime, "cpu")
            if trial.name not in stored:
                yield replace(blank, not_timed=_why_no_bare_call(trial))
                continue
            try:
                reply = lost or worker.receive(settings.timeout * len(stored))
            except WorkerError as error:
                reply = lost = Raised(str(error))
            # Eager time is a point of comparison. Lacking it is no fault of the file's.
            measurement = blank.completed_by(reply)
            yield replace(measurement, failed=False, output_checked=not measurement.failed)


def _why_no_bare_call(trial: Trial) -> str:
    if trial.obstacle:
        return trial.obstacle[1]
    if trial.expected_error is not None:
        return "It is meant to raise an error."
    return "It changes its inputs, so it cannot be repeated on them."
