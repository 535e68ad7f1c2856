"""`assetgen bench`: times models in eager PyTorch, on devices and on other runtimes."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from assetgen.bench.baseline import Baseline, SpeedChange, compare, load_baseline, save_baseline, to_document
from assetgen.bench.measurement import EAGER, Measurement
from assetgen.bench.ported import time_ported
from assetgen.bench.timing import Settings, time_eagerly, time_on_device
from assetgen.devices.protocol import Device
from assetgen.devices.registry import open_devices
from assetgen.errors import AssetgenError, InputError, UnavailableError
from assetgen.jobs.arguments import (
    AnyPath,
    Paths,
    Texts,
    as_path,
    as_targets,
    as_texts,
    as_values,
    open_project,
    require_timeout,
)
from assetgen.jobs.call_options import read_given
from assetgen.jobs.report import Report, keeping_errors
from assetgen.jobs.selection import select_files
from assetgen.porting.environments import find_python, runtime_of
from assetgen.project.catalogue import DeclaredAsset, find_assets
from assetgen.project.settings import KnownFailure
from assetgen.runs.plan import CallOptions, CaseFilter, plan_files
from assetgen.runs.results import label_files
from assetgen.system.files import refuse_to_overwrite
from assetgen.system.processes import scratch_folder

DEFAULT_THRESHOLD = 10.0


@dataclass(frozen=True)
class BenchmarkReport(Report):
    measurements: tuple[Measurement, ...]
    settings: Settings
    changes: tuple[SpeedChange, ...]  # against the baseline
    slower: tuple[SpeedChange, ...]  # those beyond the threshold
    warnings: tuple[str, ...]
    errors: tuple[AssetgenError, ...]  # why the times, though whole, do not answer what was asked

    @property
    def has_failures(self) -> bool:
        return bool(self.slower) or any(timed.failed for timed in self.measurements)

    @property
    def exit_status(self) -> int:
        return self.errors[0].exit_status if self.errors else int(self.has_failures)

    def to_dict(self) -> dict[str, Any]:
        return to_document(self.measurements, self.settings) | {"changes": list(map(asdict, self.changes))}


def benchmark(
    *targets: Paths,
    devices: Texts = (),
    to: Texts = (),
    cases: Texts = (),
    inputs: Paths = (),
    calls: Texts = (),
    warmup: int = Settings.warmup,
    iterations: int = Settings.iterations,
    threads: int = Settings.threads,
    timeout: float = Settings.timeout,
    baseline: AnyPath | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    save: AnyPath | None = None,
    modules: Paths = (),
    builtin: bool | None = None,
    workspace: AnyPath | None = None,
    on_file: Callable[[Sequence[Measurement]], None] = lambda measurements: None,
) -> BenchmarkReport:
    """Time assets or other models on each device, and in eager PyTorch if their source is available.

    Returns a `BenchmarkReport` with the `measurements`, their `changes` from the baseline, and those changes
    that exceed the threshold (`slower`). A case that gives a wrong result is not timed. The report is not
    `ok` if a case failed or is in `slower`, or if nothing could be timed or compared with the baseline.

    - `targets`, `cases` (as globs), `inputs` and `calls` choose what is called, as they do for `run`.
    - `to` names further runtimes to time the cases on. It takes the same names as `port`.
    - `warmup` is the number of untimed calls that come before the `iterations` timed calls.
    - `threads` is the number of threads for each operator.
    - `timeout` is the limit for all the calls of one case, in seconds.
    - `save` is a file to write the times to. A later call can pass that file as `baseline`.
    - `threshold` is the percentage by which a device's median time may exceed the baseline's.
    - `on_file` is called with each file's measurements as they become ready.
    """
    if math.isnan(threshold) or threshold < 0:
        raise InputError(f"--threshold takes a percentage of 0 or more, not {threshold}.")
    if warmup < 0 or min(iterations, threads) < 1:
        raise InputError("A benchmark needs at least one iteration and one thread, and no negative warm-up.")
    project = open_project(workspace, modules=modules, builtin=builtin, devices=devices)
    ports = tuple(dict.fromkeys(as_texts(to)))
    for target in ports:
        find_python(runtime_of(target))
    settings = Settings(warmup, iterations, threads, require_timeout(timeout))
    earlier = load_baseline(Path(baseline), settings) if baseline else {}
    files, input_files = select_files(as_targets(targets), project.workspace, or_full=True), as_values(inputs)
    refuse_to_overwrite(as_path(save), [*files, *input_files])
    given = read_given(input_files, (), None, None, calls)
    sources = find_assets(project.modules, builtin=project.builtin)

    warnings: list[str] = []
    errors: list[AssetgenError] = []
    with contextlib.ExitStack() as stack:
        found = bench_files(
            files,
            stack.enter_context(open_devices(project.run_devices, warnings.append, keep_going=True)),
            settings,
            sources=sources,
            pattern=as_texts(cases),
            given=given,
            known_failures=project.known_failures,
            on_file=on_file,
            on_unavailable=errors.append,
            ports=ports,
        )
        with keeping_errors(errors):
            stack.close()
    if save:
        with keeping_errors(errors):
            save_baseline(Path(save), found, settings)

    on_devices = [timed for timed in found if timed.level != EAGER]
    changes = tuple(compare(on_devices, earlier))
    slower = tuple(change for change in changes if change.percent > threshold)
    warnings += _caveats(on_devices, earlier if changes else None)
    if not (slower or any(timed.failed for timed in found)):
        if all(timed.not_timed for timed in on_devices):
            errors.append(UnavailableError("Nothing could be timed on a device."))
        elif baseline and not changes:
            errors.append(
                InputError(f"{baseline} has none of these cases on these devices, so nothing was compared.")
            )
    return BenchmarkReport(tuple(found), settings, changes, slower, tuple(warnings), tuple(errors))


def _caveats(measurements: Sequence[Measurement], baseline: Baseline | None) -> list[str]:
    misleading = dict.fromkeys(f"{timed.level}: {timed.caveat}" for timed in measurements if timed.caveat)
    uncompared = (
        f"{timed.asset}::{timed.case} on {timed.level} has no time in the baseline, so it was not compared."
        for timed in measurements
        if baseline is not None and not timed.not_timed and timed.key not in baseline
    )
    return [*misleading, *uncompared]


def bench_files(
    files: Sequence[Path],
    devices: Sequence[Device],
    settings: Settings,
    *,
    sources: Mapping[str, DeclaredAsset],
    pattern: CaseFilter = "",
    input_files: Sequence[Path] = (),
    known_failures: Sequence[KnownFailure] = (),
    on_file: Callable[[Sequence[Measurement]], None] = lambda measurements: None,
    on_unavailable: Callable[[UnavailableError], None] | None = None,
    ports: Sequence[str] = (),
    given: CallOptions | None = None,
) -> list[Measurement]:
    """An asset in `sources` is timed in eager PyTorch too, and on `ports`. Only one thing runs at a time.

    With `on_unavailable`, a device that does not start is dropped, as long as another is left.
    """
    usable = list(devices)
    measurements: list[Measurement] = []
    labels = label_files(map(str, files))  # a baseline must tell namesakes apart
    with scratch_folder("bench") as folder:
        for plan in plan_files(files, pattern, input_files, folder, given):
            source = sources.get(plan.asset) if plan.asset else None
            found = list(time_eagerly(plan, source, settings)) if source else []
            for device in list(usable):
                try:
                    found += time_on_device(plan, device, settings, folder, known_failures)
                except UnavailableError as error:
                    usable.remove(device)
                    if not (on_unavailable and (usable or measurements)):
                        raise
                    on_unavailable(error)
            for target in ports:
                found += time_ported(plan, source, target, settings)
            position = {planned.name: index for index, planned in enumerate(plan.planned_calls)}
            found.sort(key=lambda measurement: position[measurement.case])
            found = [replace(timed, asset=labels[str(plan.file)]) for timed in found]
            on_file(found)
            measurements += found
    return measurements
