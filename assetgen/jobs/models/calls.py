"""Calls a finished model on one device, for the values that it returns."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from assetgen.asset.model_cases import ModelCall, ModelCase
from assetgen.asset.outputs import is_opaque, leaves_of
from assetgen.compatibility.repair import convert
from assetgen.devices.protocol import Device
from assetgen.documents.text import first_line
from assetgen.errors import FormatError, InputError
from assetgen.jobs.models.torch_on_demand import torch_on_demand
from assetgen.ptl.bytecode import Method
from assetgen.ptl.formats import FullTorchScriptError
from assetgen.ptl.full import read_either
from assetgen.ptl.model import BUNDLED_INPUTS, Model, open_model
from assetgen.runs.execution import execute
from assetgen.runs.plan import plan_model
from assetgen.runs.results import Outcome, Result
from assetgen.system.files import read_bytes, read_lazily
from assetgen.system.processes import scratch_folder

_REPEATS = 3  # of a call on a model that keeps state


def call_cases(file: Path, cases: Sequence[ModelCase], device: Device, timeout: float) -> list[Result]:
    with scratch_folder("call") as folder:
        with open_model(file, read_either) as model:
            plan = plan_model(file, model, cases, folder)
        return list(execute([plan], device, timeout, folder))


def default_arguments(file: Path, model: Model, method: Method, device: Device, timeout: float) -> list[Any]:
    """The first bundled input of `forward`, as values that another model can be given too; or else none."""
    if method.name != "forward" or not model.method(BUNDLED_INPUTS):
        return []
    [result] = call_cases(file, [ModelCase("inputs", BUNDLED_INPUTS, ())], device, timeout)
    if result.outcome is not Outcome.RAN or not result.value or any(map(is_opaque, leaves_of(result.value))):
        reason = first_line(result.message) or "no runner can hand them over"
        raise InputError(f"Cannot get the bundled inputs of {file} ({reason}); pass --input.")
    return list(result.value[0])


def stateful_sequence(call: ModelCall, *models: Model) -> list[ModelCall]:
    """Calls that show what the models keep: `call` several times, and again after a method like `reset`."""
    calls = [call] * _REPEATS
    for name in models[0].exported_methods:
        if name != call.method and all(only_changes_state(model.method(name)) for model in models):
            calls += [ModelCall(name, ()), call]
    return calls


def only_changes_state(method: Method | None) -> bool:
    """Whether it needs no argument and returns nothing."""
    signature = method.signature if method else None
    if signature is None or signature.required:
        return False
    return all(result.type in ("None", "NoneType") for result in signature.returns)


def as_lite(file: Path, copy: Path) -> Path:
    """The file itself, or else `copy`, into which full TorchScript is converted."""
    try:
        Model(read_lazily(file))
    except FullTorchScriptError:
        with torch_on_demand() as ask:
            try:
                converted = convert(read_bytes(file), ask)
            except FormatError as error:
                raise InputError(f"Cannot use {file}: {error}.") from error
        copy.parent.mkdir()
        copy.write_bytes(converted)
        return copy
    except FormatError as error:
        raise InputError(f"Cannot use {file}: {error}.") from error
    return file
