"""The API for declaring assets and their cases. A declaration does not build or run anything."""

from assetgen.asset.description import ExpectedFailure
from assetgen.cases.checks import Cosine, Distribution, ShapeOnly, SignalToNoise, Tolerance, TopK
from assetgen.cases.declaration import PRETRAINED, Asset, Case

__all__ = [
    "PRETRAINED",
    "Asset",
    "Case",
    "Cosine",
    "Distribution",
    "ExpectedFailure",
    "ShapeOnly",
    "SignalToNoise",
    "Tolerance",
    "TopK",
]
