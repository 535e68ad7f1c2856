"""Assets that were sound when they were built, and then damaged in a known way."""

from dataclasses import replace

import numpy as np

from assetgen.asset.file import AssetFile, seal
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from support.models import with_first_expected_value, with_last_input, with_operator

# Each spoils one case of the `faults` sample.
FAULTS = {
    "first": lambda data: with_operator(data, "first", "aten::sin", "aten::not_yet"),
    "wrong": lambda data: with_first_expected_value(data, "wrong", np.float32(100)),
    "raises": lambda data: with_last_input(data, "raises", 99),
    "crashes": lambda data: with_last_input(data, "crashes", 1 << 44),
    "hangs": lambda data: with_last_input(data, "hangs", 0),
}


def with_faults(data, *cases):
    """The `faults` sample, with the named cases failing."""
    for case in cases:
        data = FAULTS[case](data)
    return data


def redescribe(file, case=None, **changes):
    """Change what an asset says of itself, or of one of its cases."""
    model = Model(file.read_bytes())
    about = AssetFile.of(model).description
    if case:
        changes = {"cases": tuple(replace(c, **changes) if c.name == case else c for c in about.cases)}
    file.write_bytes(seal(Writer(model), replace(about, **changes)))
    return file
