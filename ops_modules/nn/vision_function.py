"""Resizing, grid sampling and pixel shuffling."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import normal

asset = Asset("vision_function_ops")

SEQUENCES = normal((1, 2, 5))
IMAGES = normal((1, 2, 5, 7))
VOLUMES = normal((1, 2, 3, 3, 3))

asset.table({"aten::pixel_shuffle": lambda: nn.PixelShuffle(2)}, inputs=normal((1, 8, 3, 6)))
asset.table({"aten::pixel_unshuffle": lambda x: F.pixel_unshuffle(x, 3)}, inputs=normal((1, 8, 3, 6)))

# Only scales that are exact in binary put a sample on a border between pixels, where rounding decides.
asset.table(
    {
        "aten::upsample_nearest1d.vec": lambda x: F.interpolate(x, scale_factor=2.0),
        "aten::upsample_linear1d.vec": lambda x: F.interpolate(x, scale_factor=2.0, mode="linear"),
        "aten::_upsample_nearest_exact1d.vec": lambda x: F.interpolate(x, None, 2.0, mode="nearest-exact"),
        "aten::upsample_nearest1d": lambda x: torch.ops.aten.upsample_nearest1d(x, [20], 4.0),
        "aten::upsample_linear1d": lambda x: torch.ops.aten.upsample_linear1d(x, [8], True, 1.6),
    },
    inputs=SEQUENCES,
)
asset.table(
    {
        "aten::upsample_nearest2d.vec": lambda: nn.UpsamplingNearest2d(scale_factor=2),
        "aten::upsample_bilinear2d.vec": lambda: nn.UpsamplingBilinear2d(size=(8, 9)),
        "aten::upsample_bicubic2d.vec": lambda: nn.Upsample(size=(7, 10), mode="bicubic"),
    },
    inputs=IMAGES,
)
asset.table(
    {
        "aten::_upsample_nearest_exact2d.vec": lambda x: F.interpolate(x, [8, 4], mode="nearest-exact"),
        "aten::_upsample_bilinear2d_aa.vec": lambda x: F.interpolate(
            x, [3, 4], mode="bilinear", antialias=True
        ),
        "aten::_upsample_bicubic2d_aa.vec": lambda x: F.interpolate(
            x, [3, 4], mode="bicubic", antialias=True
        ),
        "aten::adaptive_avg_pool2d": lambda x: F.interpolate(x, [2, 3], mode="area"),
        "aten::upsample_nearest2d": lambda x: torch.ops.aten.upsample_nearest2d(x, [8, 9]),
        "aten::upsample_bilinear2d": lambda x: torch.ops.aten.upsample_bilinear2d(x, [3, 9], False),
        "aten::upsample_bicubic2d": lambda x: torch.ops.aten.upsample_bicubic2d(x, [8, 4], True),
    },
    inputs=IMAGES,
)
asset.table(
    {"aten::upsample_nearest3d.vec": lambda: nn.Upsample(scale_factor=(1.0, 2.0, 2.0))}, inputs=VOLUMES
)
asset.table(
    {
        "aten::upsample_trilinear3d.vec": lambda x: F.interpolate(x, [4, 2, 5], mode="trilinear"),
        "aten::_upsample_nearest_exact3d.vec": lambda x: F.interpolate(x, [4, 2, 4], mode="nearest-exact"),
        "aten::upsample_nearest3d": lambda x: torch.ops.aten.upsample_nearest3d(x, [4, 5, 2]),
        "aten::upsample_trilinear3d": lambda x: torch.ops.aten.upsample_trilinear3d(x, [4, 5, 2], True),
    },
    inputs=VOLUMES,
)
asset.table(
    {
        "aten::upsample_nearest2d.vec": lambda x: F.interpolate(x, scale_factor=2.0),
        "aten::upsample_bilinear2d.vec": lambda x: F.interpolate(x, scale_factor=1.5, mode="bilinear"),
    },
    suffix="channels_last",
    inputs=lambda: [torch.randn(1, 5, 4, 3).contiguous(memory_format=torch.channels_last)],
)


def image_and_grid() -> list[Tensor]:
    """Some of the grid lies outside the image, where the padding mode matters."""
    return [torch.randn(2, 2, 5, 6), torch.rand(2, 4, 3, 2) * 2.8 - 1.4]


for variant, function in {
    "bilinear": lambda x, grid: F.grid_sample(x, grid, align_corners=False),
    "nearest": lambda x, grid: F.grid_sample(x, grid, "nearest", "border", align_corners=True),
    "bicubic": lambda x, grid: F.grid_sample(x, grid, "bicubic", "reflection", align_corners=False),
}.items():
    asset.table({"aten::grid_sampler": function}, suffix=variant, inputs=image_and_grid)

asset.table(
    {"aten::grid_sampler_2d": lambda x, grid: torch.grid_sampler_2d(x, grid, 0, 2, True)},
    inputs=image_and_grid,
)
asset.table(
    {
        "aten::grid_sampler": lambda x, grid: F.grid_sample(x, grid, align_corners=True),
        "aten::grid_sampler_3d": lambda x, grid: torch.grid_sampler_3d(x, grid, 0, 1, False),
    },
    suffix="volume",
    inputs=lambda: [*VOLUMES(), torch.rand(1, 2, 3, 2, 3) * 2.8 - 1.4],
)
asset.table(
    {"aten::affine_grid_generator": lambda theta: F.affine_grid(theta, [2, 1, 3, 4], align_corners=False)},
    inputs=normal((2, 2, 3)),
)
asset.table(
    {"aten::affine_grid_generator": lambda theta: F.affine_grid(theta, [1, 1, 2, 3, 2], align_corners=True)},
    suffix="volume",
    inputs=normal((1, 3, 4)),
)
