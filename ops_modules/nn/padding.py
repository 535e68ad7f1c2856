"""Constant, reflected, replicated and circular padding."""

import torch
import torch.nn.functional as F
from torch import nn

from assetgen.cases import Asset, Tolerance
from assetgen.ops_modules.nn.samples import normal

asset = Asset("padding_ops")

EXACT = Tolerance()  # padding only copies
SEQUENCES = normal((2, 2, 5))
IMAGES = normal((1, 2, 4, 5))
VOLUMES = normal((1, 2, 3, 4, 3))

# `F.pad` and the layers are one operator, `aten::pad`. Older models name its kernels directly.
asset.table(
    {
        "aten::reflection_pad1d": lambda x: torch.ops.aten.reflection_pad1d(x, [3, 1]),
        "aten::replication_pad1d": lambda x: torch.ops.aten.replication_pad1d(x, [2, 4]),
    },
    inputs=SEQUENCES,
    check=EXACT,
)
asset.table(
    {
        "aten::constant_pad_nd": lambda x: torch.constant_pad_nd(x, [1, 2, 0, 1, 1, 0], -1.5),
        "aten::reflection_pad2d": lambda x: torch.ops.aten.reflection_pad2d(x, [2, 1, 0, 3]),
        "aten::replication_pad2d": lambda x: torch.ops.aten.replication_pad2d(x, [1, 3, 2, 0]),
    },
    inputs=IMAGES,
    check=EXACT,
)
asset.table(
    {
        "aten::reflection_pad3d": lambda x: torch.ops.aten.reflection_pad3d(x, [1, 2, 2, 0, 0, 1]),
        "aten::replication_pad3d": lambda x: torch.ops.aten.replication_pad3d(x, [2, 1, 0, 1, 1, 0]),
    },
    inputs=VOLUMES,
    check=EXACT,
)

for variant, (subject, inputs) in {
    "constant_1d": (lambda: nn.ConstantPad1d((1, 2), 3.5), SEQUENCES),
    "constant_3d": (lambda: nn.ConstantPad3d((1, 0, 0, 1, 2, 0), -2.0), VOLUMES),
    "zero_2d": (lambda: nn.ZeroPad2d((1, 2, 0, 1)), IMAGES),
    "reflect_1d": (lambda: nn.ReflectionPad1d((2, 4)), SEQUENCES),
    "reflect_2d": (lambda: nn.ReflectionPad2d((1, 2, 3, 0)), IMAGES),
    "reflect_3d": (lambda: nn.ReflectionPad3d(1), VOLUMES),
    "replicate_1d": (lambda: nn.ReplicationPad1d((0, 3)), SEQUENCES),
    "replicate_2d": (lambda: nn.ReplicationPad2d((2, 1, 1, 2)), IMAGES),
    "replicate_3d": (lambda: nn.ReplicationPad3d(1), VOLUMES),
}.items():
    asset.table({"aten::pad": subject}, suffix=variant, inputs=inputs, check=EXACT)

for variant, function in {
    "circular": lambda x: F.pad(x, [2, 1, 1, 3], mode="circular"),
    "cropping": lambda x: F.pad(x, [-1, 2, 1, -2], value=7.0),
    "integers": lambda x: F.pad((x * 10).long(), [1, 1], value=-9.0),
}.items():
    asset.table({"aten::pad": function}, suffix=variant, inputs=IMAGES, check=EXACT)
