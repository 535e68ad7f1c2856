"""Times model files at every level that can be had."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from assetgen.bench.measurement import Measurement
from assetgen.bench.timing import Settings, time_eagerly, time_on_device
from assetgen.catalogue import Entry
from assetgen.devices.protocol import Device
from assetgen.processes import scratch_folder
from assetgen.runs.plan import plan_files
from assetgen.runs.results import label_files


def bench_files(
    files: Sequence[Path],
    devices: Sequence[Device],
    settings: Settings,
    *,
    sources: Mapping[str, Entry],
    pattern: str = "",
    input_files: Sequence[Path] = (),
) -> list[Measurement]:
    """An asset in `sources` is timed in eager PyTorch too. Only one thing runs at a time."""
    measurements: list[Measurement] = []
    labels = label_files(map(str, files))  # a baseline must tell namesakes apart
    with scratch_folder("bench") as folder:
        for plan in plan_files(files, pattern, input_files, folder):
            source = sources.get(plan.asset) if plan.asset else None
            found = list(time_eagerly(plan, source, settings)) if source else []
            for device in devices:
                found += time_on_device(plan, device, settings, folder)
            position = {trial.name: index for index, trial in enumerate(plan.trials)}
            found.sort(key=lambda measurement: position[measurement.case])
            measurements += (replace(each, asset=labels[str(plan.file)]) for each in found)
    return measurements
