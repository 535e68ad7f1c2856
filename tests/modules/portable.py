"""A team's cases, one for each outcome of porting."""

import os
import time

import torch

from assetgen.cases import Asset

portable = Asset("portable")


def values():
    return [torch.randn(2, 3)]


def when_exported(effect):
    """Eager torch and TorchScript run the case as it is."""

    def reference(x):
        return effect(x) if torch.compiler.is_exporting() else x.cos()

    return reference


portable.table({"aten::tanh": lambda x: x.tanh(), "aten::relu_": lambda x: x.relu_()}, inputs=values)
portable.table({"aten::add.int": lambda a, b: a + b}, inputs=lambda: [2, 3])
portable.table({"aten::native_channel_shuffle": lambda x: torch.native_channel_shuffle(x, 2)},
               inputs=lambda: [torch.randn(1, 4, 2, 2)])  # fmt: skip
for name, effect in {
    "wrong": lambda x: x.sin(),
    "crashes": lambda x: os.abort(),
    "hangs": lambda x: time.sleep(600),
}.items():
    portable.table(
        {"aten::cos": lambda x: x.cos()}, suffix=name, inputs=values, reference=when_exported(effect)
    )
portable.table({"aten::exp": lambda x: x.exp()}, inputs=values)
