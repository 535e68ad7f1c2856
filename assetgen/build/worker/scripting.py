"""Turns a case's function or module into TorchScript, in the form that the case asks for."""

import copy
import inspect
import textwrap
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from assetgen.asset.description import is_reserved_method
from assetgen.build.worker.script_types import ScriptType, annotation, type_of
from assetgen.build.worker.signatures import ScriptSignature
from assetgen.build.worker.sources import define_class, portable_name, script_lambda
from assetgen.build.worker.steps import Refusal
from assetgen.cases import Case
from assetgen.errors import InputError
from assetgen.optimizing.records import VULKAN, XNNPACK, PassChoices
from assetgen.optimizing.worker.passes import optimize_module, pack_for_vulkan

_TORCH_FOLDER = str(Path(torch.__file__).parent)


@dataclass(frozen=True)
class Script:
    code: Any  # a ScriptFunction or a ScriptModule
    signature: ScriptSignature  # of the case's method, which may take more than the case gives it
    parameters: Mapping[str, ScriptType]  # those that the case gives
    exports: Mapping[str, tuple[str, ScriptSignature]] = field(default_factory=dict)
    """The model's other methods, each with its path inside `code`."""
    warnings: tuple[str, ...] = ()

    @property
    def result_type(self) -> ScriptType:
        return self.signature.result_type

    @property
    def arguments_type(self) -> ScriptType:
        return torch._C.TupleType([*self.parameters.values()])


def entry_of(case: Case, subject: Callable[..., Any]) -> str:
    """The method of a module that the case runs: the one that it names, if the module has it."""
    if case.method and isinstance(subject, nn.Module) and not hasattr(nn.Module, case.method):
        method = getattr(subject, case.method, None)
        if inspect.ismethod(method) or isinstance(method, torch.ScriptMethod):
            return case.method
    return "forward"


def script_case(case: Case, subject: Callable[..., Any], inputs: tuple[Any, ...]) -> Script:
    if case.form == "trace":
        return _trace(case, subject, inputs)
    if isinstance(subject, nn.Module):
        return _script_module(case, subject, inputs)
    if getattr(subject, "__name__", "") == "<lambda>":
        annotations = [annotation(type_of(value)) for value in inputs]
        function = script_lambda(subject, f"case_{case.name}", annotations)
    else:
        function = torch.jit.script(subject)
    if not hasattr(function, "schema"):
        raise Refusal("The case is neither a Python function nor a module; wrap it in a lambda.")
    whole = ScriptSignature.of_function(function.schema)
    given = whole.taking(len(inputs))
    signature = whole if case.method else given
    if case.form == "script":
        return _script(function, function.schema, signature, given)
    module = _compile(case, _wrap(case, function, signature, {}), [])
    return _script(module, module.forward.schema, signature, given)


def _script_module(case: Case, subject: Any, inputs: tuple[Any, ...]) -> Script:
    entry = entry_of(case, subject)
    whole = None  # the model's own signature, where the file keeps it
    if case.form == "vulkan":
        exports: dict[str, ScriptSignature] = {}
        notes = [f"A Vulkan asset leaves out the method {name}." for name in _exported(case, subject)]
    else:
        names = _exported(case, subject)
        if case.method:  # an app will call this, so it keeps the model's own interface
            if entry != "forward" and not isinstance(subject, torch.jit.ScriptModule):
                torch.jit.export(getattr(type(subject), entry))
            subject = torch.jit.script(subject)
            if subject._c._has_method(entry):  # an overloaded one goes by other names
                whole = ScriptSignature.of_method(subject._c._get_method(entry).schema)
        exports, notes = _signatures(subject, names)
    given = whole.taking(len(inputs)) if whole else _signature_of(inputs)
    wrapper = _wrap(case, subject, whole or given, exports)
    module = _compile(case, wrapper, [f"export_{name}" for name in exports])
    if case.form == "vulkan":
        module = _for_vulkan(case, module, inputs)
    script = _script(module, module.forward.schema, whole or given, given)
    paths = {name: (f"export_{name}", signature) for name, signature in exports.items()}
    return replace(script, exports=paths, warnings=tuple(notes))


def _trace(case: Case, subject: Any, inputs: tuple[Any, ...]) -> Script:
    given = _signature_of(inputs)
    with torch.no_grad(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", torch.jit.TracerWarning)
        module = torch.jit.trace(_wrap(case, subject, given, {}), copy.deepcopy(inputs), check_trace=False)
    names = _exported(case, subject)
    exports, notes = _signatures(module.subject, names) if names else ({}, [])
    notes += [
        f"{portable_name(warning.filename)}:{warning.lineno}: {warning.message}"
        for warning in caught
        if warning.category is torch.jit.TracerWarning and not warning.filename.startswith(_TORCH_FOLDER)
    ]
    if case.method and isinstance(subject, nn.Module) and not isinstance(subject, torch.jit.ScriptModule):
        parameters = list(inspect.signature(getattr(subject, entry_of(case, subject))).parameters.values())
        not_given = parameters[len(inputs) :]
        if baked := [parameter.name for parameter in not_given if parameter.default is not parameter.empty]:
            notes.append(f"Tracing fixes {', '.join(baked)} at the default, so the file does not take it.")
    paths = {name: (f"subject.{name}", signature) for name, signature in exports.items()}
    script = _script(module, module.forward.schema, given, given)
    return replace(script, exports=paths, warnings=tuple(dict.fromkeys(notes)))


def _exported(case: Case, subject: Any) -> list[str]:
    """The methods that an app may call beside the case's own."""
    if not (case.method and isinstance(subject, nn.Module)):
        return []
    if isinstance(subject, torch.jit.ScriptModule):
        names = [name for name in subject._c._method_names() if not name.startswith("_")]
    else:
        members = inspect.getmembers(type(subject), inspect.isfunction)
        export = torch._jit_internal.FunctionModifiers.EXPORT
        names = [name for name, member in members if getattr(member, "_torchscript_modifier", None) is export]
    return [name for name in names if name not in ("forward", case.method) and not name.startswith("__")]


def _signatures(scripted: Any, names: list[str]) -> tuple[dict[str, ScriptSignature], list[str]]:
    """Of the methods that the file can keep, and a warning for each other."""
    signatures, notes = {}, []
    for name in names:
        signature = ScriptSignature.of_method(scripted._c._get_method(name).schema)
        try:
            if is_reserved_method(name):
                raise Refusal("The asset needs that name for its own checks.")
            signature.header(name)  # refuses types and defaults that the file cannot keep
            signatures[name] = signature
        except Refusal as refusal:
            notes.append(f"The file leaves out the method {name}. {refusal}")
    return signatures, notes


def _signature_of(inputs: tuple[Any, ...]) -> ScriptSignature:
    return ScriptSignature({f"arg{i}": type_of(value) for i, value in enumerate(inputs)})


def _wrap(
    case: Case, subject: Any, signature: ScriptSignature, exports: Mapping[str, ScriptSignature]
) -> Any:
    """Behind a wrapper, a module's hooks run and its overloaded `forward` gets one signature."""
    name = f"Case_{case.name}"
    methods = _wrapping_forward(case, subject, signature)
    for method, exported in exports.items():
        delegate = ScriptSignature(exported.parameters).delegating(
            f"export_{method}", f"self.subject.{method}"
        )
        methods += f"@torch.jit.export\n{delegate}"
    source = f"class {name}(torch.nn.Module):\n{textwrap.indent(methods, '    ')}"
    wrapper = define_class(name, source, {"torch": torch, "subject": subject})().eval()
    if isinstance(subject, nn.Module):
        wrapper.subject = subject
    return wrapper


def _wrapping_forward(case: Case, subject: Any, signature: ScriptSignature) -> str:
    callee = "self.subject" if isinstance(subject, nn.Module) else "subject"
    entry = entry_of(case, subject)
    if entry != "forward":
        callee += f".{entry}"
    call = f"{callee}({', '.join(signature.parameters)})"
    if case.form == "vulkan" and not (case.method and isinstance(subject, nn.Module)):
        tensors = [name for name, kind in signature.parameters.items() if kind.kind() == "TensorType"]
        if not tensors:
            raise Refusal("A Vulkan case needs a tensor among its inputs, or it would run on the CPU.")
        # The file moves its own tensors, since Android 2.1.0's `Device.VULKAN` moves none.
        moved = (f"{name}.to('vulkan')" if name in tensors else name for name in signature.parameters)
        call = f"{callee}({', '.join(moved)}).cpu()"
    return f"{ScriptSignature(signature.parameters).header('forward')}\n    return {call}\n"


def _compile(case: Case, wrapper: nn.Module, kept_methods: list[str]) -> Any:
    module = torch.jit.script(wrapper)
    if case.form == "freeze":
        return torch.jit.freeze(module, preserved_attrs=kept_methods)
    if case.form == "xnnpack":
        return optimize_module(module, PassChoices(XNNPACK), {})[0]
    return module


def _for_vulkan(case: Case, module: Any, inputs: tuple[Any, ...]) -> Any:
    """A model leaves to the CPU what Vulkan lacks. Any other case tests kernels, so all of it moves."""
    if not case.method:
        try:
            return pack_for_vulkan(module)
        except InputError as error:
            raise Refusal(str(error)) from error
    optimized, results = optimize_module(module, PassChoices(VULKAN), {"forward": [inputs]})
    if not results.packed_layers:
        raise Refusal(
            "Vulkan can run no convolution or linear layer of the model, so it would run on the CPU."
        )
    return optimized


def _script(code: Any, schema: Any, signature: ScriptSignature, given: ScriptSignature) -> Script:
    signature = replace(signature, result_type=schema.returns[0].type)
    signature.header("method")  # refuses what cannot be compared
    return Script(code, signature, given.parameters)
