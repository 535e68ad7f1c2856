"""Runs model files on devices."""

import contextlib
import time
from collections.abc import Callable, Generator, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from assetgen.devices.protocol import Device
from assetgen.documents.text import counted
from assetgen.errors import InputError, UnavailableError
from assetgen.project.settings import KnownFailure
from assetgen.runs.execution import execute
from assetgen.runs.judge import Judge
from assetgen.runs.parallel import interleave
from assetgen.runs.plan import CaseFilter, plan_files
from assetgen.runs.results import Result, Run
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
    on_result: Callable[[Result, int], None] = lambda result, total: None,
) -> Run:
    """Run each case whose `FILE::CASE` name contains the glob `pattern`, with `timeout` seconds for each.

    Every file is read before anything runs. The devices work at the same time. If some do not start,
    each of their cases is an error; if none does, that is raised.
    """
    started, clock = datetime.now(timezone.utc), time.monotonic()
    with scratch_folder("run") as folder:
        plans = plan_files(files, pattern, input_files, folder)
        if shard:
            if shard.number > len(plans):
                raise InputError(
                    f"Shard {shard.number} is empty, with only {counted(len(plans), 'file')} to run."
                )
            plans = plans[shard.number - 1 :: shard.total]

        # Cases finish out of order across devices, and once a file has to be cut.
        order = [
            (device.id, str(p.file), trial.name) for device in devices for p in plans for trial in p.trials
        ]
        finished, unavailable = {}, {}

        def results_on(device: Device) -> Generator[Result, None, None]:
            try:
                yield from execute(plans, device, timeout, folder, known_failures)
            except UnavailableError as error:
                unavailable[device.id] = error
                if len(unavailable) == len(devices):
                    raise
                judge, reason = (
                    Judge(device.id, "unknown", timeout),
                    f"Not run, because the device did not start. {error}",
                )
                yield from (judge.not_run(plan, trial, reason) for plan in plans for trial in plan.trials)

        results = interleave([results_on(device) for device in devices])
        with contextlib.closing(results):
            for result in results:
                finished[result.device, result.file, result.case] = result
                on_result(result, len(order))
    reasons = {device_id: str(error) for device_id, error in unavailable.items()}
    return Run(started, time.monotonic() - clock, strict, tuple(finished[key] for key in order), reasons)
