"""Reading the weights back out of a packed convolution. Lite builds have the schema, and no kernel."""

from typing import Optional

import torch
from torch import Tensor

from assetgen.cases import Asset
from assetgen.ops_modules.quantization.samples import quantized_weight

asset = Asset("quantized_unpacking_ops", platforms=["desktop"])


@asset.case("quantized::conv2d_unpack", inputs=lambda: [quantized_weight(3, 4, 3, 3), torch.randn(3)])
def conv2d_unpack(weight: Tensor, bias: Tensor) -> tuple[Tensor, Optional[Tensor]]:
    packed = torch.ops.quantized.conv2d_prepack(weight, bias, [2, 1], [1, 0], [1, 1], 1)
    unpacked_weight, unpacked_bias = torch.ops.quantized.conv2d_unpack(packed)
    return unpacked_weight, unpacked_bias
