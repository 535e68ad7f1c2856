"""Compares each layer on a device with the same layer on this machine."""

from collections.abc import Iterator
from dataclasses import replace

from assetgen.asset.expected import Rule
from assetgen.devices.protocol import Call, Device, Died, Reply, Returned, TimedOut
from assetgen.diagnosis.deviation import Deviation, deviation, first_to_blame, judged, result_mismatch
from assetgen.diagnosis.replaying import failure_of, launched, result_size, windows, write_replay
from assetgen.diagnosis.results import DRIFTED, NOT_COMPARED, LayerResult, LayerStudy
from assetgen.diagnosis.subject import TracedCase
from assetgen.documents.text import first_line
from assetgen.errors import InputError, UnavailableError
from assetgen.runs.execution import execute, next_reply
from assetgen.runs.results import Outcome, Result
from assetgen.tracing.records import ReplayKind


def run_whole(case: TracedCase, device: Device, timeout: float) -> Result:
    """The model itself on the device, judged as if nothing were declared to fail."""
    plan = replace(case.plan, planned_calls=(replace(case.planned, expected_failure=None),))
    [result] = execute([plan], device, timeout, case.scratch)
    if result.outcome is Outcome.UNSUPPORTED:
        raise UnavailableError(f"{device.id} cannot run {plan.file.name}: {first_line(result.message)}")
    if result.failed_to_load:
        raise InputError(
            f"{plan.file.name} does not load on {device.id}, so it has no layers to look at there; "
            f"`assetgen run` says why. {first_line(result.message)}"
        )
    return result


def study_device(case: TracedCase, device: Device, rule: Rule | None, timeout: float) -> LayerStudy:
    whole = run_whole(case, device, timeout)
    accumulated = dict(_in_a_row(case, device, rule, timeout))
    alone = dict(_alone(case, device, rule, timeout))

    layers: list[LayerResult] = []
    is_random: set[int] = set()  # in a row; alone, what follows a random layer takes the reference's values
    for traced, layer in zip(case.trace.layers, case.layers, strict=True):
        index = traced.index
        if not traced.is_repeatable or not is_random.isdisjoint(traced.parents):
            is_random.add(index)
        if traced.is_repeatable or (index in alone and alone[index].max_error is None):
            layers.append(
                judged(layer, None if index in is_random else accumulated.get(index), alone.get(index))
            )
        else:
            layers.append(replace(layer, verdict=NOT_COMPARED, message="Its values differ from run to run."))

    differs = any(layers[index].verdict == DRIFTED for index in case.trace.returned)
    fault = _fault_of_whole(case, whole, rule, is_repeatable=not is_random)
    first_wrong = first_to_blame(layers, is_result_wrong=differs or bool(fault))
    problem = None
    if first_wrong is None and fault:
        problem = f"No layer is wrong, but the model itself is, so the fault is between its layers: {fault}"
    elif first_wrong is None and len(accumulated) < len(layers):
        problem = f"Each layer is right alone, but in a row {layers[len(accumulated) - 1]} stops the runner."
    return LayerStudy(
        device.id,
        whole.runtime,
        tuple(layers),
        case.reference,
        first_wrong,
        problem,
        notes=case.trace.warnings,
    )


def _fault_of_whole(case: TracedCase, whole: Result, rule: Rule | None, *, is_repeatable: bool) -> str | None:
    """The layers run from a file of their own, which could hide what is wrong with the model's."""
    if whole.outcome.fails() and (whole.outcome is not Outcome.WRONG_VALUE or case.planned.own_method):
        return f"{whole.outcome.value}: {first_line(whole.message)}"
    if case.planned.own_method or not is_repeatable:
        return None
    return result_mismatch(case.trace, whole.value, rule)


def _in_a_row(
    case: TracedCase, device: Device, rule: Rule | None, timeout: float
) -> Iterator[tuple[int, Deviation]]:
    """Up to and with the first layer that returns nothing."""
    layers = case.trace.layers
    load = write_replay(case, range(len(layers)), ReplayKind.IN_A_ROW)
    for window in windows(layers, result_size):
        calls = [Call(f"step_{index}") for index in range(window[0])]
        calls += [Call(f"{action}_{index}") for index in window for action in ("step", "read")]
        with launched(device, load, calls, timeout) as runner:
            for call in calls:
                reply, index = next_reply(runner, timeout), int(call.method.partition("_")[2])
                if not isinstance(reply, Returned):
                    yield index, Deviation(failure_of(reply))
                    return
                if call.method.startswith("read"):
                    yield index, _deviation(case, index, reply, rule)


def _alone(
    case: TracedCase, device: Device, rule: Rule | None, timeout: float
) -> Iterator[tuple[int, Deviation]]:
    for window in windows(case.trace.layers, lambda layer: layer.input_size + result_size(layer)):
        load = write_replay(case, window, ReplayKind.ALONE)
        while window:  # a new runner takes over behind a layer that crashes
            with launched(device, load, [Call(f"layer_{index}") for index in window], timeout) as runner:
                while window:
                    index, reply = window.pop(0), next_reply(runner, timeout)
                    yield index, _deviation(case, index, reply, rule)
                    if isinstance(reply, Died | TimedOut):
                        break
        load.path.unlink()


def _deviation(case: TracedCase, index: int, reply: Reply, rule: Rule | None) -> Deviation:
    if not isinstance(reply, Returned):
        return Deviation(failure_of(reply))
    return deviation(
        case.tracer.values(case.trace, index), reply.value, case.trace.layers[index].results, rule
    )
