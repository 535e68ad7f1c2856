"""The form of an asset that has no checking code, and so needs no operator beyond those of its cases.

Each case's result goes to the host as it is, and only the host compares it.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from assetgen.asset.description import MODEL_METHOD
from assetgen.asset.expected import Expected
from assetgen.asset.outputs import as_outputs, expect, is_opaque, leaves_of
from assetgen.build.worker.checking_code import result_type_of
from assetgen.build.worker.compiler import CompiledCase
from assetgen.build.worker.script_types import parts_of
from assetgen.build.worker.steps import Refusal
from assetgen.devices.runners.lite_runner import PROTOCOL_DTYPES
from assetgen.ptl import short_methods as code
from assetgen.ptl.model import Model
from assetgen.ptl.short_methods import Fragment, ShortMethod, ShortMethods
from assetgen.tracing.worker.plain import Conversion, conversions_for, converted, converting, in_protocol_form


class BareCode:
    """In place of `CheckingCode`. Unpacking a tuple takes an operator, so each input is an attribute."""

    def __init__(self, cases: Sequence[CompiledCase]) -> None:
        self._cases = cases

    def routines(self) -> str:
        return ""

    def model_interface(self) -> str:
        models = (case for case in self._cases if case.description.method == MODEL_METHOD)
        first = next(models, None)
        return first.script.signature.delegating("forward", f"self.{MODEL_METHOD}") if first else ""

    def short_methods(self, exported: Model) -> Iterator[ShortMethod]:
        methods = ShortMethods(exported)
        for case in self._cases:
            about, kind = case.description, case.script.arguments_type
            if case.inputs:
                stored = code.attribute(about.inputs_attribute)
                yield methods.make(about.arguments_method, [], stored, kind.annotation_str)
            inputs = [code.attribute(about.input_attribute(index)) for index in range(len(case.inputs))]
            changed = case.reference.changed_inputs
            parts = [methods.call_with_defaults(about.method, *inputs), *(inputs[index] for index in changed)]
            types = [result_type_of(exported, about.method)]
            types += [parts_of(kind)[index].annotation_str for index in changed]
            parts = [
                converting(part, steps) for part, steps in zip(parts, case.conversions or (), strict=True)
            ]
            if changed:
                yield methods.make(about.outputs_method, [], _tuple_of(parts), f"Tuple[{', '.join(types)}]")
            else:
                yield methods.make(about.outputs_method, [], parts[0], types[0])


def without_checks(case: CompiledCase) -> CompiledCase:
    """A first form, whose only use is to show `ready_for_runners` what it returns."""
    # Other cases may have been given the very tensor that this one changes.
    inputs = copy.deepcopy(case.inputs) if case.reference.changed_inputs else case.inputs
    return replace(case, inputs=inputs, conversions=((),) * (1 + len(case.reference.changed_inputs)))


def ready_for_runners(case: CompiledCase, returned: Any, can_call: Callable[[str], bool]) -> CompiledCase:
    """The case with the conversions that its result needs, and with its expected output as a host sees it."""
    parts = list(returned) if case.reference.changed_inputs else [returned]
    is_tensor = [case.script.result_type.kind() == "TensorType"]
    is_tensor += [
        parts_of(case.script.arguments_type)[i].kind() == "TensorType" for i in case.reference.changed_inputs
    ]
    conversions = tuple(
        allowed_conversions(part, can_call) if can_convert else ()
        for part, can_convert in zip(parts, is_tensor, strict=True)
    )
    parts = [converted(part, steps) for part, steps in zip(parts, conversions, strict=True)]
    value = as_received(parts if case.reference.changed_inputs else parts[0])
    if any(map(is_opaque, leaves_of(value))):
        raise Refusal("No runner can hand its result over as it is.")
    outputs, eager = as_outputs(value), case.reference.expected
    expected = Expected(outputs.facts, eager.tensors, eager.rules)
    # Scalars and dicts are laid out otherwise here. The value has been proven equal to eager torch's.
    if expected.compare(outputs).mismatch:
        expected = expect(value, None)
    return replace(case, conversions=conversions, reference=replace(case.reference, expected=expected))


def allowed_conversions(tensor: Tensor, can_call: Callable[[str], bool]) -> tuple[Conversion, ...]:
    """Those that let every runner hand a tensor over, if the build has them. Most are only for Java."""
    steps = conversions_for(tensor)
    lacking = [step.operator for step in steps if not can_call(step.operator)]
    if lacking and not _can_be_received(tensor):
        raise Refusal(f"Handing its result over takes {lacking[0]}.")
    return () if lacking else tuple(steps)


def as_received(value: Any) -> Any:
    """What the host gets from a runner whose call returned `value`."""
    return in_protocol_form(value, _tensor_as_received)


def _tensor_as_received(tensor: Tensor) -> Any:
    return tensor.detach().numpy() if _can_be_received(tensor) else {"opaque": "Tensor"}


def _can_be_received(tensor: Tensor) -> bool:
    is_lazy = tensor.is_conj() or tensor.is_neg()
    return tensor.dtype in PROTOCOL_DTYPES and tensor.layout == torch.strided and not is_lazy


def _tuple_of(items: Sequence[Fragment]) -> Fragment:
    steps = (*(step for item in items for step in item.steps), ("TUPLE_CONSTRUCT", len(items), 0))
    return Fragment(f"({', '.join(item.source for item in items)})", steps)
