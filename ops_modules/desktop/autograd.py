"""Gradients. Only the `native` device runs these: autograd refuses to start while Python's lock is held."""

from typing import Optional

import torch
from torch import Tensor

from assetgen.cases import Asset

asset = Asset("autograd_ops", platforms=["desktop"], needs=["autograd"])


def _by_hand(x: Tensor) -> Tensor:
    return 2 * x * x.sin() + x * x * x.cos()


@asset.case("aten::backward", inputs=lambda: [torch.randn(3, 4)], reference=_by_hand)
def gradient(x: Tensor) -> Optional[Tensor]:
    leaf = x.detach().requires_grad_(True)
    (leaf * leaf * leaf.sin()).sum().backward()
    return leaf.grad
