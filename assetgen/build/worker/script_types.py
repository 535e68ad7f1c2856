"""TorchScript types: naming them, and writing the code that copies a value or takes it apart."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch

from assetgen.build.worker.steps import Refusal

ScriptType = Any  # torch's stubs leave out most of `torch._C.JitType`

_PLAIN_ANNOTATIONS = {
    "BoolType": "bool",
    "ComplexType": "complex",
    "DeviceObjType": "torch.device",
    "FloatType": "float",
    "IntType": "int",
    "NoneType": "None",
    "NumberType": "number",
    "StringType": "str",
    "TensorType": "Tensor",
}
_GENERIC_ANNOTATIONS = {
    "DictType": "Dict",
    "ListType": "List",
    "OptionalType": "Optional",
    "TupleType": "Tuple",
}


def type_of(value: Any) -> ScriptType:
    inferred = torch._C._jit_try_infer_type(value)
    if not inferred.success():
        raise Refusal(f"The type of an input is unclear ({inferred.reason()}); use an annotated `def`.")
    return inferred.type()


def annotation(script_type: ScriptType) -> str:
    """How source spells the type. A named tuple is spelled as a plain one."""
    kind = script_type.kind()
    if kind in _PLAIN_ANNOTATIONS:
        return _PLAIN_ANNOTATIONS[kind]
    if kind not in _GENERIC_ANNOTATIONS or not parts_of(script_type):  # phones cannot parse `Tuple[()]`
        raise Refusal(f"A case cannot take or return a {script_type}; use tensors, scalars and containers.")
    return f"{_GENERIC_ANNOTATIONS[kind]}[{', '.join(map(annotation, parts_of(script_type)))}]"


def parts_of(script_type: ScriptType) -> list[ScriptType]:
    if script_type.kind() == "OptionalType":
        return [script_type.getElementType()]
    return list(script_type.containedTypes())


def copy_statements(script_type: ScriptType, value: str, target: str) -> Iterator[str]:
    """Code that sets `target` to a deep copy of `value`, so that a case cannot change its stored inputs."""
    parts, item, key = parts_of(script_type), f"{target}_item", f"{target}_key"
    declaration = f"{target}: {annotation(script_type)}"
    match script_type.kind():
        case "TensorType":
            yield f"{target} = {value}.clone()"
        case "ListType":
            yield f"{declaration} = []"
            yield f"for {item} in {value}:"
            yield from indented(copy_statements(parts[0], item, f"{item}_copy"))
            yield f"    {target}.append({item}_copy)"
        case "DictType":
            yield f"{declaration} = {{}}"
            yield f"for {key}, {item} in {value}.items():"
            yield from indented(copy_statements(parts[1], item, f"{item}_copy"))
            yield f"    {target}[{key}] = {item}_copy"
        case "OptionalType":
            yield f"{declaration} = None"
            yield f"{item} = {value}"
            yield f"if {item} is not None:"
            yield from indented(copy_statements(parts[0], item, f"{item}_copy"))
            yield f"    {target} = {item}_copy"
        case "TupleType":
            for index, part in enumerate(parts):
                yield from copy_statements(part, f"{value}[{index}]", f"{target}_{index}")
            yield f"{target} = ({''.join(f'{target}_{index}, ' for index in range(len(parts)))})"
        case _:
            yield f"{target} = {value}"


def collect_statements(script_type: ScriptType, value: str) -> Iterator[str]:
    """Code that adds the variable `value` to `facts` and `tensors`, as `reference.take_apart` does."""
    parts, item, key = parts_of(script_type), f"{value}_item", f"{value}_key"
    match script_type.kind():
        case "TensorType":
            yield f"self.collect({value}, facts, tensors)"
        case "FloatType" | "NumberType":
            yield f"self.collect(torch.full([], float({value}), dtype=torch.float64), facts, tensors)"
        case "ComplexType":
            yield f"self.collect(torch.full([], {value}, dtype=torch.complex128), facts, tensors)"
        case "NoneType":
            yield "facts.append('None')"
        case "StringType":
            yield f"facts.append('\"' + {value} + '\"')"
        case "ListType":
            yield f"facts.append('a list of ' + str(len({value})))"
            yield f"for {item} in {value}:"
            yield from indented(collect_statements(parts[0], item))
        case "DictType":
            yield f"facts.append('a dict of ' + str(len({value})))"
            yield f"for {key}, {item} in {value}.items():"
            yield from indented(collect_statements(parts[0], key))
            yield from indented(collect_statements(parts[1], item))
        case "OptionalType":
            yield f"if {value} is None:"
            yield "    facts.append('None')"
            yield "else:"
            yield from indented(collect_statements(parts[0], value))
        case "TupleType":
            yield f"facts.append('a tuple of {len(parts)}')"
            for index, part in enumerate(parts):
                yield f"{value}_{index} = {value}[{index}]"
                yield from collect_statements(part, f"{value}_{index}")
        case _:
            yield f"facts.append(str({value}))"


def indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)
