"""Turns a case's function or module into TorchScript, in the form that the case asks for."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.utils.mobile_optimizer import optimize_for_mobile

from assetgen.build.worker.script_types import ScriptType, annotation, type_of
from assetgen.build.worker.sources import define_class, function_from_lambda
from assetgen.build.worker.steps import Refusal
from assetgen.build.worker.vulkan import pack_for_vulkan
from assetgen.cases import Case

_WRAPPER = """\
class {name}(torch.nn.Module):
    def forward(self, {parameters}):
        return {callee}({arguments}){afterwards}
"""


@dataclass(frozen=True)
class Script:
    code: Any  # a ScriptFunction or a ScriptModule
    parameters: dict[str, ScriptType]
    result_type: ScriptType

    @property
    def arguments_type(self) -> ScriptType:
        return torch._C.TupleType([*self.parameters.values()])


def script_case(case: Case, subject: Callable[..., Any], inputs: tuple[Any, ...]) -> Script:
    if isinstance(subject, nn.Module) or case.form == "trace":
        return _script_module(
            case, subject, {f"arg{i}": type_of(value) for i, value in enumerate(inputs)}, inputs
        )
    if getattr(subject, "__name__", "") == "<lambda>":
        annotations = [annotation(type_of(value)) for value in inputs]
        subject = function_from_lambda(subject, f"case_{case.name}", annotations)
    function: Any = torch.jit.script(subject)
    if not hasattr(function, "schema"):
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
    name, on_gpu = f"Case_{case.name}", case.form == "vulkan"
    if on_gpu and not any(kind.kind() == "TensorType" for kind in parameters.values()):
        raise Refusal("A Vulkan case needs a tensor among its inputs, or it would run on the CPU.")
    source = _WRAPPER.format(
        name=name,
        parameters=", ".join(f"{parameter}: {annotation(kind)}" for parameter, kind in parameters.items()),
        callee="self.subject" if isinstance(subject, nn.Module) else "subject",
        # The file moves its own tensors, since Android 2.1.0's `Device.VULKAN` moves none.
        arguments=", ".join(
            f"{parameter}.to('vulkan')" if on_gpu and kind.kind() == "TensorType" else parameter
            for parameter, kind in parameters.items()
        ),
        afterwards=".cpu()" if on_gpu else "",
    )
    wrapper = define_class(name, source, {"torch": torch, "subject": subject})().eval()
    if isinstance(subject, nn.Module):
        wrapper.subject = pack_for_vulkan(subject) if on_gpu else subject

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
