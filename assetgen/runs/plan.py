"""Decides, without a runtime, what to call in a file and what the answer must be."""

import contextlib
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from assetgen.asset.description import MOBILE_ENGINE, CaseDescription, ExpectedFailure
from assetgen.asset.expected import Expected, Rule
from assetgen.asset.file import AssetFile
from assetgen.asset.given_outputs import from_npz
from assetgen.asset.model_cases import ModelCall, ModelCase, read_model_cases
from assetgen.devices.protocol import FULL_INTERPRETER, Call, Died, Load, Raised, TensorFile
from assetgen.errors import InputError
from assetgen.ptl.bytecode import Method
from assetgen.ptl.contents import class_names
from assetgen.ptl.full import FullModel, read_either
from assetgen.ptl.model import BUNDLED_INPUTS, Model, open_model
from assetgen.runs.arguments import ArgumentCountError, MisfitError, fit_arguments, spread
from assetgen.runs.inputs import Arrays, read_value
from assetgen.runs.results import Outcome
from assetgen.system.processes import scratch_folder

# Globs, one of which `FILE::CASE` must contain; or a test of the file and the name of the case.
CaseFilter = str | Sequence[str] | Callable[[Path, str], bool]

_NEEDS_BY_NAMESPACE = {"prepacked": "xnnpack", "vulkan_prepack": "vulkan", "metal_prepack": "metal"}


class NoCaseError(InputError):
    """Nothing is left to run."""


@dataclass(frozen=True)
class PlannedCall:
    """How to run one case, of an asset or of anyone else's model, and what the answer must be."""

    name: str
    call: Call
    bare_call: Call | None = None  # without the checking code, if it can be repeated
    expected: Expected | None = None
    expected_error: str | None = None  # text that the call's error must contain
    expected_failure: ExpectedFailure | None = None
    source: str | None = None
    obstacle: tuple[Outcome, str] | None = None  # why no device can make the call
    model_case: ModelCase | None = None  # for anyone else's model
    own_method: str | None = None  # holds an asset's case, without the checking code
    not_in_source: tuple[str, ...] = ()  # the targets that only its bytecode runs
    later_calls: tuple[Call, ...] = ()  # of a case that is a sequence
    spends_inputs: bool = False  # it changes the stored ones, so each load can run it only once

    @property
    def calls(self) -> tuple[Call, ...]:
        return (self.call, *self.later_calls)


@dataclass(frozen=True)
class CallOptions:
    """How a user wants a finished model to be called. The values are those of `read_value`."""

    inputs: tuple[Any, ...] = ()
    expected: tuple[Any, ...] = ()
    method: str | None = None
    rule: Rule | None = None
    later_calls: tuple[ModelCall, ...] = ()

    def case_for(self, model: Model, name: str, method: Method, arguments: Sequence[Any]) -> ModelCase:
        """The case whose first call is this one."""
        later = (
            ModelCall(each, spread(inputs, find_method(model, each))) for each, inputs in self.later_calls
        )
        return ModelCase(name, method.name, arguments, self.outputs, None, self.rule, tuple(later))

    @property
    def outputs(self) -> list[Any] | None:
        """The expected values, as a `ModelCase` holds them."""
        groups = (from_npz(value) if isinstance(value, Arrays) else [value] for value in self.expected)
        return [value for group in groups for value in group] if self.expected else None


@dataclass(frozen=True)
class Plan:
    file: Path
    sha256: str
    engine: str
    needs: tuple[str, ...]
    planned_calls: tuple[PlannedCall, ...]
    asset: str | None = None  # the name under which it was built, if it is one of ours
    can_be_cut: bool = False
    cut_file: Path | None = None  # loaded in place of `file`
    load_fault: Raised | Died | None = None  # of `file`, while a copy is loaded to find its cause
    delegate: str | None = None  # the back end that the model hands its work to

    @property
    def backend(self) -> str:
        needed = (backend for backend in ("vulkan", "metal", "xnnpack") if backend in self.needs)
        return self.delegate or next(needed, "cpu")

    @property
    def load(self) -> Load:
        possible = (planned for planned in self.planned_calls if not (planned.obstacle or self.load_fault))
        calls = tuple(call for planned in possible for call in planned.calls)
        return Load(self.cut_file or self.file, self.engine, self.needs, calls)

    def one_for_each_load(self) -> list["Plan"]:
        """Each case of a finished model gets a fresh copy of it, so that no state passes between cases."""
        spending = [planned.name for planned in self.planned_calls if planned.spends_inputs]
        if len(set(spending)) == len(spending) and not any(each.model_case for each in self.planned_calls):
            return [self]
        return [replace(self, planned_calls=(planned,)) for planned in self.planned_calls]


@contextlib.contextmanager
def reopen_model(file: Path, sha256: str) -> Iterator[Model]:
    with open_model(file, read_either) as model:
        if model.sha256 != sha256:
            raise InputError(f"{file} changed during the run; run it again.")
        yield model


def cut_plans(plan: Plan, groups: Iterable[tuple[PlannedCall, ...]], scratch: Path) -> Iterator[Plan]:
    """For each group of an asset's cases, a plan that loads a file with those cases alone."""
    with reopen_model(plan.file, plan.sha256) as model:
        asset = AssetFile.of(model)
        assert asset is not None
        for planned_calls in groups:
            cut_file = scratch / f"{uuid.uuid4().hex}.ptl"
            cut_file.write_bytes(asset.cut([planned.name for planned in planned_calls]))
            yield replace(plan, planned_calls=planned_calls, can_be_cut=False, cut_file=cut_file)


def control_plan(plan: Plan, fault: Raised | Died, scratch: Path) -> Plan | None:
    """Loads a rewritten copy with every case, to learn whether a case is what keeps the file from loading.

    None where the file itself shows damage that rewriting would hide.
    """
    with reopen_model(plan.file, plan.sha256) as model:
        asset = AssetFile.of(model)
        if asset is None or model.stray_entries or model.damaged_debug_records:
            return None
        copy = scratch / f"{uuid.uuid4().hex}.ptl"
        copy.write_bytes(asset.cut([case.name for case in asset.description.cases]))
    return replace(plan, can_be_cut=False, cut_file=copy, load_fault=fault)


def plan_files(
    files: Sequence[Path],
    pattern: CaseFilter,
    input_files: Sequence[Path],
    scratch: Path,
    given: CallOptions | None = None,
) -> list[Plan]:
    """Inputs go to the models that have none of their own, or else to the one file that was named."""
    given = given or CallOptions(tuple(map(read_value, input_files)))
    if (given.expected or given.method) and len(files) > 1:
        raise InputError("--expected, --method and --call are for one model; name only one file.")
    plans = [_plan_file(file, given, scratch, is_alone=len(files) == 1) for file in files]
    uses_inputs = any(
        planned.model_case and planned.model_case.arguments
        for plan in plans
        for planned in plan.planned_calls
    )
    plans = [_with_only_wanted(plan, pattern) for plan in plans]
    plans = [plan for plan in plans if plan.planned_calls]
    if not plans:
        asked = " or ".join(map(repr, _globs(pattern))) if not callable(pattern) else "the filter"
        raise NoCaseError(f"No case matches {asked}; cases are named like pointwise_ops::abs.")
    if given.inputs and not uses_inputs:
        raise InputError("No model here takes --input: each has stored or bundled inputs, or needs none.")
    return plans


def _with_only_wanted(plan: Plan, pattern: CaseFilter) -> Plan:
    wanted = (planned for planned in plan.planned_calls if is_wanted(pattern, plan.file, planned.name))
    return replace(plan, planned_calls=tuple(wanted))


def plan_model(file: Path, model: Model, cases: Sequence[ModelCase], scratch: Path) -> Plan:
    """A case that no longer suits the model, as after a change of its signature, is an error."""
    return _model_plan(file, model, [_plan_call_or_error(model, case, scratch) for case in cases])


def _model_plan(file: Path, model: Model, planned_calls: Sequence[PlannedCall]) -> Plan:
    return Plan(
        file,
        model.sha256,
        MOBILE_ENGINE,
        _infer_needs(model),
        tuple(planned_calls),
        delegate=_delegate(model),
    )


def find_method(model: Model, name: str) -> Method:
    if method := model.method(name):
        return method
    names = ", ".join(method.name for method in model.methods) or "none"
    raise MisfitError(f"The model has no {name} method. Its methods: {names}.")


def case_names(file: Path) -> list[str]:
    with scratch_folder("names") as folder:
        plan = _plan_file(file, CallOptions(), folder, is_alone=True)
    return [planned.name for planned in plan.planned_calls]


def _globs(pattern: str | Sequence[str]) -> Sequence[str]:
    return [pattern] if isinstance(pattern, str) else pattern or [""]


def is_wanted(pattern: CaseFilter, file: Path, case: str) -> bool:
    if callable(pattern):
        return pattern(file, case)
    return any(fnmatchcase(f"{file.stem}::{case}", f"*{glob}*") for glob in _globs(pattern))


def _plan_file(file: Path, options: CallOptions, scratch: Path, *, is_alone: bool) -> Plan:
    """The file's own cases, unless it has none or the options ask for another call."""
    with open_model(file, read_either) as model:
        asset, cases = AssetFile.of(model), read_model_cases(file)
        replaces_inputs = is_alone and options.inputs and _forward_takes_arguments(model)
        is_overridden = bool(options.expected or options.method or replaces_inputs)
        if asset and not is_overridden:
            return _plan_asset(file, asset)
        if cases and not is_overridden:
            cases = [replace(case, rule=options.rule or case.rule) for case in cases]
            return plan_model(file, model, cases, scratch)
        try:
            uses_inputs = is_overridden or takes_given_inputs(model)
            planned = _plan_from_options(model, options, scratch, uses_inputs=uses_inputs)
        except MisfitError as error:
            raise InputError(f"Cannot run {file}: {error}") from error
        plan = _model_plan(file, model, [planned])
        return replace(plan, engine=asset.description.engine) if asset else plan


def _plan_asset(file: Path, asset: AssetFile) -> Plan:
    about = asset.description
    needs = tuple(dict.fromkeys([*about.needs, *_infer_needs(asset.model)]))
    calls = tuple(_plan_case(asset, case) for case in about.cases)
    return Plan(file, asset.model.sha256, about.engine, needs, calls, about.name, can_be_cut=len(calls) > 1)


def _plan_case(asset: AssetFile, case: CaseDescription) -> PlannedCall:
    arguments_method = case.arguments_method if asset.model.method(case.arguments_method) else None
    returns = case.raises is None
    can_repeat = returns and not case.changes_inputs
    return PlannedCall(
        case.name,
        Call(case.outputs_method),
        bare_call=Call(case.method, arguments_method=arguments_method) if can_repeat else None,
        expected=asset.expected(case) if returns else None,
        expected_error=case.raises,
        expected_failure=case.expected_failure,
        source=case.source,
        own_method=case.method,
        not_in_source=case.not_in_source,
        spends_inputs=case.changes_inputs and not asset.description.checks_itself,
    )


def _infer_needs(model: Model) -> tuple[str, ...]:
    namespaces = {operator.partition("::")[0] for operator in model.operators}
    needs = tuple(need for namespace, need in _NEEDS_BY_NAMESPACE.items() if namespace in namespaces)
    return (FULL_INTERPRETER, *needs) if isinstance(model, FullModel) else needs


def _delegate(model: Model) -> str | None:
    for name in class_names(model):
        if name.startswith(("_nnapi.", "__backends__.")):
            return name.removeprefix("__backends__.").partition(".")[0].lstrip("_")
    return None


def _plan_from_options(
    model: Model, options: CallOptions, scratch: Path, *, uses_inputs: bool
) -> PlannedCall:
    name = options.method or "forward"
    if model.method(name) is None and options.method is None:
        return _plan_call_or_error(model, ModelCase(name, name, ()), scratch)
    method = find_method(model, name)
    case = options.case_for(model, name, method, spread(options.inputs, method) if uses_inputs else [])
    if case.outputs is not None and (problem := case.why_it_proves_nothing()):
        raise MisfitError(f"the expected outputs cannot be used: {problem}.")
    try:
        return _plan_call(model, case, scratch)
    except ArgumentCountError as error:
        if options.expected or options.method:
            raise
        return PlannedCall(name, Call(name), obstacle=(Outcome.UNSUPPORTED, str(error)), model_case=case)


def _plan_call_or_error(model: Model, case: ModelCase, scratch: Path) -> PlannedCall:
    try:
        return _plan_call(model, case, scratch)
    except MisfitError as error:
        return PlannedCall(
            case.name, Call(case.method), obstacle=(Outcome.ERROR, str(error)), model_case=case
        )


def _plan_call(model: Model, case: ModelCase, scratch: Path) -> PlannedCall:
    first, *later = (_fit_call(model, call, scratch) for call in case.calls)
    return PlannedCall(case.name, first, bare_call=first, model_case=case, later_calls=tuple(later))


def _fit_call(model: Model, call: ModelCall, scratch: Path) -> Call:
    if call.method == "forward" and not call.arguments and model.method(BUNDLED_INPUTS):
        return Call(call.method, bundled=True)
    arguments = fit_arguments(model, find_method(model, call.method), call.arguments, scratch)
    tensors = tuple(argument for argument in arguments if isinstance(argument, TensorFile))
    return (
        Call(call.method, tensors=tensors) if tensors == arguments else Call(call.method, arguments=arguments)
    )


def _forward_takes_arguments(model: Model) -> bool:
    forward = model.method("forward")
    return forward is not None and (forward.signature is None or len(forward.signature.arguments) > 1)


def takes_given_inputs(model: Model) -> bool:
    """Whether `forward` needs arguments, or may, and the model bundles none."""
    forward = model.method("forward")
    if forward is None or model.method(BUNDLED_INPUTS):
        return False
    return forward.signature is None or bool(forward.signature.required)
