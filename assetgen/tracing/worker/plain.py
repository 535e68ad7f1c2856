"""The steps that turn any tensor into one that every runner can hand over, Java's included."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from assetgen.ptl.short_methods import Fragment, literal, operator_call
from assetgen.ptl.tensors import Array

_FLOAT32, _INT64 = 6, 4  # as bytecode numbers them
_HANDED_OVER = (torch.uint8, torch.int8, torch.int32, torch.int64, torch.float32, torch.float64)


class Conversion(NamedTuple):
    name: str  # of an operator of `aten`
    overload: str = ""
    arguments: tuple[Any, ...] = ()  # after the tensor

    @property
    def operator(self) -> str:
        return f"aten::{self.name}.{self.overload}".rstrip(".")


def conversions_for(tensor: Tensor) -> list[Conversion]:
    if tensor.is_quantized:
        return [Conversion("dequantize", "self")]
    steps = [] if tensor.layout == torch.strided else [Conversion("to_dense", "", (None,))]
    if tensor.is_complex():
        return [*steps, *[Conversion("resolve_conj")] * tensor.is_conj(), Conversion("view_as_real")]
    if tensor.dtype not in _HANDED_OVER:
        dtype = _FLOAT32 if tensor.is_floating_point() else _INT64
        steps.append(Conversion("to", "dtype", (dtype, False, False, None)))
    return steps


def converted(tensor: Tensor, steps: Sequence[Conversion]) -> Tensor:
    for name, overload, arguments in steps:
        tensor = getattr(getattr(torch.ops.aten, name), overload or "default")(tensor, *arguments)
    return tensor


def converting(tensor: Fragment, steps: Sequence[Conversion]) -> Fragment:
    """The code that does what `converted` does."""
    for name, overload, arguments in steps:
        tensor = operator_call(name, overload, tensor, *map(literal, arguments))
    return tensor


def in_protocol_form(value: Any, form_of_tensor: Callable[[Tensor], Any]) -> Any:
    """A method's result as a runner hands it over."""
    if isinstance(value, Tensor):
        return form_of_tensor(value)
    if isinstance(value, dict):
        return {"dict": in_protocol_form(list(value.items()), form_of_tensor)}
    if isinstance(value, list | tuple):
        return [in_protocol_form(item, form_of_tensor) for item in value]
    return value if isinstance(value, bool | int | float | str | None) else {"opaque": type(value).__name__}


def as_array(tensor: Tensor) -> Array:
    tensor = converted(tensor, conversions_for(tensor))
    array: Array = tensor.detach().resolve_neg().numpy()
    return array
