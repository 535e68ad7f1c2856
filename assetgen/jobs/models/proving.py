"""Shows that a changed model gives the original's outputs on a device, for `fix` and `optimize`."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from assetgen.asset.model_cases import ModelCase
from assetgen.compatibility.messages import Compare, Failed, RecordCases
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.repair import Ask
from assetgen.compatibility.runtimes import find_built_in
from assetgen.devices.arguments import as_python
from assetgen.devices.protocol import Device, Loaded, Timed, Timing
from assetgen.documents.text import first_line
from assetgen.errors import InputError
from assetgen.jobs.models.calls import call_cases
from assetgen.jobs.runtimes.profiles import choose_profiles
from assetgen.ptl.full import read_either
from assetgen.ptl.model import Model, open_model
from assetgen.runs.arguments import fit_arguments
from assetgen.runs.execution import greet, next_reply
from assetgen.runs.plan import find_method, plan_model
from assetgen.runs.results import Outcome
from assetgen.system.files import refuse_to_overwrite
from assetgen.system.processes import scratch_folder

_TIMEOUT = 1800.0  # `mobile` takes minutes for a large model
_SLOW_CALL = 5000  # milliseconds, from which one call is timing enough


@dataclass(frozen=True)
class DeviceProof:
    device: str
    runtime: str
    backend: str
    outcome: str  # as `run` words it: that of the first call that did not pass, or else "passed"
    message: str
    worst_error: float | None
    driver: str | None = None  # of the GPU
    milliseconds: float | None = None  # of the first call's method and arguments
    milliseconds_before: float | None = None  # the same for the original, if that runs there
    caveat: str | None = None  # why the device's times would mislead
    first_wrong: str | None = None  # the layer, if `fix` looked for it and found one

    @property
    def has_passed(self) -> bool:
        return self.outcome == Outcome.PASSED.value

    @property
    def failure(self) -> str:
        layer = f"; the first wrong layer is {self.first_wrong}" if self.first_wrong else ""
        return f"on {self.device}, {self.outcome}: {self.message.rstrip('.')}{layer}"


def check_output(output: Path, inputs: Sequence[Path]) -> None:
    refuse_to_overwrite(output, inputs)
    if output.is_dir():
        raise InputError(f"{output} is a folder; give the name of the file to write.")


def profiles_with_devices(
    runtimes: Sequence[str], devices: Sequence[Device], selective_build: Path | None
) -> tuple[Profile, ...]:
    """The runtimes that were asked for, and those of the devices, where a profile describes them."""
    names = list(runtimes)
    for device in devices:
        with device.launch([]) as runner, contextlib.suppress(InputError):
            profile = find_built_in(greet(runner, device).runtime.partition(".post")[0])
            if device.id != "host":  # which stands in for a phone, and is no target itself
                names.append(profile.name)
    return choose_profiles(names, selective_build)


def as_arguments(model: Model, values: Sequence[Any]) -> tuple[Any, ...]:
    """Plain arrays go as they are, and the comparison says if they do not suit the model."""
    if all(isinstance(value, np.ndarray) for value in values):
        return tuple(values)
    with scratch_folder("inputs") as scratch:
        fitted = fit_arguments(model, find_method(model, "forward"), values, scratch)
        return tuple(map(as_python, fitted))


def record_cases(request: Compare, ask: Ask) -> list[ModelCase]:
    """The calls of a comparison, each with what the original returned on this machine."""
    cases = ask(RecordCases(request))
    if isinstance(cases, Failed) or not cases:
        reason = cases.reason if cases else "it returns nothing"
        raise InputError(f"The model cannot be tried on a device: {reason}.")
    return list(cases)


def prove_on(device: Device, file: Path, cases: Sequence[ModelCase]) -> DeviceProof:
    results = call_cases(file, cases, device, _TIMEOUT)
    shown = next((result for result in results if result.outcome is not Outcome.PASSED), results[0])
    errors = [result.worst_error for result in results if result.worst_error is not None]
    message = first_line(shown.message)
    return DeviceProof(
        device.id, shown.runtime, shown.backend, shown.outcome.value, message, max(errors, default=None),
        shown.driver, results[0].seconds and 1000 * results[0].seconds,
    )  # fmt: skip


def with_times(
    proof: DeviceProof, device: Device, case: ModelCase, file: Path, original: Path | None = None
) -> DeviceProof:
    is_slow = (proof.milliseconds or 0) > _SLOW_CALL
    timing = Timing(0, 1) if is_slow else Timing(1, 3)
    return replace(
        proof,
        milliseconds=proof.milliseconds if is_slow else _milliseconds(device, file, case, timing),
        milliseconds_before=_milliseconds(device, original, case, timing) if original else None,
        caveat=getattr(device, "timing_caveat", None),
    )


def _milliseconds(device: Device, file: Path, case: ModelCase, timing: Timing) -> float | None:
    with scratch_folder("time") as folder:
        with open_model(file, read_either) as model:
            plan = plan_model(file, model, [case], folder)
        call = plan.planned_calls[0].bare_call
        if call is None:
            return None
        with device.launch([replace(plan.load, calls=(replace(call, timing=timing),))]) as runner:
            greet(runner, device)
            is_loaded = isinstance(next_reply(runner, _TIMEOUT), Loaded)
            reply = next_reply(runner, _TIMEOUT) if is_loaded else None
    return 1000 * float(np.median(reply.seconds)) if isinstance(reply, Timed) else None
