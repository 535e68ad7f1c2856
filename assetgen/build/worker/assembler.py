"""Joins compiled cases and the checking code into one module, and exports it.

It uses `torch._C` directly: `torch.jit.script` has no way to add methods made at run time, or to
keep the exporter from inlining one method into another.
"""

import builtins
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from assetgen.asset.description import CHECKED_CASES_ATTRIBUTE
from assetgen.build.worker.bare import BareCode
from assetgen.build.worker.checking_code import CheckingCode
from assetgen.build.worker.compiler import CompiledCase
from assetgen.build.worker.script_types import annotation, parts_of
from assetgen.build.worker.sources import TYPE_NAMES, define_class
from assetgen.build.worker.steps import Refusal
from assetgen.compatibility.worker.compiled_operators import inline_calls
from assetgen.ptl.tensors import Array

_C: Any = torch._C  # its stubs leave out most of what is used here
EXPECTED_TYPE = _C.TupleType(
    [
        _C.ListType.ofStrings(),
        _C.ListType.ofTensors(),
        _C.ListType(_C.DictType(_C.StringType.get(), _C.FloatType.get())),
    ]
)


def export(cases: Sequence[CompiledCase], checking: CheckingCode | BareCode) -> bytes:
    """The file still lacks the short methods of the checking code."""
    root = _C.ScriptModule("__torch__.assetgen.Asset", torch.jit._state._python_cu, True)
    root._register_attribute("training", _C.BoolType.get(), False)
    if isinstance(checking, CheckingCode):
        checked = [case.description.name for case in cases if case.description.is_self_checked]
        root._register_attribute(CHECKED_CASES_ATTRIBUTE, _C.ListType.ofStrings(), checked)

    own_methods = _first_case_of_each_method(cases)
    # The data comes as late as it can, since each attribute slows the compiling of each method.
    _define_case_methods(root, own_methods)
    model_methods = {*own_methods, *_define_exported_methods(root, own_methods)}
    _define(root, checking.routines(), {})
    for case in cases:
        _store_data(root, case)
    _define(root, checking.model_interface(), {})
    _keep_calls(root, [name for name in root._method_names() if name not in model_methods])
    return bytes(root._save_to_buffer_for_mobile({}, True, False))  # with debug info, as a zip


def _store_data(root: Any, case: CompiledCase) -> None:
    root._register_attribute(case.description.inputs_attribute, case.script.arguments_type, case.inputs)
    if case.conversions is not None:
        for index, kind in enumerate(parts_of(case.script.arguments_type)):
            root._register_attribute(case.description.input_attribute(index), kind, case.inputs[index])
    expected = case.reference.expected
    stored = (expected.facts, [_tensor(array) for array in expected.tensors], expected.rules)
    root._register_attribute(case.description.expected_attribute, EXPECTED_TYPE, stored)


def _tensor(array: Array) -> torch.Tensor:
    if array.size > 1 and not any(array.strides):
        return torch.from_numpy(np.array(array.flat[0])).expand(array.shape)  # stays one stored value
    return torch.from_numpy(np.array(array, order="C"))


def _first_case_of_each_method(cases: Sequence[CompiledCase]) -> dict[str, CompiledCase]:
    methods: dict[str, CompiledCase] = {}
    for case in cases:
        first = methods.setdefault(case.description.method, case)
        if first.case.subject is not case.case.subject:
            raise Refusal(
                f"The cases {first.case.name} and {case.case.name} name one method, but differ in code."
            )
    return methods


def _define(root: Any, source: str, names: dict[str, Any]) -> None:
    if not source:
        return
    scope: Any = SimpleNamespace(**{**vars(builtins), **TYPE_NAMES, "torch": torch, **names})
    resolve = torch._jit_internal.createResolutionCallbackFromEnv(scope)
    root._define(_C.ConcreteModuleType.from_jit_type(root._type()), source, resolve)


def _define_case_methods(root: Any, methods: dict[str, CompiledCase]) -> None:
    sources, functions = [], {}
    for name, case in methods.items():
        code = case.script.code
        if isinstance(code, torch.jit.ScriptModule):
            root._register_attribute(case.description.module_attribute, code._c._type(), code._c)
            callee = f"self.{case.description.module_attribute}.forward"
        else:
            callee = f"subject_of_{name}"
            functions[callee] = code
        sources.append(case.script.signature.delegating(name, callee))
    _define(root, "".join(sources), functions)
    for name in methods:
        _simplify(root._get_method(name).graph)


def _define_exported_methods(root: Any, methods: dict[str, CompiledCase]) -> list[str]:
    """Give the file the methods of its models that no case runs, since an app may."""
    owners: dict[str, CompiledCase] = {}
    for case in methods.values():
        for name, (path, signature) in case.script.exports.items():
            owner = methods.get(name) or owners.setdefault(name, case)
            if owner.case.subject is not case.case.subject:
                raise Refusal(f"The cases {owner.case.name} and {case.case.name} each have a method {name}.")
            if owner is case:
                callee = f"self.{case.description.module_attribute}.{path}"
                _define(root, signature.delegating(name, callee), {})
                _simplify(root._get_method(name).graph)
    return list(owners)


def _simplify(graph: Any) -> None:
    """Inline a case, and drop its unused results and the branches that its literals rule out.

    A dead branch can name an operator that older runtimes lack, which fails the whole file. The
    exporter's own inlining keeps those, yet runs peephole passes that replace the author's operators.
    """
    inline_calls(graph)
    _C._jit_pass_constant_propagation_immutable_types(graph)
    _C._jit_pass_dce(graph)


def _keep_calls(root: Any, callers: Sequence[str]) -> None:
    """Route the checking code's calls through an interface, the one kind of call that bytecode keeps.

    The exporter would otherwise copy a model into `forward`, and `collect` into each of its callers.
    """
    graphs = [root._get_method(name).graph for name in callers]
    calls = {graph: nodes for graph in graphs if (nodes := graph.findAllNodes("prim::CallMethod"))}
    if not calls:
        return
    called = {call.s("name") for nodes in calls.values() for call in nodes}
    source = "".join(_interface_source(root, sorted(called)))
    # In a second export the name is taken by other methods, and torch gives this interface a new one.
    interface = torch.jit.interface(define_class("Methods", source, {"torch": torch}))
    for graph, nodes in calls.items():
        cast = graph.prependNode(graph.create("prim::unchecked_cast", [next(graph.inputs())]))
        cast.output().setType(_C.InterfaceType(interface.__torch_script_interface__))
        for call in nodes:
            call.replaceInput(0, cast.output())


def _interface_source(root: Any, methods: Sequence[str]) -> Iterator[str]:
    yield "from __future__ import annotations\nclass Methods:\n"
    for name in methods:
        schema = root._get_method(name).schema
        parameters = "".join(
            f", {argument.name}: {annotation(argument.type)}" for argument in schema.arguments[1:]
        )
        yield f"    def {name}(self{parameters}) -> {annotation(schema.returns[0].type)}: pass\n"
