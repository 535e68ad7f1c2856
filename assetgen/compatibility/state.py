"""Whether a call can leave something in a model that changes what a later call returns."""

import re

from assetgen.compatibility.context import ModelFacts
from assetgen.compatibility.dataflow import HOLDERS, TracedValue
from assetgen.compatibility.runtimes import newest_profile
from assetgen.ptl.bytecode import Method
from assetgen.ptl.model import Model

_CONSTRUCTORS = ("__init__", "__setstate__")
_WRITES_TO_ITS_FIRST_ARGUMENT = re.compile(
    r"\w+::(\w*[^\W_]_|__i(and|or|xor|[lr]shift)__"
    r"|append|clear|Delete|extend|insert|pop|popitem|remove|reverse|_set_item|setdefault|update)(\.|$)"
    r"|aten::sort\.(int|float|bool|str|Tensor|any)$"
)
# These may return their first argument, a view of it, or one of its items.
_SHARES_ITS_FIRST_ARGUMENT = re.compile(
    r"prim::(data|TupleIndex|TupleUnpack|unchecked_\w+)"
    r"|aten::(__getitem__|_?unwrap_optional|adjoint|alias|as_strided|atleast_\w+|broadcast_to|chunk|conj"
    r"|contiguous|cpu|detach|diagonal|\w*dropout|expand\w*|(un)?flatten|get|imag|items|m?[HT]|move\w+|narrow"
    r"|numpy_T|permute|ravel|real|reshape\w*|select|slice|\w*split\w*|(un)?squeeze|swap\w+|t|to|transpose"
    r"|type_as|unbind|unfold|values|view\w*)(\.|$)"
)


def may_keep_state(model: Model) -> bool:
    """True also where the bytecode leaves it open, as when a loop changes a value that it carries.

    False for full TorchScript, which has no bytecode to go by.
    """
    facts = ModelFacts(model)
    return any(_writes_to_the_model(facts, each) for each in model.methods if each.name not in _CONSTRUCTORS)


def _writes_to_the_model(facts: ModelFacts, method: Method) -> bool:
    flow = facts.flow_on(method, newest_profile("android"))
    stored = facts.stored_values(method, flow)
    # A scripted batch norm counts its batches, in a branch that is taken only in training.
    never_run = {
        position
        for start, condition in flow.conditions.items()
        if stored.get(condition) is False
        for position in range(start, start + method.instructions[start].x)
    }
    # The other arguments of a method that only the model calls may be its attributes.
    arguments = [value for value in flow.values if value.kind == "ARGUMENT"]
    lasting = set(arguments[:1] if method.name in facts.model.exported_methods else arguments)
    for value in flow.values:
        if value.position not in never_run and not lasting.isdisjoint(_written_by(value)):
            return True
        if _may_outlast_the_call(value, lasting):
            lasting.add(value)
    return False


def _written_by(value: TracedValue) -> list[TracedValue | None]:
    if value.kind == "SET_ATTR" or _WRITES_TO_ITS_FIRST_ARGUMENT.match(value.operator):
        return list(value.inputs[:1])
    return [value.argument(name) for name in value.schema.outputs] if value.schema else []


def _may_outlast_the_call(value: TracedValue, lasting: set[TracedValue]) -> bool:
    if value.kind in ("UNKNOWN", "INTERFACE_CALL"):
        return True
    if value.kind == "LOADC":
        return not isinstance(value.detail, bool | int | float | str | None)
    if value.operator:
        return bool(_SHARES_ITS_FIRST_ARGUMENT.match(value.operator) and lasting & set(value.inputs[:1]))
    return not lasting.isdisjoint(value.inputs if value.kind in HOLDERS else value.inputs[:1])
