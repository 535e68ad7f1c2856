"""A large model stays on the disk, and reads as a small one does."""

import hashlib
import tempfile
import tracemalloc
import zipfile
from pathlib import Path

import pytest
import torch

import assetgen
from assetgen.errors import FormatError, InputError
from assetgen.ptl.model import Model, open_model

WEIGHT_BYTES = 16 << 20


def save_large(name, *, as_flatbuffer=False):
    script = torch.jit.script(torch.nn.Linear(4, WEIGHT_BYTES // 16, bias=False).eval())
    script._save_for_lite_interpreter(name, _use_flatbuffer=as_flatbuffer)
    return Path(name)


def in_an_apk(file):
    with zipfile.ZipFile("shop.apk", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        package.write(file, "assets/model.bin")
    return Path("shop.apk")


def with_peak_memory(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("as_flatbuffer", [False, True])
def test_inspect_and_check_do_not_hold_the_weights(samples, as_flatbuffer):
    file = save_large("large.ptl", as_flatbuffer=as_flatbuffer)
    assert assetgen.check(samples / "kinds.ptl").ok  # the profiles and modules are loaded once
    assert assetgen.inspect(samples / "kinds.ptl").ok

    reports, peak = with_peak_memory(lambda: (assetgen.check(file), assetgen.inspect(file)))

    assert all(reports)
    assert peak < WEIGHT_BYTES / 2


@pytest.mark.parametrize("as_flatbuffer", [False, True])
def test_check_does_not_hold_the_weights_of_a_model_in_a_package(as_flatbuffer):
    file = save_large("large.ptl", as_flatbuffer=as_flatbuffer)
    alone, package = assetgen.check(file), in_an_apk(file)

    report, peak = with_peak_memory(lambda: assetgen.check(package))

    assert (report.ok, [each.verdicts for each in report.files]) == (True, [alone.files[0].verdicts])
    assert peak < WEIGHT_BYTES / 2


def test_a_full_disk_is_not_blamed_on_the_package(monkeypatch):
    package = in_an_apk(save_large("large.ptl"))
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: Path("/dev/full").open("wb"))  # noqa: SIM115

    with pytest.raises(InputError, match=r"Cannot unpack shop\.apk!/assets/model\.bin .*No space left"):
        assetgen.check(package)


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
