"""A large model stays on the disk, and reads as a small one does."""

import hashlib
import tracemalloc
from pathlib import Path

import pytest
import torch

import assetgen
from assetgen.errors import FormatError
from assetgen.ptl.model import Model, open_model

WEIGHT_BYTES = 16 << 20


def save_large(name, *, as_flatbuffer=False):
    script = torch.jit.script(torch.nn.Linear(4, WEIGHT_BYTES // 16, bias=False).eval())
    script._save_for_lite_interpreter(name, _use_flatbuffer=as_flatbuffer)
    return Path(name)


@pytest.mark.parametrize("as_flatbuffer", [False, True])
def test_inspect_and_check_do_not_hold_the_weights(samples, as_flatbuffer):
    file = save_large("large.ptl", as_flatbuffer=as_flatbuffer)
    assert assetgen.check(samples / "kinds.ptl").ok  # the profiles and modules are loaded once
    assert assetgen.inspect(samples / "kinds.ptl").ok
    tracemalloc.start()
    try:
        reports = assetgen.check(file), assetgen.inspect(file)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert all(reports)
    assert peak < WEIGHT_BYTES / 2


def test_an_open_model_outlasts_its_replacement():
    file = save_large("large.ptl")
    data = file.read_bytes()
    with open_model(file) as model:
        save_large("other.ptl").replace(file)

        assert (model.sha256, model.data) == (hashlib.sha256(data).hexdigest(), data)
        assert dict(model.records) == dict(Model(data).records)


def test_a_model_that_is_cut_short_while_open_is_an_error():
    file = save_large("large.ptl")

    def read_after_cutting():
        with open_model(file) as model:
            file.write_bytes(b"")
            return model.root

    with pytest.raises(FormatError, match=r"large\.ptl: its record data\.pkl is damaged"):
        read_after_cutting()
