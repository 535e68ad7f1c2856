"""Convolutions, their transposes, and the patch operators behind them."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import normal

asset = Asset("convolution_ops")

SEQUENCES = normal((2, 4, 11))
IMAGES = normal((2, 4, 7, 6))
VOLUMES = normal((1, 4, 4, 5, 4))

asset.table(
    {
        "aten::conv1d": lambda: nn.Conv1d(4, 6, 3, stride=2, padding=1, groups=2),
        "aten::conv1d.padding": lambda: nn.Conv1d(4, 3, 3, padding="same", dilation=2),
        "aten::conv_transpose1d": lambda: nn.ConvTranspose1d(4, 3, 3, stride=2, output_padding=1),
    },
    inputs=SEQUENCES,
)
asset.table(
    {
        "aten::conv2d": lambda: nn.Conv2d(4, 5, (3, 2), stride=(2, 1), padding=(1, 0)),
        "aten::conv2d.padding": lambda: nn.Conv2d(4, 3, (2, 3), padding="same"),
        "aten::conv_transpose2d.input": lambda: nn.ConvTranspose2d(4, 2, 3, 2, 1, output_padding=1, groups=2),
        "aten::im2col": lambda: nn.Unfold((2, 3), dilation=(2, 1), padding=1, stride=2),
    },
    inputs=IMAGES,
)
asset.table(
    {
        "aten::conv3d": lambda: nn.Conv3d(4, 2, (2, 3, 2), stride=(1, 2, 1), padding=(0, 1, 1)),
        "aten::conv3d.padding": lambda: nn.Conv3d(4, 2, 3, padding="valid", groups=2),
        "aten::conv_transpose3d.input": lambda: nn.ConvTranspose3d(4, 1, 2, stride=(2, 1, 1)),
    },
    inputs=VOLUMES,
)
asset.table(
    {"aten::col2im": lambda: nn.Fold((4, 5), kernel_size=2, padding=(1, 0), stride=(2, 1))},
    inputs=normal((2, 8, 12)),
)

# Phones pick a different kernel for each of these shapes.
for variant, layer in {
    "depthwise": lambda: nn.Conv2d(4, 4, 3, padding=1, groups=4),
    "depth_multiplier": lambda: nn.Conv2d(4, 8, 5, stride=2, padding=2, groups=4),
    "pointwise": lambda: nn.Conv2d(4, 7, 1, bias=False),
    "dilated": lambda: nn.Conv2d(4, 3, 3, padding=2, dilation=2),
    "circular": lambda: nn.Conv2d(4, 2, 3, padding=1, padding_mode="circular"),
}.items():
    asset.table({"aten::conv2d": layer}, suffix=variant, inputs=IMAGES)

asset.table(
    {
        "aten::conv1d": lambda x, w, b: F.conv1d(x, w, b, padding=2, dilation=2),
        "aten::conv_transpose1d": lambda x, w, b: F.conv_transpose1d(x, w, b, stride=3, padding=1),
    },
    suffix="functional",
    inputs=normal((2, 3, 9), (3, 3, 3), (3,), std=0.7),
)
asset.table(
    {
        "aten::conv2d": lambda x, w, b: F.conv2d(x.contiguous(memory_format=torch.channels_last), w, b, 2, 1),
        "aten::conv_transpose2d.input": lambda x, w, b: F.conv_transpose2d(x, w, b, dilation=2),
        "aten::convolution": lambda x, w, b: torch.convolution(
            x, w, b, [2, 1], [1, 1], [1, 1], True, [1, 0], 1
        ),
    },
    suffix="functional",
    inputs=normal((1, 3, 6, 5), (3, 3, 3, 3), (3,), std=0.7),
)
asset.table(
    {"aten::conv_tbc": lambda x, w, b: F.conv_tbc(x, w, b, 1)}, inputs=normal((7, 2, 3), (3, 3, 4), (4,))
)

# The tracer records every convolution as this one operator.
asset.table(
    {"aten::_convolution": lambda: nn.Conv2d(4, 6, 3, stride=2, padding=1, groups=2)},
    suffix="traced",
    inputs=IMAGES,
    form="trace",
)
asset.table(
    {"aten::_convolution": lambda: nn.ConvTranspose1d(4, 2, 4, stride=2, padding=1)},
    suffix="traced_transposed",
    inputs=SEQUENCES,
    form="trace",
)


@asset.case("aten::_convolution.deprecated", inputs=normal((1, 2, 6, 5), (3, 2, 3, 3), (3,)))
def convolution_traced_before_tf32(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Models traced by torch 1.6 or older lack the last argument, `allow_tf32`."""
    return torch._convolution(x, weight, bias, [2, 1], [1, 1], [1, 1], False, [0, 0], 1, False, False, True)
