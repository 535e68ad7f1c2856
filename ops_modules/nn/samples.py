"""Inputs and weights that the layer cases share."""

from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor, nn

ModuleT = TypeVar("ModuleT", bound=nn.Module)


def normal(*shapes: tuple[int, ...], std: float = 1.0) -> Callable[[], list[Tensor]]:
    """Inputs of these shapes. Continuous values have no ties, so indices and masks are the same anywhere."""
    return lambda: [torch.randn(shape) * std for shape in shapes]


@torch.no_grad()
def trained(module: ModuleT) -> ModuleT:
    """Redraw the vectors that start as all ones or zeros, which a kernel could ignore and still pass."""
    for name, tensor in module.state_dict(keep_vars=True).items():
        if tensor.is_floating_point() and tensor.min() == tensor.max():
            if name.endswith(("bias", "running_mean")):
                tensor.uniform_(-0.5, 0.5)
            else:
                tensor.uniform_(0.5, 1.5)
    return module
