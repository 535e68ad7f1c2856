"""Drives a device through plans until every case has exactly one outcome."""

import uuid
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from assetgen.asset.file import AssetFile
from assetgen.devices.protocol import Device, Died, Hello, Loaded, Raised, Reply, Runner, TimedOut
from assetgen.errors import InputError, UnavailableError
from assetgen.ptl.model import open_model
from assetgen.runs.judge import Judge
from assetgen.runs.plan import Plan
from assetgen.runs.results import Result

_START_TIMEOUT = 120.0
_LEAST_LOAD_TIMEOUT = 10.0  # a tight limit for cases must not fail a whole file


def execute(
    plans: Sequence[Plan], device: Device, timeout: float, scratch: Path
) -> Generator[Result, None, None]:
    """One process runs as many plans as it survives; the next resumes behind the case that ended it."""
    waiting = deque(plans)
    while waiting:
        job, waiting = waiting, deque()
        with device.launch([plan.load for plan in job]) as runner:
            session = _Session(runner, Judge(device.id, _greet(runner, device), timeout), scratch)
            while job and session.alive:
                yield from session.run(job.popleft())
            waiting.extend([*session.unfinished, *job])


def _greet(runner: Runner, device: Device) -> str:
    """The name of the device's runtime."""
    match runner.next_reply(_START_TIMEOUT):
        case Hello(runtime):
            return runtime
        case Died(how, log):
            last_words = log.rpartition("\n")[2] or "no message"
            raise UnavailableError(f"The runner on {device.id} {how} before it was ready ({last_words}).")
    raise UnavailableError(f"The runner on {device.id} did not start within {_START_TIMEOUT:g} s.")


class _Session:
    """The life of one runner process."""

    def __init__(self, runner: Runner, judge: Judge, scratch: Path) -> None:
        self._runner = runner
        self._judge = judge
        self._scratch = scratch
        self.alive = True
        self.unfinished: list[Plan] = []

    def run(self, plan: Plan) -> Iterator[Result]:
        reply = self._next_reply(max(self._judge.timeout, _LEAST_LOAD_TIMEOUT))
        if isinstance(reply, Loaded):
            yield from self._run_trials(plan)
        elif plan.can_be_cut and isinstance(reply, Raised | Died):
            self.unfinished.extend(self._one_file_for_each_case(plan))
        else:
            yield from (self._judge.result(plan, trial, reply, at_load=True) for trial in plan.trials)

    def _run_trials(self, plan: Plan) -> Iterator[Result]:
        trials = deque(plan.trials)
        while trials and self.alive:
            trial = trials.popleft()
            reply = None if trial.obstacle else self._next_reply(self._judge.timeout)
            yield self._judge.result(plan, trial, reply)
        if trials:
            self.unfinished.append(replace(plan, trials=tuple(trials)))

    def _next_reply(self, timeout: float) -> Reply:
        reply = self._runner.next_reply(timeout)
        self.alive = not isinstance(reply, Died | TimedOut)
        return reply

    def _one_file_for_each_case(self, plan: Plan) -> Iterator[Plan]:
        """One unknown operator fails a whole file, and torch names only the first method's."""
        with open_model(plan.file) as model:
            asset = AssetFile.of(model)
            if asset is None or model.sha256 != plan.sha256:
                raise InputError(f"{plan.file} changed during the run; run it again.")
            for trial in plan.trials:
                cut_file = self._scratch / f"{uuid.uuid4().hex}.ptl"
                cut_file.write_bytes(asset.cut([trial.name]))
                yield replace(plan, trials=(trial,), can_be_cut=False, cut_file=cut_file)
