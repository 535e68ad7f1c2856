"""Runs model files on devices."""

import contextlib
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import datetime, timezone
from fnmatch import fnmatchcase
from pathlib import Path

from assetgen.devices.protocol import Device
from assetgen.errors import InputError
from assetgen.runs.execution import execute
from assetgen.runs.inputs import convert_input
from assetgen.runs.plan import plan_file
from assetgen.runs.results import Result, Run

DEFAULT_TIMEOUT = 60.0


def run_files(
    files: Sequence[Path],
    devices: Sequence[Device],
    *,
    pattern: str = "",
    input_files: Sequence[Path] = (),
    timeout: float = DEFAULT_TIMEOUT,
    strict: bool = False,
    on_result: Callable[[Result, int], None] = lambda result, total: None,
) -> Run:
    """Run each case whose `FILE::CASE` name contains the glob `pattern`, with `timeout` seconds for each.

    Every file is read before anything runs.
    """
    started, clock = datetime.now(timezone.utc), time.monotonic()
    with tempfile.TemporaryDirectory(prefix="assetgen-run-") as folder:
        scratch = Path(folder)
        inputs = [convert_input(file, scratch / f"input{index}") for index, file in enumerate(input_files)]
        plans = [plan_file(file, inputs, lambda name: fnmatchcase(name, f"*{pattern}*")) for file in files]
        plans = [plan for plan in plans if plan.trials]
        if not plans:
            raise InputError(f"No case matches {pattern!r}; cases are named like pointwise_ops::abs.")
        if inputs and not any(trial.call.tensors for plan in plans for trial in plan.trials):
            raise InputError("No model here takes --input: each has stored or bundled inputs, or needs none.")

        order = [(str(plan.file), trial.name) for plan in plans for trial in plan.trials]
        results: list[Result] = []
        for device in devices:
            # Cases finish out of order once a file has to be cut.
            finished = {}
            with contextlib.closing(execute(plans, device, timeout, scratch)) as outcomes:
                for result in outcomes:
                    finished[result.file, result.case] = result
                    on_result(result, len(order) * len(devices))
            results.extend(finished[key] for key in order)
    return Run(started, time.monotonic() - clock, strict, tuple(results))
