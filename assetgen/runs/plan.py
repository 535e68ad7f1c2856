"""Decides, without a runtime, what to call in a file and what the answer must be."""

import contextlib
import functools
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from assetgen.asset.description import MOBILE_ENGINE, CaseDescription, ExpectedFailure
from assetgen.asset.expected import Expected
from assetgen.asset.file import AssetFile
from assetgen.devices.protocol import Call, Load, TensorFile
from assetgen.documents.text import counted
from assetgen.errors import InputError
from assetgen.ptl.bytecode import Signature
from assetgen.ptl.model import BUNDLED_INPUTS, Model, open_model
from assetgen.runs.inputs import convert_input
from assetgen.runs.results import Outcome

# Globs, one of which `FILE::CASE` must contain; or a test of the file and the name of the case.
CaseFilter = str | Sequence[str] | Callable[[Path, str], bool]

_NEEDS_BY_NAMESPACE = {"prepacked": "xnnpack", "vulkan_prepack": "vulkan", "metal_prepack": "metal"}


@dataclass(frozen=True)
class Trial:
    """One case of an asset, or the `forward` of anyone else's model."""

    name: str
    call: Call
    bare_call: Call | None = None  # without the checking code, if it can be repeated
    expected: Expected | None = None
    expected_error: str | None = None  # text that the call's error must contain
    expected_failure: ExpectedFailure | None = None
    source: str | None = None
    obstacle: tuple[Outcome, str] | None = None  # why no device can make the call


@dataclass(frozen=True)
class Plan:
    file: Path
    sha256: str
    engine: str
    needs: tuple[str, ...]
    trials: tuple[Trial, ...]
    asset: str | None = None  # the name under which it was built, if it is one of ours
    can_be_cut: bool = False
    cut_file: Path | None = None  # loaded in place of `file`

    @property
    def backend(self) -> str:
        return next((need for need in ("vulkan", "metal", "xnnpack") if need in self.needs), "cpu")

    @property
    def load(self) -> Load:
        calls = tuple(trial.call for trial in self.trials if not trial.obstacle)
        return Load(self.cut_file or self.file, self.engine, self.needs, calls)


@contextlib.contextmanager
def reopen_model(file: Path, sha256: str) -> Iterator[Model]:
    with open_model(file) as model:
        if model.sha256 != sha256:
            raise InputError(f"{file} changed during the run; run it again.")
        yield model


def cut_plans(plan: Plan, groups: Iterable[tuple[Trial, ...]], scratch: Path) -> Iterator[Plan]:
    """For each group of an asset's trials, a plan that loads a file with those cases alone."""
    with reopen_model(plan.file, plan.sha256) as model:
        asset = AssetFile.of(model)
        assert asset is not None
        for trials in groups:
            cut_file = scratch / f"{uuid.uuid4().hex}.ptl"
            cut_file.write_bytes(asset.cut([trial.name for trial in trials]))
            yield replace(plan, trials=trials, can_be_cut=False, cut_file=cut_file)


def plan_files(
    files: Sequence[Path], pattern: CaseFilter, input_files: Sequence[Path], scratch: Path
) -> list[Plan]:
    inputs = [convert_input(file, scratch / f"input{index}") for index, file in enumerate(input_files)]
    plans = [_plan_file(file, inputs, functools.partial(_is_wanted, pattern, file)) for file in files]
    plans = [plan for plan in plans if plan.trials]
    if not plans:
        asked = " or ".join(map(repr, _globs(pattern))) if not callable(pattern) else "the filter"
        raise InputError(f"No case matches {asked}; cases are named like pointwise_ops::abs.")
    if inputs and not any(trial.call.tensors for plan in plans for trial in plan.trials):
        raise InputError("No model here takes --input: each has stored or bundled inputs, or needs none.")
    return plans


def case_names(file: Path) -> list[str]:
    return [trial.name for trial in _plan_file(file, (), lambda case: True).trials]


def _globs(pattern: str | Sequence[str]) -> Sequence[str]:
    return [pattern] if isinstance(pattern, str) else pattern or [""]


def _is_wanted(pattern: CaseFilter, file: Path, case: str) -> bool:
    if callable(pattern):
        return pattern(file, case)
    return any(fnmatchcase(f"{file.stem}::{case}", f"*{glob}*") for glob in _globs(pattern))


def _plan_file(file: Path, inputs: Sequence[TensorFile], wanted: Callable[[str], bool]) -> Plan:
    with open_model(file) as model:
        asset = AssetFile.of(model)
        if asset is None:
            forward = (_plan_forward(model, inputs),) if wanted("forward") else ()
            return Plan(file, model.sha256, MOBILE_ENGINE, _infer_needs(model), forward)
        about = asset.description
        needs = tuple(dict.fromkeys([*about.needs, *_infer_needs(model)]))
        trials = tuple(_plan_case(asset, case) for case in about.cases if wanted(case.name))
        return Plan(
            file, model.sha256, about.engine, needs, trials, about.name, can_be_cut=len(about.cases) > 1
        )


def _plan_case(asset: AssetFile, case: CaseDescription) -> Trial:
    arguments_method = case.arguments_method if asset.model.method(case.arguments_method) else None
    returns = case.raises is None
    can_repeat = returns and not case.changes_inputs
    return Trial(
        case.name,
        Call(case.outputs_method),
        bare_call=Call(case.method, arguments_method=arguments_method) if can_repeat else None,
        expected=asset.expected(case) if returns else None,
        expected_error=case.raises,
        expected_failure=case.expected_failure,
        source=case.source,
    )


def _infer_needs(model: Model) -> tuple[str, ...]:
    namespaces = {operator.partition("::")[0] for operator in model.operators}
    return tuple(need for namespace, need in _NEEDS_BY_NAMESPACE.items() if namespace in namespaces)


def _plan_forward(model: Model, inputs: Sequence[TensorFile]) -> Trial:
    forward = model.method("forward")
    if forward is None:
        names = ", ".join(method.name for method in model.methods) or "none"
        message = f"The model has no forward method. Its methods: {names}."
        return Trial("forward", Call("forward"), obstacle=(Outcome.ERROR, message))
    if not takes_given_inputs(model):
        call = Call("forward", bundled=model.method(BUNDLED_INPUTS) is not None)
    else:
        call = Call("forward", tensors=tuple(inputs))
        if forward.signature and (misfit := _misfit(forward.signature, len(inputs))):
            return Trial(
                "forward", call, obstacle=(Outcome.UNSUPPORTED, f"forward{forward.signature} {misfit}")
            )
    return Trial("forward", call, bare_call=call)


def _misfit(signature: Signature, given: int) -> str | None:
    """The lite interpreter would pass None for a missing argument, and then fail obscurely."""
    if not given:
        return "needs inputs; bundle some or pass --input."
    if not len(signature.required) <= given < len(signature.arguments):
        return f"was given {counted(given, 'input')}; pass one --input for each argument."
    return None


def takes_given_inputs(model: Model) -> bool:
    """Whether `forward` needs arguments, or may, and the model bundles none."""
    forward = model.method("forward")
    if forward is None or model.method(BUNDLED_INPUTS):
        return False
    return forward.signature is None or bool(forward.signature.required)
