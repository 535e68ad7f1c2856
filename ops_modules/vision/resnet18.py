"""torchvision's ResNet-18, with a bundled image."""

from torch import nn

from assetgen.cases import Asset, Tolerance
from assetgen.ops_modules.vision.weights import classifier, image

asset = Asset("resnet18", needs=["xnnpack"])


@asset.case(
    "prepacked::conv2d_clamp_run",
    "prepacked::linear_clamp_run",
    "aten::adaptive_avg_pool2d",
    "aten::max_pool2d",
    "aten::_add_relu_.Tensor",
    inputs=lambda: [image()],
    check=Tolerance(rtol=1e-3, atol=1e-3),
    form="xnnpack",
    method="forward",
)
def logits(*, weights: str | None) -> nn.Module:
    return classifier("resnet18", weights)
