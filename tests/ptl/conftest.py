import enum

import pytest
import torch
from torch import nn
from torch.utils.bundled_inputs import augment_model_with_bundled_inputs


class Colour(enum.Enum):
    RED = 1


class EveryKindOfValue(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(3, 2)
        self.register_buffer("window", torch.arange(12).reshape(3, 4)[1:, ::2])
        self.per_tensor = torch.quantize_per_tensor(torch.ones(2), 0.5, 1, torch.quint8)
        scales, zero_points = torch.ones(2).double(), torch.zeros(2).long()
        self.per_channel = torch.quantize_per_channel(torch.ones(2), scales, zero_points, 0, torch.qint8)
        self.scalars = (None, True, -(2**40), 0.25, 1j, "naïve", torch.device("cpu"))
        self.lists = ([1, 2], [0.5], [True, False], ["a"], [torch.ones(1)])
        self.table = {"one": 1}
        self.colour = Colour.RED

    def forward(self, x: torch.Tensor, scale: float = 2.0):
        for _ in range(x.dim()):
            x = x * scale
        return self.linear(x)


@pytest.fixture(scope="session")
def twins():
    """One model's bytes as a zip with debug info, and as a flatbuffer."""
    module = torch.jit.script(EveryKindOfValue().eval())
    augment_model_with_bundled_inputs(module, [(torch.ones(1, 3), 1.0), (torch.ones(2, 3), 3.0)])
    save, extra = module._save_to_buffer_for_lite_interpreter, {"labels.txt": b"cat\n\xff"}
    return save(extra, _save_mobile_debug_info=True), save(extra, _use_flatbuffer=True)
