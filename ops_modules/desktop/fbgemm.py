"""Linear layers with half-precision weights, which only FBGEMM has. It needs an x86 CPU."""

from typing import Optional

import torch
from torch import Tensor

from assetgen.cases import Asset

asset = Asset("fbgemm_ops", platforms=["desktop"], engine="fbgemm")


def layer() -> list[Tensor]:
    return [torch.randn(5, 11), torch.randn(7, 11), torch.randn(7)]


@asset.case("quantized::linear_dynamic_fp16", "quantized::linear_prepack_fp16", inputs=layer)
def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
    result: Tensor = torch.ops.quantized.linear_dynamic_fp16(x, packed)
    return result


@asset.case("quantized::linear_relu_dynamic_fp16", inputs=layer)
def linear_relu(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
    result: Tensor = torch.ops.quantized.linear_relu_dynamic_fp16(x, packed)
    return result


@asset.case("quantized::linear_unpack_fp16", inputs=lambda: layer()[1:])
def unpack(weight: Tensor, bias: Tensor) -> tuple[Tensor, Optional[Tensor]]:
    rounded, same_bias = torch.ops.quantized.linear_unpack_fp16(
        torch.ops.quantized.linear_prepack_fp16(weight, bias)
    )
    return rounded, same_bias
