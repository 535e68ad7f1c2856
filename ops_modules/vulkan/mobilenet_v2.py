"""torchvision's MobileNetV2 on Vulkan."""

from torch import nn

from assetgen.cases import Asset, Tolerance
from assetgen.ops_modules.vision.weights import classifier, image

asset = Asset("mobilenet_v2_vulkan", platforms=["android"], needs=["vulkan"])


@asset.case(
    "vulkan_prepack::run_conv2d_context",
    "vulkan_prepack::run_linear_context",
    inputs=lambda: [image()],
    check=Tolerance(rtol=1e-2, atol=1e-2),
    form="vulkan",
    method="forward",
)
def logits(*, weights: str | None) -> nn.Module:
    return classifier("mobilenet_v2", weights)
