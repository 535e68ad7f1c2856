"""Element types, and conversions between them."""

from functools import partial
from typing import Optional

import torch
from torch import Tensor

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import complex_normal, distinct

asset = Asset("tensor_typing_ops")

DTYPES = ("uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float64", "complex64", "bool")


def _floats_and_example(dtype_name: str) -> list[Tensor]:
    x, dtype = distinct(5, 7).fill_diagonal_(0) * 7, getattr(torch, dtype_name)
    # CPUs disagree on what a negative float is as an unsigned integer.
    return [x.abs() if dtype == torch.uint8 else x, torch.zeros(1, dtype=dtype)]


def there_and_back(x: Tensor, example: Tensor) -> tuple[Tensor, Tensor]:
    converted = x.to(example.dtype)
    return converted, converted.to(torch.float32)


for name in DTYPES:
    asset.table({"aten::to.dtype": there_and_back}, suffix=name, inputs=partial(_floats_and_example, name))

asset.table(
    {
        "aten::to.other": lambda x, ints: x.to(ints),
        "aten::to.device": lambda x, ints: x.to(ints.device, torch.float64),
        "aten::to.dtype_layout": lambda x, ints: torch.ops.aten.to(x, dtype=ints.dtype, layout=torch.strided),
        "aten::type_as": lambda x, ints: ints.type_as(x),
        "prim::dtype": lambda x, ints: (x.dtype, ints.dtype),
        "aten::is_floating_point": lambda x, ints: (x.is_floating_point(), ints.is_floating_point()),
        "aten::is_signed": lambda x, ints: (x.is_signed(), ints.to(torch.uint8).is_signed()),
        "aten::result_type.Tensor": lambda x, ints: torch.result_type(ints, x),
        "aten::result_type.Scalar": lambda x, ints: (torch.result_type(x, 1), torch.result_type(ints, 1)),
        "aten::promote_types": lambda x, ints: torch.promote_types(ints.dtype, x.dtype),
        "aten::can_cast": lambda x, ints: (
            torch.can_cast(x.dtype, ints.dtype),
            torch.can_cast(ints.dtype, x.dtype),
        ),
    },
    inputs=lambda: [distinct(3, 4), torch.randint(-9, 10, (3, 4), dtype=torch.int32)],
)

asset.table(
    {"aten::is_complex": lambda z: (z.is_complex(), z.abs().is_complex())},
    inputs=lambda: [complex_normal(3)],
)


# Only an argument that may be None at run time selects the `prim` overloads.
@asset.case("aten::to.prim_dtype", inputs=lambda: [distinct(3, 4), distinct(1).double(), True])
def to_optional_dtype(x: Tensor, example: Tensor, convert: bool) -> Tensor:
    dtype = example.dtype if convert else None
    return x.to(dtype)


@asset.case("aten::to.prim_Device", inputs=lambda: [distinct(3, 4), torch.device("cpu")])
def to_optional_device(x: Tensor, device: Optional[torch.device]) -> Tensor:
    return x.to(device, torch.int64)


@asset.case("aten::to.dtype_layout", inputs=lambda: [distinct(3, 4)])
def to_copy(x: Tensor) -> Tensor:
    return x.to(copy=True).neg_() + x * 2
