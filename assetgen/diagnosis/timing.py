"""Times each layer on a device. They run in a row, so that each finds the caches as the model leaves them."""

import json
from dataclasses import replace

import numpy as np

from assetgen.devices.protocol import Call, Device, Timed, Timing
from assetgen.diagnosis.replaying import failure_of, launched, write_replay
from assetgen.diagnosis.results import LayerStudy, LayerTimes, group_times
from assetgen.diagnosis.subject import TracedCase
from assetgen.runs.execution import next_reply
from assetgen.tracing.records import ReplayKind

_WARMUP_ROUNDS, _ROUNDS = 3, 15
_MOST_CALLS = 60_000  # a model with very many layers gets fewer rounds
_MODULE_DEPTH = 2


def with_times(study: LayerStudy, case: TracedCase, device: Device, timeout: float) -> LayerStudy:
    count = len(study.layers)
    rounds = max(min(_ROUNDS, _MOST_CALLS // (2 * count)), 1)
    one_round = [
        Call(f"{name}_{index}", timing=Timing(0, 1)) for index in range(count) for name in ("step", "idle")
    ]
    calls = one_round * (_WARMUP_ROUNDS + rounds)
    seconds: list[float] = []
    with launched(device, write_replay(case, range(count), ReplayKind.TIMED), calls, timeout) as runner:
        for number in range(len(calls)):
            reply = next_reply(runner, timeout)
            if not isinstance(reply, Timed):
                problem = (
                    f"It was not timed, since at {study.layers[number // 2 % count]} {failure_of(reply)}."
                )
                return replace(study, problem=study.problem or problem)
            seconds += reply.seconds

    steps, idles = 1000 * np.median(np.reshape(seconds, (-1, count, 2))[_WARMUP_ROUNDS:], axis=0).T
    own = np.maximum(steps - idles, 0)
    total = float(own.sum())
    layers = tuple(
        replace(layer, milliseconds=float(time), time_share=float(time) / total if total else 0.0)
        for layer, time in zip(study.layers, own, strict=True)
    )
    times = LayerTimes(
        whole_milliseconds=_time_whole(case, device, timeout),
        layers_milliseconds=total,
        overhead_milliseconds=float(idles.sum()),
        rounds=rounds,
        by_operator=group_times(layers, lambda layer: layer.operator),
        by_module=group_times(
            layers, lambda layer: ".".join((layer.module or "").split(".")[:_MODULE_DEPTH])
        ),
    )
    caveat = getattr(device, "timing_caveat", None)
    return replace(
        study,
        layers=layers,
        first_wrong=study.first_wrong and layers[study.first_wrong.index],
        times=times,
        notes=(*study.notes, caveat) if caveat else study.notes,
    )


def _time_whole(case: TracedCase, device: Device, timeout: float) -> float | None:
    call = case.planned.bare_call
    if call is None or case.planned.later_calls:
        return None
    timed = replace(call, timing=Timing(_WARMUP_ROUNDS, _ROUNDS))
    with launched(device, case.plan.load, [timed], timeout) as runner:
        reply = next_reply(runner, timeout * (_WARMUP_ROUNDS + _ROUNDS))
    return 1000 * float(np.median(reply.seconds)) if isinstance(reply, Timed) else None


def chrome_trace(studies: list[LayerStudy]) -> str:
    """The Trace Event Format, with a process for each device. The medians are laid end to end."""
    events: list[dict[str, object]] = []
    for process, study in enumerate(studies, start=1):
        events.append({"ph": "M", "name": "process_name", "pid": process, "args": {"name": study.device}})
        start = 0.0
        for layer in study.layers:
            length = 1000 * (layer.milliseconds or 0)
            about = {
                "index": layer.index,
                "module": layer.module,
                "source": layer.source,
                "shape": layer.shape,
            }
            place = {"pid": process, "tid": 1, "ts": start, "dur": length}
            events.append({"ph": "X", "name": layer.operator, "cat": layer.backend, **place, "args": about})
            start += length
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ms"}) + "\n"
