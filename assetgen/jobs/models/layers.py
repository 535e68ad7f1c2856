"""`assetgen layers`: finds the layer at which a model goes wrong, and those in which its time goes."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from assetgen.asset.expected import Rule
from assetgen.asset.layout import cases_file
from assetgen.asset.model_cases import ModelCase, dump_model_cases
from assetgen.asset.resemblance import TOP_K
from assetgen.devices.protocol import Device
from assetgen.devices.registry import open_devices
from assetgen.diagnosis.against import ModelPair
from assetgen.diagnosis.deviation import repro_rule
from assetgen.diagnosis.on_device import run_whole, study_device
from assetgen.diagnosis.results import WRONG, LayerResult, LayerStudy
from assetgen.diagnosis.subject import TracedCase, study_alone, trace_request
from assetgen.diagnosis.timing import chrome_trace, with_times
from assetgen.errors import InputError
from assetgen.jobs.arguments import AnyPath, Paths, Texts, as_path, as_texts, open_project, require_timeout
from assetgen.jobs.call_options import ModelCheck, read_given
from assetgen.jobs.models.one_case import plan_like, plan_one_case, with_state_shown
from assetgen.jobs.report import Report
from assetgen.jobs.runs.repro import write_repro
from assetgen.jobs.runs.run import DEFAULT_TIMEOUT, run_files
from assetgen.jobs.warm_torch import importing_torch_once
from assetgen.runs.execution import START_TIMEOUT
from assetgen.runs.plan import Plan
from assetgen.system.files import refuse_to_overwrite, write_atomically
from assetgen.system.processes import scratch_folder
from assetgen.tracing.records import ReplayKind
from assetgen.tracing.tracer import Tracer, start_tracer

_TRACING_SLOWDOWN = 10  # at most, against one call of the model


@dataclass(frozen=True)
class LayersReport(Report):
    file: Path
    case: str
    studies: tuple[LayerStudy, ...]  # one for each device and one for the other model; what is wrong is first

    @property
    def layers(self) -> tuple[LayerResult, ...]:
        return self.studies[0].layers

    @property
    def first_wrong(self) -> LayerResult | None:
        return self.studies[0].first_wrong

    @property
    def exit_status(self) -> int:
        return int(not all(study.is_sound for study in self.studies))

    def to_dict(self) -> dict[str, Any]:
        first, *others = (study.to_dict() for study in self.studies)
        return {"file": str(self.file), "case": self.case, **first, "others": others}


def layers(
    model: AnyPath,
    *,
    against: AnyPath | None = None,
    devices: Texts = (),
    inputs: Paths = (),
    case: str | None = None,
    method: str | None = None,
    calls: Texts = (),
    check: ModelCheck | str | None = None,
    time: bool = False,
    trace: AnyPath | None = None,
    repro_dir: AnyPath | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    workspace: AnyPath | None = None,
) -> LayersReport:
    """List each operator that a model runs, and name the first one that is wrong.

    `model` is a file, a stored asset or a revision, and may end in "::CASE". Returns a `LayersReport` with
    the `layers` in the order in which they ran, and `first_wrong`, which is one of them or None. The report
    is not `ok` if a layer or the result is wrong. With nothing to compare with, a layer is wrong if it
    raises, or if NaNs begin there.

    - `against` is another form or revision of the model, which is then the reference.
    - `devices` are each compared with this machine. The project's devices do not apply.
    - `inputs`, `method` and `calls` say how to call the model, as for `run`. `case` chooses one of its own.
    - `check` says how far a layer may be from the reference, such as `SignalToNoise(30)` or "snr=30".
    - `time` also times each layer, on each of the devices or else on this machine.
    - `trace` is a file to write those times to, in Chrome's trace format. It implies `time`.
    - `repro_dir` receives a folder with the first wrong layer alone, and its real inputs.
    - `timeout` is the limit for each call, in seconds.
    """
    project, given = open_project(workspace), read_given(inputs, (), method, check, calls)
    if given.rule and TOP_K in given.rule:
        raise InputError("top-k suits a model's result, and not its layers; use snr, cosine or a tolerance.")
    device_ids, trace_file, repro_parent = as_texts(devices), as_path(trace), as_path(repro_dir)
    is_timed, timeout = time or trace_file is not None, require_timeout(timeout)

    with contextlib.ExitStack() as stack:
        if repro_parent or "host" in device_ids:  # runners start here too, beside the tracer
            stack.enter_context(importing_torch_once())
        folder = stack.enter_context(scratch_folder("layers"))
        tracer = stack.enter_context(start_tracer(START_TIMEOUT + _TRACING_SLOWDOWN * timeout))
        file, plan = plan_one_case(model, case, replace(given, rule=None), project.workspace, folder)
        plan = with_state_shown(plan, folder) if against else plan
        other_plan = plan_like(plan, against, project.workspace, folder) if against else None
        refuse_to_overwrite(trace_file, [file])
        opened = stack.enter_context(open_devices(device_ids or ["host"]))
        own = trace_case(plan, tracer, folder, keeps_values=bool(against or device_ids or is_timed))

        def with_repro(study: LayerStudy, device: Device, pair: ModelPair | None = None) -> LayerStudy:
            if not (repro_parent and study.first_wrong):
                return study
            return _with_repro(study, own, pair, device, given.rule, repro_parent, timeout)

        studies = []
        if own.trace.error or not own.trace.layers or not (against or device_ids):
            studies.append(study_alone(own))
        if own.trace.layers and not own.trace.error:
            if other_plan:
                pair = ModelPair(own, _trace_reference(other_plan, tracer, folder), given.rule)
                with open_devices(["host"]) as [host]:
                    studies.append(with_repro(pair.study(), host, pair))
            for device in opened if device_ids else ():
                studies.append(with_repro(study_device(own, device, given.rule, timeout), device))
            if is_timed:
                studies[-len(opened) :] = _timed(studies[-len(opened) :], own, opened, timeout)
    if trace_file and (timed := [study for study in studies if study.times]):
        write_atomically(trace_file, chrome_trace(timed))
    studies.sort(key=lambda study: (study.first_wrong is None, study.is_sound, study.times is None))
    return LayersReport(file, plan.planned_calls[0].name, tuple(studies))


def trace_case(plan: Plan, tracer: Tracer, scratch: Path, *, keeps_values: bool) -> TracedCase:
    return TracedCase(plan, tracer.trace(trace_request(plan, keeps_values=keeps_values)), tracer, scratch)


def _trace_reference(plan: Plan, tracer: Tracer, scratch: Path) -> TracedCase:
    other = trace_case(plan, tracer, scratch, keeps_values=True)
    if other.trace.error:
        raise InputError(f"{plan.file.name} cannot be the reference, since it raised: {other.trace.error}")
    return other


def _timed(
    studies: Sequence[LayerStudy], case: TracedCase, devices: Sequence[Device], timeout: float
) -> Iterator[LayerStudy]:
    for study, device in zip(studies, devices, strict=True):
        if case.is_twin and study.device == "host":
            run_whole(case, device, timeout)  # which says that it has no Vulkan
        yield with_times(study, case, device, timeout)


def _with_repro(
    study: LayerStudy,
    own: TracedCase,
    pair: ModelPair | None,
    device: Device,
    rule: Rule | None,
    parent: Path,
    timeout: float,
) -> LayerStudy:
    """The folder is written only once the layer has failed from it."""
    layer = study.first_wrong
    assert layer is not None
    indices, reference, last = [layer.index], own, own.trace.layers[layer.index]
    if pair:
        block, match = pair.block_at(layer.index)
        indices, reference, last = [each.index for each in block.layers], pair.other, match.last
        own, rule = pair.guided, pair.rule
    file = own.scratch / f"{own.plan.file.stem}-layer-{layer.index}.ptl"
    own.tracer.write_replay(own.trace, indices, ReplayKind.AS_ONE, file)
    wanted = own.tracer.values(reference.trace, last.index)
    name = layer.operator.partition("::")[2]
    case = ModelCase(name, "forward", (), wanted, own.trace.runtime, repro_rule(wanted, last.results, rule))
    cases_file(file).write_bytes(dump_model_cases([case]))
    [result] = run_files([file], [device], timeout=timeout).results if layer.verdict == WRONG else [None]
    if result is None or result.evidence is None:
        return replace(
            study, notes=(*study.notes, "No repro folder was written: alone, the layer passes there.")
        )
    return replace(study, repro_folder=write_repro(result, parent, timeout=timeout))
