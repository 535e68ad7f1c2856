"""`assetgen optimize`: writes a model for XNNPACK or Vulkan, once that gives the original's outputs."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from assetgen.asset.file import AssetFile
from assetgen.compatibility.findings import Code, Finding
from assetgen.compatibility.messages import Compare, Compared, Failed, NotCompared, TimeBoth
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.repair import Repair
from assetgen.devices.protocol import Device
from assetgen.devices.registry import open_devices
from assetgen.errors import InputError, UnavailableError
from assetgen.jobs.arguments import AnyPath, Paths, Texts, as_texts, as_values, open_project
from assetgen.jobs.call_options import ModelCheck, read_given
from assetgen.jobs.models.fix import RewriteEffect, caveats_of, comparison_keys, effect_of, repair_for
from assetgen.jobs.models.pass_search import Attempt, PassSearch, Retreat
from assetgen.jobs.models.proving import (
    DeviceProof,
    as_arguments,
    check_output,
    profiles_with_devices,
    with_times,
)
from assetgen.jobs.models.torch_on_demand import torch_on_demand
from assetgen.jobs.report import Report
from assetgen.optimizing.records import OPTIONAL_PASSES, VULKAN, PassResults
from assetgen.ptl.full import has_source
from assetgen.runs.inputs import read_value
from assetgen.system.files import read_bytes, write_atomically
from assetgen.system.processes import scratch_folder

_WORKER = "assetgen.optimizing.worker.service:serve"
_LOCAL_VULKAN = "mobile"


@dataclass(frozen=True)
class OptimizeReport(Report):
    file: Path
    backend: str
    profiles: tuple[Profile, ...]
    steps: Sequence[str]  # the repairs that came first
    rewrites: Sequence[RewriteEffect]
    retreats: Sequence[Retreat]  # what was left out, since the model failed with it
    passes: PassResults | None  # None if the passes themselves failed
    findings: Sequence[Finding]
    comparison: Compared | NotCompared | Failed  # on this machine, where the CPU stands in for Vulkan
    devices: Sequence[DeviceProof]
    failure: str | None  # why nothing was written
    unproven: str | None  # what was not shown
    output: Path | None
    bytes_before: int
    bytes_after: int | None
    milliseconds_before: float | None = None  # of `forward` on this machine
    milliseconds_after: float | None = None

    @property
    def exit_status(self) -> int:
        return int(self.output is None)

    @property
    def caveats(self) -> list[str]:
        """What was not checked, or must still hold, even if the model fits."""
        return caveats_of(self.findings, self.profiles)

    def to_dict(self) -> dict[str, Any]:
        plain = ("backend", "steps", "failure", "unproven", "caveats", "bytes_before", "bytes_after")
        lists = ("rewrites", "retreats", "findings", "devices")
        return {
            "file": str(self.file),
            "output": self.output and str(self.output),
            "runtimes": [profile.name for profile in self.profiles],
            **{name: getattr(self, name) for name in (*plain, "milliseconds_before", "milliseconds_after")},
            **{name: list(map(asdict, getattr(self, name))) for name in lists},
            "comparison": comparison_keys(self.comparison),
            "passes": self.passes and asdict(self.passes),
        }


def optimize(
    model: AnyPath,
    output: AnyPath,
    *,
    backend: str,
    inputs: Paths = (),
    runtime: Texts = (),
    devices: Texts = (),
    check: ModelCheck | str | None = None,
    allow_unproven: bool = False,
    workspace: AnyPath | None = None,
) -> OptimizeReport:
    """Optimize a model for XNNPACK or Vulkan, and write it to `output` if its outputs stay the same.

    `model` is full TorchScript, or a .ptl file that holds its source. It is first repaired as by `fix`. If
    the result fails `check` or gives other outputs, the layer and the pass at fault are found and left out.

    Returns an `OptimizeReport`. Its `passes` say what runs where, `retreats` what was left out and why, and
    `failure` why nothing was written. The report is `ok` only if `output` was written.

    - `backend` is "xnnpack" or "vulkan". The command calls it `--for`.
    - `inputs`, `runtime`, `devices` and `check` mean the same as for `fix`. Only a device can run a Vulkan
      model, and the default for one is "mobile".
    - `allow_unproven` writes the file even if there are no inputs, or no device with Vulkan.
    """
    if backend not in OPTIONAL_PASSES:
        raise InputError(f"Cannot optimize for {backend!r}; choose {' or '.join(OPTIONAL_PASSES)}.")
    project, rule = open_project(workspace, runtimes=runtime), read_given((), (), None, check).rule
    file, target, input_files = Path(model), Path(output), as_values(inputs)
    check_output(target, [file, *input_files])
    original, values = read_bytes(file), [read_value(each) for each in input_files]

    with contextlib.ExitStack() as stack:
        opened = stack.enter_context(_open_devices(backend, as_texts(devices), allow_unproven=allow_unproven))
        profiles = profiles_with_devices(project.runtimes, opened, None)
        ask, folder = (
            stack.enter_context(torch_on_demand(_WORKER)),
            stack.enter_context(scratch_folder("optimize")),
        )
        repair = repair_for(profiles, file, original, values, ask, as_lite=True)
        _require_optimizable(file, repair, backend)
        request = Compare(original, repair.model.data, as_arguments(repair.model, values), rule=rule)
        search = PassSearch(request, repair.unfrozen, profiles, opened, ask, folder, inputs, check)
        attempt = search.run(backend)
        unproven = None if attempt.failure else _what_is_unproven(attempt, backend)
        failure = attempt.failure or (None if allow_unproven else unproven)
        report = OptimizeReport(
            file=file,
            backend=backend,
            profiles=profiles,
            steps=repair.steps,
            rewrites=[effect_of(applied, request, ask) for applied in repair.rewrites],
            retreats=search.retreats,
            passes=attempt.results,
            findings=attempt.findings,
            comparison=attempt.comparison,
            devices=attempt.proofs,
            failure=failure,
            unproven=unproven,
            output=None,
            bytes_before=len(original),
            bytes_after=len(attempt.data) or None,
        )
        if failure:
            return report
        proofs = [
            with_times(proof, device, search.cases[0], attempt.file, search.unoptimized)
            for proof, device in zip(attempt.proofs, opened, strict=False)
        ]
        is_timed_here = backend != VULKAN and isinstance(attempt.comparison, Compared)
        times = ask(TimeBoth(replace(request, fixed=attempt.data))) if is_timed_here else None
    write_atomically(target, attempt.data)
    before, after = times if isinstance(times, tuple) else (None, None)
    return replace(
        report, output=target, devices=proofs, milliseconds_before=before, milliseconds_after=after
    )


@contextlib.contextmanager
def _open_devices(backend: str, ids: Sequence[str], *, allow_unproven: bool) -> Iterator[list[Device]]:
    with contextlib.ExitStack() as stack:
        opened = stack.enter_context(open_devices(ids))
        if backend == VULKAN and not ids:
            try:
                opened = stack.enter_context(open_devices([_LOCAL_VULKAN]))
            except UnavailableError as error:
                if not allow_unproven:
                    raise UnavailableError(
                        "Only a device with Vulkan can prove the result. Name one with --device, make one "
                        "with `assetgen setup mobile`, or go without with --allow-unproven."
                    ) from error
        yield opened


def _require_optimizable(file: Path, repair: Repair, backend: str) -> None:
    model = repair.model
    if any(finding.code is Code.TRAINING_MODE for finding in repair.findings):
        raise InputError(f"{file} was saved in training mode; call `model.eval()`, and export it again.")
    if not has_source(model):
        raise InputError(f"Cannot optimize {file}: it holds no TorchScript source. Export it again as a zip.")
    if AssetFile.of(model):
        raise InputError(f"{file} is a generated asset; give its case the `form` instead.")
    if not model.method("forward"):
        raise InputError(f"Cannot optimize {file}: it has no `forward`.")
    if any(operator.startswith(("vulkan_prepack::", "metal_prepack::")) for operator in model.operators):
        raise InputError(
            f"{file} is optimized for a GPU already; start from the model that it was made from."
        )
    if backend == VULKAN and any(operator.startswith("prepacked::") for operator in model.operators):
        raise InputError(f"{file} is packed for XNNPACK already; start from the model that it was made from.")


def _what_is_unproven(attempt: Attempt, backend: str) -> str | None:
    if isinstance(attempt.comparison, NotCompared):
        return f"the outputs were not compared, since {attempt.comparison.reason}"
    return "it has not run on Vulkan" if backend == VULKAN and not attempt.proofs else None
