"""Takes one case from its declaration to TorchScript, with its inputs and its expected output."""

import copy
import hashlib
import inspect
import random
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from torch import nn

from assetgen.asset.description import MODEL_METHOD, CaseDescription
from assetgen.build.messages import Stage
from assetgen.build.worker.reference import Reference, compute_reference, require_error
from assetgen.build.worker.scripting import Script, entry_of, script_case
from assetgen.build.worker.sources import portable_name
from assetgen.build.worker.steps import Refusal, Steps
from assetgen.cases.declaration import Asset, Case, Subject
from assetgen.tracing.worker.plain import Conversion

_shared_subjects: dict[tuple[str, str], Subject] = {}


@dataclass(frozen=True)
class CompiledCase:
    case: Case
    description: CaseDescription
    script: Script
    inputs: tuple[Any, ...]
    reference: Reference
    # Only without checking code: what its result, and each input that it changes, go through to a runner.
    conversions: tuple[tuple[Conversion, ...], ...] | None = None


def takes_weights(case: Case) -> bool:
    """Whether the subject makes a model, and can be told which weights to give it."""
    if isinstance(case.subject, torch.jit.ScriptFunction | nn.Module):
        return False
    weights = inspect.signature(case.subject).parameters.get("weights")
    return weights is not None and weights.kind is weights.KEYWORD_ONLY


def prepare(asset: Asset, case: Case, weights: str | None) -> tuple[Subject, tuple[Any, ...]]:
    """The case's function or module, and its arguments."""
    if not case.method:
        inputs = _make_inputs(asset, case)
        return _instantiate(case, weights), inputs
    # The methods that an app calls belong to one model, so their cases must see the same weights.
    first = next(other for other in asset.cases.values() if other.method and other.subject is case.subject)
    if (asset.name, first.name) not in _shared_subjects:
        _make_inputs(asset, first)  # the weights follow them in the random sequence
        _shared_subjects[asset.name, first.name] = _instantiate(first, weights)
    return _shared_subjects[asset.name, first.name], _make_inputs(asset, case)


def eager_twin(case: Case, subject: Subject) -> Subject:
    """What computes the case's result without TorchScript."""
    entry = entry_of(case, subject)
    return case.reference or (subject if entry == "forward" else cast(Subject, getattr(subject, entry)))


def compile_case(asset: Asset, case: Case, weights: str | None, steps: Steps) -> CompiledCase | None:
    """None when a step failed; `steps` has the reason."""
    subject, script = None, None
    with steps.attempt(Stage.PREPARE, case):
        subject, inputs = prepare(asset, case, weights)
    if subject is None:
        return None
    with steps.attempt(Stage.SCRIPT, case):
        script = script_case(case, subject, inputs)
    if script is None:
        return None
    with steps.attempt(Stage.REFERENCE, case):
        input_types = list(script.parameters.values())
        eager = eager_twin(case, subject)
        if case.form == "vulkan":
            eager = _on_copies(eager)
        if case.raises:
            reference = require_error(eager, inputs, case.raises)
        else:
            reference = compute_reference(eager, inputs, input_types, script.result_type, case.check)
        return CompiledCase(case, _describe(case, reference), script, inputs, reference)
    return None


def _on_copies(function: Subject) -> Subject:
    """Working in place on the GPU leaves the CPU's tensors as they were, and so must the CPU twin."""
    return lambda *arguments: function(*copy.deepcopy(arguments))


def _describe(case: Case, reference: Reference) -> CaseDescription:
    source = f"{portable_name(case.file)}:{case.line}"
    method = MODEL_METHOD if case.method == "forward" else case.method or f"case_{case.name}"
    return CaseDescription(
        case.name,
        method,
        case.targets,
        source,
        case.expected_failure,
        bool(reference.changed_inputs),
        case.raises,
    )


def _seed(name: str) -> None:
    """Seed from the name alone, so that adding a case never shifts another's data."""
    seed = int.from_bytes(hashlib.sha256(name.encode()).digest()[:4], "big")
    torch.default_generator.manual_seed(seed)
    np.random.seed(seed)
    random.seed(seed)


def _make_inputs(asset: Asset, case: Case) -> tuple[Any, ...]:
    _seed(f"{asset.name}::{case.name}")
    inputs = case.inputs()
    if not isinstance(inputs, list | tuple):
        raise Refusal(f"`inputs` must give a list of arguments, not a {type(inputs).__name__}.")
    return tuple(inputs)


def _instantiate(case: Case, weights: str | None) -> Subject:
    subject: Any = case.subject
    if takes_weights(case):
        subject = subject(weights=weights)
    elif inspect.isclass(subject):
        subject = subject()
    elif inspect.isfunction(subject) and not inspect.signature(subject).parameters:
        subject = _module_made_by(subject, case)
    if isinstance(subject, nn.Module):
        for parameter in subject.eval().parameters():  # a scripted module has no `requires_grad_`
            parameter.requires_grad_(False)
    return cast(Subject, subject)


def _module_made_by(function: Any, case: Case) -> Any:
    """The module that a function without parameters returns, or else the function itself."""
    try:
        made = function()
    except Exception:
        # With no inputs it may be the case's own code, and a `reference` says that eager torch cannot run it.
        has_no_inputs = case.inputs is tuple
        if case.reference and has_no_inputs:
            return function
        raise
    return made if isinstance(made, nn.Module) else function
