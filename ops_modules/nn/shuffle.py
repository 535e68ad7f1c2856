"""Channel shuffling."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset, Tolerance
from assetgen.ops_modules.nn.samples import normal

asset = Asset("shuffle_ops")

EXACT = Tolerance()  # shuffling only copies
IMAGES = normal((2, 6, 2, 3))

asset.table({"aten::channel_shuffle": lambda: nn.ChannelShuffle(2)}, inputs=IMAGES, check=EXACT)
asset.table(
    {"aten::native_channel_shuffle": lambda x: F.native_channel_shuffle(x, 3)}, inputs=IMAGES, check=EXACT
)

for variant, function in {
    # Phones have a kernel of their own for this layout.
    "channels_last": lambda x: F.channel_shuffle(x.contiguous(memory_format=torch.channels_last), 3),
    "sequences": lambda x: F.channel_shuffle(x.flatten(2), 3),
    "integers": lambda x: F.channel_shuffle((x * 100).long(), 2),
}.items():
    asset.table({"aten::channel_shuffle": function}, suffix=variant, inputs=IMAGES, check=EXACT)


@asset.case("aten::view", "aten::transpose.int", "aten::contiguous", inputs=IMAGES, check=EXACT)
def shuffle_by_transposing(x: Tensor) -> Tensor:
    """How ShuffleNet itself does it."""
    batch, channels, height, width = x.size()
    groups = x.view(batch, 2, channels // 2, height, width)
    return groups.transpose(1, 2).contiguous().view(batch, channels, height, width)
