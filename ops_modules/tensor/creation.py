"""Operators that make a new tensor."""

import torch

from assetgen.cases import Asset, ShapeOnly
from assetgen.ops_modules.inputs import distinct, uniform

asset = Asset("tensor_creation_ops")

asset.table(
    {
        "aten::zeros": lambda n: torch.zeros(2, n),
        "aten::ones": lambda n: torch.ones(n, 2, dtype=torch.int32),
        "aten::full": lambda n: torch.full([2, n], -1.5),
        "aten::eye": lambda n: torch.eye(n),
        "aten::eye.m": lambda n: torch.eye(n, 3),
        "aten::arange": lambda n: torch.arange(n),
        "aten::arange.start": lambda n: torch.arange(-2, n),
        "aten::arange.start_step": lambda n: torch.arange(n, -1, -0.875),
        "aten::linspace": lambda n: torch.linspace(-1, 2, n),
        "aten::logspace": lambda n: torch.logspace(-1, 2, n, 3.0),
        "aten::tril_indices": lambda n: torch.tril_indices(n, 3),
        "aten::triu_indices": lambda n: torch.triu_indices(3, n, 1),
        "aten::scalar_tensor": lambda n: torch.scalar_tensor(n),
        "aten::tensor.int": lambda n: torch.tensor(n),
        "aten::tensor.float": lambda n: torch.tensor(n / 4),
        "aten::tensor.bool": lambda n: torch.tensor(n > 4),
        "aten::tensor": lambda n: torch.tensor([[n, 2, -3], [4, -n, 6]]),
        "aten::as_tensor.int": lambda n: torch.as_tensor(n),
        "aten::as_tensor.float": lambda n: torch.as_tensor(n / 4, dtype=torch.float64),
        "aten::as_tensor.list": lambda n: torch.as_tensor([n / 2, -0.25], dtype=torch.float32),
    },
    inputs=lambda: [5],
)

asset.table(
    {
        "aten::zeros_like": lambda x: torch.zeros_like(x),
        "aten::ones_like": lambda x: torch.ones_like(x, dtype=torch.bool),
        "aten::full_like": lambda x: torch.full_like(x, -7),
        "aten::new_zeros": lambda x: x.new_zeros([4, 1]),
        "aten::new_ones": lambda x: x.new_ones([2]),
        "aten::new_full": lambda x: x.new_full([3, 2], 9),
        "aten::as_tensor": lambda x: torch.as_tensor(x, dtype=torch.float32),
        "aten::zeros.out": lambda out: torch.zeros([2, 3], out=out),
        "aten::ones.out": lambda out: torch.ones([2, 3], out=out),
        "aten::full.out": lambda out: torch.full([2, 3], -4, out=out),
    },
    inputs=lambda: [torch.randint(2, 9, (2, 3), dtype=torch.int16)],
)

asset.table(
    {
        "aten::empty.memory_format": lambda x: torch.empty(x.size(1), 4, dtype=torch.int32),
        "aten::empty_like": lambda x: torch.empty_like(x),
        "aten::new_empty": lambda x: x.new_empty([4, 2]),
    },
    inputs=lambda: [distinct(2, 3)],
    check=ShapeOnly(),
)

# Filled, so that the strides can be read without comparing uninitialised memory.
asset.table(
    {"aten::empty_strided": lambda x: torch.empty_strided([2, 3], [1, 2]).copy_(x).as_strided([6], [1])},
    inputs=lambda: [distinct(2, 3)],
)

asset.table(
    {
        "aten::complex": lambda x, y: torch.complex(x, y),
        "aten::polar": lambda x, y: torch.polar(x, y),
        "aten::heaviside": lambda x, y: torch.heaviside(x, y),
    },
    inputs=lambda: [distinct(2, 5).clamp(min=0), uniform(-3, 3, 2, 5)],
)

asset.table(
    {"aten::one_hot": lambda labels: torch.nn.functional.one_hot(labels, 5)},
    inputs=lambda: [torch.tensor([[3, 0], [1, 3]])],
)
