"""Takes one case from its declaration to TorchScript, with its inputs and its expected output."""

import copy
import hashlib
import inspect
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.mobile_optimizer import optimize_for_mobile

from assetgen.asset.description import CaseDescription
from assetgen.build.messages import Stage
from assetgen.build.worker.reference import Reference, compute_reference
from assetgen.build.worker.script_types import ScriptType, annotation, type_of
from assetgen.build.worker.sources import define_class, function_from_lambda, portable_name
from assetgen.build.worker.steps import Refusal, Steps
from assetgen.cases import Case

_WRAPPER = """\
class {name}(torch.nn.Module):
    def forward(self, {parameters}):
        return {callee}({arguments})
"""


@dataclass(frozen=True)
class Script:
    code: Any  # a ScriptFunction or a ScriptModule
    parameters: dict[str, ScriptType]
    result_type: ScriptType


@dataclass(frozen=True)
class CompiledCase:
    case: Case
    description: CaseDescription
    script: Script
    inputs: tuple[Any, ...]
    reference: Reference


def takes_weights(case: Case) -> bool:
    """Whether the subject makes a model, and can be told which weights to give it."""
    weights = inspect.signature(case.subject).parameters.get("weights")
    return weights is not None and weights.kind is weights.KEYWORD_ONLY


def compile_case(asset_name: str, case: Case, weights: str | None, steps: Steps) -> CompiledCase | None:
    """None when a step failed; `steps` has the reason."""
    subject, script = None, None
    with steps.attempt(Stage.PREPARE, case):
        _seed(f"{asset_name}::{case.name}")
        inputs = _make_inputs(case)
        subject = _instantiate(case, weights)
    if subject is None:
        return None
    with steps.attempt(Stage.SCRIPT, case):
        script = _script(case, subject, inputs)
    if script is None:
        return None
    with steps.attempt(Stage.REFERENCE, case):
        input_types = list(script.parameters.values())
        eager = case.reference or subject
        reference = compute_reference(eager, inputs, input_types, script.result_type, case.check)
        return CompiledCase(case, _describe(case), script, inputs, reference)
    return None


def _describe(case: Case) -> CaseDescription:
    source = f"{portable_name(case.file)}:{case.line}"
    method = case.method or f"case_{case.name}"
    return CaseDescription(case.name, method, case.targets, source, case.expected_failure)


def _seed(name: str) -> None:
    """Seed from the name alone, so that adding a case never shifts another's data."""
    seed = int.from_bytes(hashlib.sha256(name.encode()).digest()[:4], "big")
    torch.default_generator.manual_seed(seed)
    np.random.seed(seed)
    random.seed(seed)


def _make_inputs(case: Case) -> tuple[Any, ...]:
    inputs = case.inputs()
    if not isinstance(inputs, list | tuple):
        raise Refusal(f"`inputs` must give a list of arguments, not a {type(inputs).__name__}.")
    return tuple(inputs)


def _instantiate(case: Case, weights: str | None) -> Callable[..., Any]:
    """The function or module that the inputs are passed to."""
    subject = case.subject
    if takes_weights(case):
        subject = subject(weights=weights)
    elif inspect.isclass(subject):
        subject = subject()
    elif inspect.isfunction(subject) and not inspect.signature(subject).parameters and not case.reference:
        made = subject()
        subject = made if isinstance(made, nn.Module) else subject
    return subject.eval().requires_grad_(False) if isinstance(subject, nn.Module) else subject


def _script(case: Case, subject: Callable[..., Any], inputs: tuple[Any, ...]) -> Script:
    if isinstance(subject, nn.Module) or case.form == "trace":
        return _script_module(
            case, subject, {f"arg{i}": type_of(value) for i, value in enumerate(inputs)}, inputs
        )
    if getattr(subject, "__name__", "") == "<lambda>":
        annotations = [annotation(type_of(value)) for value in inputs]
        subject = function_from_lambda(subject, f"case_{case.name}", annotations)
    function = torch.jit.script(subject)
    if not isinstance(function, torch.jit.ScriptFunction):
        raise Refusal("The case is neither a Python function nor a module; wrap it in a lambda.")
    parameters = _parameters(function.schema.arguments, inputs)
    if case.form == "script":
        return Script(function, parameters, _result_type(function.schema))
    return _script_module(case, function, parameters, inputs)


def _parameters(arguments: Sequence[Any], inputs: tuple[Any, ...]) -> dict[str, ScriptType]:
    required = sum(not argument.has_default_value() for argument in arguments)
    if not required <= len(inputs) <= len(arguments):
        raise Refusal(f"The function takes {len(arguments)} arguments, but has {len(inputs)} inputs.")
    return {argument.name: argument.type for argument in arguments[: len(inputs)]}


def _script_module(
    case: Case, subject: Callable[..., Any], parameters: dict[str, ScriptType], inputs: tuple[Any, ...]
) -> Script:
    # Behind a wrapper, a module's hooks run and its overloaded or defaulted `forward` gets one signature.
    name = f"Case_{case.name}"
    source = _WRAPPER.format(
        name=name,
        parameters=", ".join(f"{parameter}: {annotation(kind)}" for parameter, kind in parameters.items()),
        callee="self.subject" if isinstance(subject, nn.Module) else "subject",
        arguments=", ".join(parameters),
    )
    wrapper = define_class(name, source, {"torch": torch, "subject": subject})().eval()
    if isinstance(subject, nn.Module):
        wrapper.subject = subject

    if case.form == "trace":
        with torch.no_grad():
            module = torch.jit.trace(wrapper, copy.deepcopy(inputs), check_trace=False)
    else:
        module = torch.jit.script(wrapper)
    if case.form == "freeze":
        module = torch.jit.freeze(module)
    elif case.form == "xnnpack":
        module = optimize_for_mobile(module)
    return Script(module, parameters, _result_type(module.forward.schema))


def _result_type(schema: Any) -> ScriptType:
    result_type = schema.returns[0].type
    annotation(result_type)  # refuses what cannot be compared
    return result_type
