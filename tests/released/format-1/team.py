"""The source of the assets beside it, which release 0.1.0 built."""

import torch

from assetgen.cases import Asset, ExpectedFailure

asset = Asset("team_ops", platforms=["android"])

asset.table({"aten::sin": lambda x: x.sin()}, inputs=lambda: [torch.tensor([0.5, -2.0])])
asset.table(
    {"aten::cos": lambda x: x.cos()},
    inputs=lambda: [torch.tensor([0.5, -2.0])],
    expected_failure=ExpectedFailure("wrong on old phones", on="android-1.9.*"),
)
