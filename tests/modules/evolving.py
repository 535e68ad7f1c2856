"""Successive drafts of one asset. The tests store each under the name `mine`."""

import torch
from torch import nn

from assetgen.cases import Asset, Tolerance


def ramp(scale=1.0):
    return lambda: [torch.linspace(1, 2, 4) * scale]


def layer(bias=1.0):
    linear = nn.Linear(4, 2)
    nn.init.constant_(linear.weight, 0.5)
    nn.init.constant_(linear.bias, bias)
    return linear


def declare(asset, *, inputs=1.0, bias=1.0, **options):
    asset.table({"aten::sin": lambda x: x.sin()}, inputs=ramp(inputs), **options)
    asset.table({"aten::linear": lambda: layer(bias)}, inputs=ramp())


original = Asset("original")
declare(original)

# The same cases on other lines, as after adding a comment.
commented = Asset("commented")
commented.table({"aten::sin": lambda x: x.sin()}, inputs=ramp())
commented.table({"aten::linear": lambda: layer()}, inputs=ramp())

other_cpu = Asset("other_cpu")
declare(other_cpu, inputs=1 + 2e-7, bias=1 + 2e-7)

other_inputs = Asset("other_inputs")
declare(other_inputs, inputs=2.0)

other_weights = Asset("other_weights")
declare(other_weights, bias=2.0)

looser = Asset("looser")
declare(looser, check=Tolerance(atol=0.01))

exact = Asset("exact")
declare(exact, check=Tolerance())

exact_on_other_cpu = Asset("exact_on_other_cpu")
declare(exact_on_other_cpu, inputs=1 + 2e-7, check=Tolerance())

other_cases = Asset("other_cases")
other_cases.table({"aten::cos": lambda x: x.cos()}, inputs=ramp())
other_cases.table({"aten::exp": lambda x: x.exp()}, inputs=ramp())
other_cases.table({"aten::linear": lambda: layer()}, inputs=ramp())

other_code = Asset("other_code")
other_code.table({"aten::sin": lambda x: x.sin().clone()}, inputs=ramp())
other_code.table({"aten::linear": lambda: layer()}, inputs=ramp())
