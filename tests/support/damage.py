"""Changing what a built asset says of itself."""

from dataclasses import replace

from assetgen.asset.file import AssetFile, seal
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer


def redescribe(file, case=None, **changes):
    """Change what an asset says of itself, or of one of its cases."""
    model = Model(file.read_bytes())
    about = AssetFile.of(model).description
    if case:
        changes = {"cases": tuple(replace(c, **changes) if c.name == case else c for c in about.cases)}
    file.write_bytes(seal(Writer(model), replace(about, **changes)))
    return file
