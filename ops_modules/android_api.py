"""The methods that PyTorch's Android instrumentation tests call by name, to try the Java API."""

from typing import Optional

import torch
import torch.nn.functional as F
from torch import Tensor

from assetgen.cases import Asset, Tolerance

asset = Asset("android_api_module", platforms=["android"])

LONG_MIN, LONG_MAX = -(2**63), 2**63 - 1
FLOAT = torch.finfo(torch.float64)
EXACT = Tolerance()


def _counting(*shape: int) -> Tensor:
    return torch.arange(1, torch.Size(shape).numel() + 1).reshape(shape)


@asset.case(method="forward", inputs=lambda: [torch.ones(1, dtype=torch.int8)])
def forward(x: Tensor) -> None:
    return None


@asset.case(name="eq_bool_true", method="eqBool", inputs=lambda: [True])
@asset.case(name="eq_bool_false", method="eqBool", inputs=lambda: [False])
def eq_bool(value: bool) -> bool:
    return value


@asset.case(name="eq_int_min", method="eqInt", inputs=lambda: [LONG_MIN])
@asset.case(name="eq_int_max", method="eqInt", inputs=lambda: [LONG_MAX])
def eq_int(value: int) -> int:
    return value


@asset.case(name="eq_float_lowest", method="eqFloat", inputs=lambda: [FLOAT.min], check=EXACT)
@asset.case(name="eq_float_max", method="eqFloat", inputs=lambda: [FLOAT.max], check=EXACT)
@asset.case(name="eq_float_tiny", method="eqFloat", inputs=lambda: [FLOAT.tiny], check=EXACT)
def eq_float(value: float) -> float:
    return value


@asset.case(name="eq_str_ascii", method="eqStr", inputs=lambda: ["A line of text"])
@asset.case(name="eq_str_cyrillic", method="eqStr", inputs=lambda: ["Проверка связи"])
def eq_str(value: str) -> str:
    return value


@asset.case(method="eqTensor", inputs=lambda: [torch.randn(1, 3, 4, 4)], check=EXACT)
def eq_tensor(value: Tensor) -> Tensor:
    return value


@asset.case(
    method="eqDictStrKeyIntValue",
    inputs=lambda: [{"min": LONG_MIN, "max": LONG_MAX, "zero": 0, "minus one": -1, "one": 1}],
)
def eq_dict_str_key(value: dict[str, int]) -> dict[str, int]:
    return value


@asset.case(
    method="eqDictIntKeyIntValue",
    inputs=lambda: [{LONG_MIN: LONG_MAX, LONG_MAX: LONG_MIN, 0: 0, -1: 1, 1: -1}],
)
def eq_dict_int_key(value: dict[int, int]) -> dict[int, int]:
    return value


@asset.case(method="eqDictFloatKeyIntValue", inputs=lambda: [{-0.5: 1, 2.25: -1}], check=EXACT)
def eq_dict_float_key(value: dict[float, int]) -> dict[float, int]:
    return value


@asset.case(name="list_sum_of_none", method="listIntSumReturnTuple", inputs=lambda: [[]])
@asset.case(name="list_sum_of_one", method="listIntSumReturnTuple", inputs=lambda: [[0]])
@asset.case(name="list_sum_of_many", method="listIntSumReturnTuple", inputs=lambda: [list(range(128))])
def list_sum(values: list[int]) -> tuple[list[int], int]:
    total = 0
    for value in values:  # TorchScript's `sum` adds in 32 bits
        total += value
    return values, total


@asset.case(name="conjunction_true", method="listBoolConjunction", inputs=lambda: [[True, True]])
@asset.case(name="conjunction_false", method="listBoolConjunction", inputs=lambda: [[True, False]])
def conjunction(values: list[bool]) -> bool:
    return all(values)


@asset.case(name="disjunction_true", method="listBoolDisjunction", inputs=lambda: [[False, True]])
@asset.case(name="disjunction_false", method="listBoolDisjunction", inputs=lambda: [[False, False]])
def disjunction(values: list[bool]) -> bool:
    return any(values)


@asset.case(method="tupleIntSumReturnTuple", inputs=lambda: [(4, -7, 9)])
def tuple_sum(values: tuple[int, int, int]) -> tuple[tuple[int, int, int], int]:
    return values, values[0] + values[1] + values[2]


@asset.case(name="is_none_for_int", method="optionalIntIsNone", inputs=lambda: [1])
@asset.case(name="is_none_for_none", method="optionalIntIsNone", inputs=lambda: [None])
def is_none(value: Optional[int]) -> bool:
    return value is None


@asset.case(name="zero_becomes_none", method="intEq0None", inputs=lambda: [0])
@asset.case(name="one_stays", method="intEq0None", inputs=lambda: [1])
def none_for_zero(value: int) -> Optional[int]:
    return None if value == 0 else value


@asset.case(method="str3Concat", inputs=lambda: ["echo "])
def text_three_times(text: str) -> str:
    return text + text + text


@asset.case(method="newEmptyShapeWithItem", inputs=lambda: [torch.tensor(43)])
def scalar_with_item(x: Tensor) -> Tensor:
    return torch.tensor(int(x.item()))


@asset.case(method="testAliasWithOffset")
def aliases_with_offset() -> list[Tensor]:
    base = torch.tensor([100, 200])
    return [base[0], base[1]]


@asset.case(method="testNonContiguous")
def non_contiguous() -> Tensor:
    return torch.tensor([100, 200, 300])[::2]


@asset.case(
    "aten::contiguous",
    method="contiguous",
    inputs=lambda: [_counting(1, 3, 2, 2).contiguous(memory_format=torch.channels_last)],
)
def contiguous(x: Tensor) -> Tensor:
    return x.contiguous()


@asset.case("aten::contiguous", method="contiguousChannelsLast", inputs=lambda: [_counting(1, 3, 2, 2)])
def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


@asset.case("aten::contiguous", method="contiguousChannelsLast3d", inputs=lambda: [_counting(1, 2, 2, 2, 2)])
def channels_last_3d(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last_3d)


def _conv_inputs(dimensions: int, to_channels_last: bool) -> list[Tensor | bool]:
    scales = torch.diag(torch.tensor([2, 1, -1])).reshape(3, 3, *[1] * dimensions)
    return [_counting(1, 3, *[2] * dimensions), scales, to_channels_last]


@asset.case("aten::conv2d", name="conv2d_contiguous", method="conv2d", inputs=lambda: _conv_inputs(2, False))
@asset.case("aten::conv2d", name="conv2d_last", method="conv2d", inputs=lambda: _conv_inputs(2, True))
def conv2d(x: Tensor, weight: Tensor, to_channels_last: bool) -> Tensor:
    y = F.conv2d(x, weight)
    return y.contiguous(memory_format=torch.channels_last) if to_channels_last else y.contiguous()


@asset.case("aten::conv3d", name="conv3d_contiguous", method="conv3d", inputs=lambda: _conv_inputs(3, False))
@asset.case("aten::conv3d", name="conv3d_last", method="conv3d", inputs=lambda: _conv_inputs(3, True))
def conv3d(x: Tensor, weight: Tensor, to_channels_last: bool) -> Tensor:
    y = F.conv3d(x, weight)
    return y.contiguous(memory_format=torch.channels_last_3d) if to_channels_last else y.contiguous()
