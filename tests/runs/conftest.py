import contextlib
import importlib

import pytest

from assetgen.devices.registry import open_devices
from assetgen.jobs.warm_torch import warm_torch
from assetgen.testing.damage import with_operator
from support.nightly import Handset


@pytest.fixture(scope="module")
def warm_host():
    with warm_torch(), open_devices(["host"]) as [host]:
        yield host


@pytest.fixture
def handsets(warm_host, monkeypatch):
    """`run` finds these as adb:a and adb:b."""
    known = {name: Handset(name, warm_host) for name in ("adb:a", "adb:b")}

    def open_handsets(device_ids, *_, **__):
        return contextlib.nullcontext([known[device_id] for device_id in device_ids])

    monkeypatch.setattr(importlib.import_module("assetgen.jobs.runs.run"), "open_devices", open_handsets)
    return list(known.values())


@pytest.fixture
def wrong(samples, tmp_path):
    """A copy of the `faults` sample, for a handset on which the case `wrong` gives other values."""
    file = tmp_path / "wrong.ptl"
    file.write_bytes(with_operator((samples / "faults.ptl").read_bytes(), "wrong", "aten::cos", "aten::tan"))
    return file
