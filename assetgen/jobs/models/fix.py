"""`assetgen fix`: repairs a model into a new file, once that passes `check` and gives the same outputs."""

import itertools
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from assetgen.asset.expected import Rule
from assetgen.compatibility.check import find_faults, not_checked
from assetgen.compatibility.cures import without_cure
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.messages import Compare, Compared, Failed, ListDtypes, NotCompared, TimeBoth
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.repair import AppliedRewrite, Ask, Repair, repair_for_each
from assetgen.devices.protocol import Device
from assetgen.devices.registry import open_devices
from assetgen.errors import AssetgenError, FormatError
from assetgen.jobs.arguments import AnyPath, Paths, Texts, as_texts, as_values, open_project
from assetgen.jobs.call_options import ModelCheck, read_given
from assetgen.jobs.models.layers import layers
from assetgen.jobs.models.proving import (
    DeviceProof,
    as_arguments,
    check_output,
    profiles_with_devices,
    prove_on,
    record_cases,
    with_times,
)
from assetgen.jobs.models.torch_on_demand import torch_on_demand
from assetgen.jobs.report import Report
from assetgen.ptl.full import read_either
from assetgen.ptl.model import BUNDLED_INPUTS, Model
from assetgen.runs.inputs import read_value
from assetgen.system.files import read_bytes, write_atomically
from assetgen.system.processes import scratch_folder

_OUTCOMES = {Compared: "same", NotCompared: "not compared", Failed: "failed"}


@dataclass(frozen=True)
class RewriteEffect:
    """What one rewrite alone did to the outputs, and to the time of `forward` on this machine."""

    name: str
    releases: str  # that need it
    calls: int
    worst_error: float | None = None
    milliseconds_before: float | None = None
    milliseconds_after: float | None = None
    problem: str | None = None  # why it has no figures


@dataclass(frozen=True)
class Fix:
    steps: Sequence[str]
    setbacks: Sequence[str]
    findings: Sequence[Finding]  # of the repaired model
    comparison: Compared | NotCompared | Failed
    is_written: bool
    rewrites: Sequence[RewriteEffect] = field(default=(), kw_only=True)
    devices: Sequence[DeviceProof] = field(default=(), kw_only=True)
    is_unproven: bool = field(default=False, kw_only=True)  # it was written without the proof that was due


@dataclass(frozen=True)
class FixReport(Fix, Report):
    profiles: tuple[Profile, ...]
    output: Path | None  # None unless it was written
    allows_unproven: bool = False

    @property
    def exit_status(self) -> int:
        return int(not self.is_written or (self.is_unproven and not self.allows_unproven))

    @property
    def caveats(self) -> list[str]:
        """What was not checked, or must still hold, even if the repaired model fits."""
        return caveats_of(self.findings, self.profiles)

    def to_dict(self) -> dict[str, Any]:
        return {
            "runtime": self.profiles[-1].name,
            "runtimes": [profile.name for profile in self.profiles],
            "output": self.output and str(self.output),
            "caveats": self.caveats,
            "steps": self.steps,
            "setbacks": self.setbacks,
            "findings": [asdict(finding) for finding in self.findings],
            "comparison": comparison_keys(self.comparison),
            "rewrites": list(map(asdict, self.rewrites)),
            "devices": list(map(asdict, self.devices)),
            "unproven": self.is_unproven,
        }


def fix(
    file: AnyPath,
    output: AnyPath,
    *,
    runtime: Texts = (),
    selected_ops: AnyPath | None = None,
    inputs: Paths = (),
    devices: Texts = (),
    check: ModelCheck | str | None = None,
    allow_unproven: bool = False,
    workspace: AnyPath | None = None,
) -> FixReport:
    """Repair the model in `file` so that it fits each runtime, and write the result to `output`.

    The original file is never changed. `output` is written only if the repaired model passes `check` and its
    outputs do not differ from the original's. `runtime` and `selected_ops` mean the same as for `check`.

    Returns a `FixReport` with the repair `steps`, the error and time of each of the `rewrites`, the remaining
    `findings`, the `comparison` of outputs, and the result on each of the `devices`. The report is `ok` only
    if `output` was written, and its outputs were shown to be the same.

    - `inputs` has one .npy, .npz or JSON file for each argument. The default is the model's bundled inputs.
    - `devices` must each give the original's outputs too. Their runtimes are added to `runtime`.
    - `check` says how floating-point outputs are compared, such as `Tolerance(1e-3, 1e-3)` or "snr=60".
    - `allow_unproven` makes the report `ok` even if the outputs could not be compared.
    """
    project = open_project(workspace, runtimes=runtime, selected_ops=selected_ops)
    rule = read_given((), (), None, check).rule
    with open_devices(as_texts(devices)) as opened:
        profiles = profiles_with_devices(project.runtimes, opened, project.selected_ops)
        first, *others = profiles
        done = fix_model(
            Path(file), Path(output), first, as_values(inputs), also=others, devices=opened, rule=rule
        )
    written = Path(output) if done.is_written else None
    return FixReport(**vars(done), profiles=profiles, output=written, allows_unproven=allow_unproven)


def fix_model(
    file: Path,
    output: Path,
    profile: Profile,
    input_files: Sequence[Path] = (),
    *,
    also: Sequence[Profile] = (),
    devices: Sequence[Device] = (),
    rule: Rule | None = None,
) -> Fix:
    """The result has to fit the runtimes in `also` too."""
    check_output(output, [file, *input_files])
    original, inputs = read_bytes(file), [read_value(file) for file in input_files]
    profiles = (profile, *also)
    with torch_on_demand() as ask:
        repair = repair_for(profiles, file, original, inputs, ask)
        findings = findings_left(repair.model, profiles, is_converted=repair.is_converted)
        if any(finding.is_error for finding in findings):
            return Fix(
                repair.steps, repair.setbacks, findings, NotCompared("errors remain"), is_written=False
            )
        comparison: Compared | NotCompared | Failed = NotCompared("nothing was changed")
        effects, proofs = [], []
        if repair.steps or devices:
            as_source = all(profile.is_full for profile in profiles)
            request = Compare(
                original, repair.model.data, as_arguments(repair.model, inputs), as_source, rule
            )
            comparison = ask(request)
            effects = [effect_of(applied, request, ask) for applied in repair.rewrites]
            if isinstance(comparison, Compared) and devices:
                proofs = _prove(request, devices, file.name, input_files, ask)
    is_sound = not isinstance(comparison, Failed) and all(proof.has_passed for proof in proofs)
    if is_sound:
        write_atomically(output, repair.model.data)
    is_unproven = is_sound and bool(repair.steps or devices) and isinstance(comparison, NotCompared)
    return Fix(
        repair.steps, repair.setbacks, findings, comparison, is_sound,
        rewrites=effects, devices=proofs, is_unproven=is_unproven,
    )  # fmt: skip


def repair_for(
    profiles: Sequence[Profile],
    file: Path,
    data: bytes,
    inputs: Sequence[Any],
    ask: Ask,
    *,
    as_lite: bool = False,
) -> Repair:
    try:
        return repair_for_each(profiles, data, ask, _dtypes_met(data, inputs, ask), as_lite=as_lite)
    except FormatError as error:
        raise FormatError(f"Cannot use {file}: {error}.") from error


def findings_left(model: Model, profiles: Sequence[Profile], *, is_converted: bool = False) -> list[Finding]:
    faults = itertools.chain(*(find_faults(model, profile) for profile in profiles))
    findings = dict.fromkeys(map(without_cure, faults))
    return list(map(_as_a_task_for_the_app, findings) if is_converted else findings)


def effect_of(applied: AppliedRewrite, whole: Compare, ask: Ask) -> RewriteEffect:
    blank = RewriteEffect(applied.rewrite.name, applied.rewrite.releases, applied.calls)
    request = replace(whole, original=applied.before, fixed=applied.after)
    comparison = ask(request)
    times = ask(TimeBoth(request)) if isinstance(comparison, Compared) else comparison
    if isinstance(times, Failed | NotCompared):
        return replace(blank, problem=times.reason)
    before, after = times
    return replace(
        blank, worst_error=comparison.worst_error, milliseconds_before=before, milliseconds_after=after
    )


def caveats_of(findings: Sequence[Finding], profiles: Sequence[Profile]) -> list[str]:
    needs_library = any(finding.code is Code.EXTERNAL_OPERATOR for finding in findings)
    library = ["only if the app loads the library named above"] if needs_library else []
    return [*dict.fromkeys(filter(None, map(not_checked, profiles))), *library]


def comparison_keys(comparison: Compared | NotCompared | Failed) -> dict[str, Any]:
    return {"outcome": _OUTCOMES[type(comparison)], **asdict(comparison)}


def _prove(
    request: Compare, devices: Sequence[Device], name: str, inputs: Sequence[Path], ask: Ask
) -> list[DeviceProof]:
    cases, proofs = record_cases(request, ask), []
    with scratch_folder("fix") as folder:
        file = folder / name
        file.write_bytes(request.fixed)
        for device in devices:
            proof = prove_on(device, file, cases)
            if proof.has_passed:
                proofs.append(with_times(proof, device, cases[0], file))
            else:
                proofs.append(replace(proof, first_wrong=_first_wrong(file, device, inputs)))
    return proofs


def _first_wrong(file: Path, device: Device, inputs: Sequence[Path]) -> str | None:
    """The repaired file is not kept, so the user could not look for it."""
    try:
        layer = layers(file, devices=device.id, inputs=inputs).first_wrong
    except AssetgenError:  # the failure itself is still reported
        return None
    return layer.operator + (f" in {layer.module}" if layer.module else "") if layer else None


def _dtypes_met(data: bytes, inputs: Sequence[Any], ask: Ask) -> set[str]:
    """Some faults depend on a dtype that only a run reveals."""
    model = read_either(data)
    if not (inputs or model.method(BUNDLED_INPUTS)):
        return set()
    dtypes = ask(ListDtypes(Compare(data, data, as_arguments(model, inputs))))
    return set() if isinstance(dtypes, Failed) else set(dtypes)


def _as_a_task_for_the_app(finding: Finding) -> Finding:
    """The full model needed the same library, so the conversion is no worse for it."""
    return replace(finding, severity=Severity.WARNING) if finding.code is Code.EXTERNAL_OPERATOR else finding
