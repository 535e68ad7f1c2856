import numpy as np
import pytest
import torch

from support.models import save_classifier


@pytest.fixture
def net():
    """`net.ptl`, with an input `x.npy` and eager torch's answer `y.npy`."""
    module = save_classifier("net.ptl")
    x = np.linspace(-1, 1, 8, dtype=np.float32).reshape(2, 4)
    np.save("x.npy", x)
    np.save("y.npy", module(torch.from_numpy(x)).detach().numpy())
    return module
