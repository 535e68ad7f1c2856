"""Builds one asset: compiles its cases, exports them, and proves the file before handing it over."""

import contextlib
import functools
import importlib
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from assetgen.asset.description import AssetDescription
from assetgen.asset.file import AssetFile
from assetgen.build.messages import BuildRequest, Built, Content, LeftOut, Stage
from assetgen.build.worker.assembler import export
from assetgen.build.worker.bare import BareCode, ready_for_runners, without_checks
from assetgen.build.worker.checking_code import CheckingCode
from assetgen.build.worker.compiler import CompiledCase, compile_case, takes_weights
from assetgen.build.worker.finishing import finish, to_flatbuffer
from assetgen.build.worker.fitting import misfit_warnings, phones_cannot_run, require_fit, unfit_cases
from assetgen.build.worker.proof import TORCH_VERSION, Prover
from assetgen.build.worker.selecting import can_call, profiles_of, unselected, untraced
from assetgen.build.worker.steps import Refusal, Steps
from assetgen.cases import Asset
from assetgen.compatibility.profile import Profile
from assetgen.devices.runners.lite_runner import has
from assetgen.documents.text import first_line
from assetgen.project.catalogue import DeclaredAsset
from assetgen.ptl.bytecode import FLATBUFFER_VERSION
from assetgen.ptl.model import Model

# By case and then by target: why a wrong kernel would pass.
_Weaknesses = dict[str, dict[str, str]]

_NEEDED_TO_BUILD = ("lapack", "xnnpack")
# Why a sample of the conformance set is left out, by the stage at which it failed.
_REASONS = {
    Stage.PREPARE: "its inputs cannot be made",
    Stage.SCRIPT: "TorchScript cannot record the call",
    Stage.REFERENCE: "its result could not be stored, or would prove nothing",
    Stage.EXPORT: "torch cannot save or load it as bytecode",
    Stage.VERIFY: "it does not pass on this torch's own lite interpreter",
}


def build_asset(request: BuildRequest, steps: Steps) -> Built:
    """Make the asset's bytes, or find every case that stands in the way.

    The conformance set leaves such cases out, and says why. So does a build for given runtimes, with the
    cases that those cannot run.
    """
    name = request.entry.name
    if not has(request.entry.engine):
        return _skipped(name, request.entry.engine)
    asset: Asset | None = None
    left_out: list[LeftOut] = []
    with steps.attempt(Stage.IMPORT):
        if request.is_conformance:
            asset, left_out = _declare_conformance(request)
        else:
            asset = import_asset(request)
    if asset is None and request.python and "No module named 'torchvision'" in steps.failures[0].message:
        return Built(name, skipped=f"it needs torchvision, which {request.python} lacks")
    if asset is None:
        return Built(name, failures=tuple(steps.failures))
    if lacking := [need for need in asset.needs if need in _NEEDED_TO_BUILD and not has(need)]:
        return _skipped(name, lacking[0])

    profiles = profiles_of(request)
    left_out += filter(None, (unselected(case, profiles) for case in asset.cases.values()))
    gone = {each.case for each in left_out}
    wanted = [case for case in asset.cases.values() if case.name not in gone]
    attempts = [compile_case(asset, case, request.weights, steps) for case in wanted]
    cases = [case for case in attempts if case]
    prover = _export(asset, cases, request, steps)
    weaknesses = _prove(prover, asset, steps) if prover else {}
    if prover:
        require_fit(prover.asset.model, asset, request.required_runtimes, steps)
    if request.is_conformance:
        dropped = _excuse_failed_cases(steps)
        cases = [case for case in cases if case.case.name not in dropped]
        left_out += dropped.values()
    if prover and request.selected_ops and not steps.failures:
        with steps.attempt(Stage.EXPORT):
            cases = _without_checking_code(asset, cases, profiles, request, left_out)
            prover = _export_and_load(asset, cases, request) if cases else None
    if prover and profiles and not steps.failures:
        with steps.attempt(Stage.CHECK):
            unfit = _unfit_for_runtimes(prover.asset, asset, cases, profiles, request)
            cases = [case for case in cases if case.case.name not in unfit]
            left_out += unfit.values()
    if not request.is_conformance:
        left_out = [replace(each, targets=asset.cases[each.case].targets) for each in left_out]
    if prover and cases and not steps.failures:
        with steps.attempt(Stage.VERIFY):
            built = _final_build(prover, asset, cases, weaknesses, request)
            return replace(built, left_out=tuple(left_out))
    return Built(name, failures=tuple(steps.failures), left_out=tuple(left_out))


def _without_checking_code(
    asset: Asset,
    cases: Sequence[CompiledCase],
    profiles: Sequence[Profile],
    request: BuildRequest,
    left_out: list[LeftOut],
) -> list[CompiledCase]:
    """Those of the proven cases whose results can reach the host. It adds the others to `left_out`."""
    drafts, ready = [without_checks(case) for case in cases], []
    prover = _export_and_load(asset, drafts, request)
    for case in drafts:
        about = case.description
        if lacking := untraced(case, profiles):
            left_out.append(lacking)
        elif about.expected_failure and about.is_expected_to_fail(f"torch-{TORCH_VERSION}"):
            reason = f"it is declared to fail on torch-{TORCH_VERSION}"
            left_out.append(LeftOut(about.name, reason, about.expected_failure.reason))
        elif about.raises:
            ready.append(case)
        else:
            try:
                returned = prover.returned_by(about)
                ready.append(ready_for_runners(case, returned, functools.partial(can_call, profiles)))
            except Refusal as refusal:
                left_out.append(LeftOut(about.name, "its result cannot reach the host", str(refusal)))
    return ready


def _prove(prover: Prover, asset: Asset, steps: Steps) -> _Weaknesses:
    weaknesses = {}
    for case in prover.asset.description.cases:
        with steps.attempt(Stage.VERIFY, asset.cases[case.name]):
            prover.prove(case)
            weaknesses[case.name] = prover.weaknesses(case)
    return weaknesses


def _final_build(
    prover: Prover,
    asset: Asset,
    cases: Sequence[CompiledCase],
    weaknesses: _Weaknesses,
    request: BuildRequest,
) -> Built:
    """The proven file, exported again if cases were left out or it has to name unchecked targets."""
    if any(weaknesses.values()) or len(cases) < len(prover.asset.description.cases):
        marked = [_with_unchecked(case, weaknesses[case.case.name]) for case in cases]
        prover = _export_and_load(asset, marked, request)
    if prover.asset.description.checks_itself:
        prover.run_self_check()
    else:
        for about in prover.asset.description.cases:
            prover.prove(about)
    name = request.entry.name
    warnings = [
        f"{name}::{warning}" for case in cases for warning in _warnings(case, weaknesses[case.case.name])
    ]
    warnings += misfit_warnings(prover.asset, request.wanted_runtimes)
    return Built(name, Content.of(prover.asset.model.data), len(cases), warnings=tuple(warnings))


def _skipped(name: str, lacking: str) -> Built:
    return Built(
        name, skipped=f"it needs {lacking}, which this machine's torch {TORCH_VERSION} is built without"
    )


def _unfit_for_runtimes(
    built: AssetFile,
    asset: Asset,
    cases: Sequence[CompiledCase],
    profiles: Sequence[Profile],
    request: BuildRequest,
) -> dict[str, LeftOut]:
    compiled = {case.case.name: case for case in cases}
    return unfit_cases(
        built,
        profiles,
        lambda case: _export_and_load(asset, [compiled[case.name]], request).asset.model,
    )


def _declare_conformance(request: BuildRequest) -> tuple[Asset, list[LeftOut]]:
    from assetgen.build.worker import opinfo  # it takes seconds, and only this set needs it

    _set_up_torch(request.entry)
    return opinfo.declare(request.entry.name)


def _excuse_failed_cases(steps: Steps) -> dict[str, LeftOut]:
    """Takes them off the list of failures, which keeps those of the whole file."""
    dropped = {}
    for failure in steps.failures:
        if case := failure.step.case:
            reason = _REASONS.get(failure.step.stage) or phones_cannot_run(failure.code)
            dropped[case] = LeftOut(case, reason, first_line(failure.message))
    steps.failures = [failure for failure in steps.failures if not failure.step.case]
    return dropped


def _with_unchecked(case: CompiledCase, targets: Iterable[str]) -> CompiledCase:
    return replace(case, description=replace(case.description, unchecked=tuple(targets)))


def _warnings(case: CompiledCase, weaknesses: dict[str, str]) -> list[str]:
    weak = (f"{target} does not count as checked: {reason}." for target, reason in weaknesses.items())
    return [f"{case.case.name}: {warning}" for warning in (*case.script.warnings, *weak)]


def _set_up_torch(entry: DeclaredAsset) -> None:
    torch.set_num_threads(1)
    torch.backends.quantized.engine = entry.engine


def import_asset(request: BuildRequest) -> Asset:
    entry = request.entry
    _set_up_torch(entry)
    if entry.import_root:
        sys.path.insert(0, str(entry.import_root))
    module = importlib.import_module(entry.module)
    if Path(module.__file__ or "").resolve() != entry.file:
        raise Refusal(f"The module name {entry.module} is taken by {module.__file__}; rename the file.")
    assets = {value.name: value for value in vars(module).values() if isinstance(value, Asset)}
    asset = assets.get(entry.name)
    if asset is None:
        raise Refusal(f"After the import, no variable of the module holds the asset {entry.name}.")
    if not asset.cases:
        raise Refusal("The asset has no cases.")
    if request.weights and not any(map(takes_weights, asset.cases.values())):
        raise Refusal("Weights were given, but no case has a keyword-only `weights` parameter.")
    return asset


def _export(
    asset: Asset, cases: Sequence[CompiledCase], request: BuildRequest, steps: Steps
) -> Prover | None:
    """The cases that can be exported, loaded and ready to be proven."""
    if not cases:
        return None
    steps.announce(Stage.EXPORT)
    with contextlib.suppress(Exception):
        return _export_and_load(asset, cases, request)
    # torch does not say which method it could not save or load, so try each case alone.
    sound = []
    for case in cases:
        with steps.attempt(Stage.EXPORT, case.case):
            _export_and_load(asset, [case], request)
            sound.append(case)
    with steps.attempt(Stage.EXPORT):
        return _export_and_load(asset, sound, request) if sound else None
    return None


def _export_and_load(asset: Asset, cases: Sequence[CompiledCase], request: BuildRequest) -> Prover:
    descriptions = tuple(case.description for case in cases)
    checks_itself = cases[0].conversions is None
    description = AssetDescription(
        asset.name, asset.platforms, asset.needs, asset.engine, TORCH_VERSION, descriptions, "", checks_itself
    )
    renames = {case.description.method: dict(case.case.rename) for case in cases if case.case.rename}
    checking = CheckingCode(cases) if checks_itself else BareCode(cases)
    built = finish(export(cases, checking), checking, description, request, renames)
    zipped = built.model.data
    if request.bytecode == FLATBUFFER_VERSION:
        built = AssetFile(Model(to_flatbuffer(zipped, built.description)), built.description)
    built.model.damaged_debug_records = []  # the prover is about to load them, which spares reading them here
    return Prover(built, zipped)
