import os
import sys
import venv

import pytest

from assetgen.devices.host import HostDevice
from assetgen.devices.registry import open_devices
from assetgen.testing import DeviceContract
from support import require
from support.commands import assetgen


class TestHost(DeviceContract):
    hang_timeout = 2.0

    @pytest.fixture
    def device(self):
        return HostDevice()


class TestAnotherPython(DeviceContract):
    hang_timeout = 2.0

    @pytest.fixture
    def device(self, old_python):
        return HostDevice(old_python)


def test_the_ios_set_passes_on_torch_2_1(built_catalogue, old_python):
    finished = assetgen("run", built_catalogue / "assets" / "ios", "--device", f"host:{old_python}", "--json")

    assert finished.status == 0
    assert finished.json["outcomes"].keys() <= {"passed", "expected failure"}
    assert {result["runtime"] for result in finished.json["results"]} == {"torch-2.1.0"}


@pytest.mark.slow
def test_torch_2_14_lacks_xnnpack_and_passes_the_rest(built_catalogue):
    python = os.environ.get("ASSETGEN_TEST_PYTHON_2_14")
    require(python, "ASSETGEN_TEST_PYTHON_2_14 does not name a Python with torch 2.14.1")

    finished = assetgen("run", built_catalogue / "assets" / "ios", "--device", f"host:{python}", "--json")

    results = finished.json["results"]
    assert {(r["outcome"], r["message"]) for r in results if r["backend"] == "xnnpack"} == {
        ("unsupported", "torch-2.14.1 is built without xnnpack")
    }
    assert {r["outcome"] for r in results if r["backend"] == "cpu"} - {"expected failure"} == {"passed"}
    assert finished.status == 0


def test_a_relative_python_gets_an_id_that_works_from_any_folder(tmp_path):
    (tmp_path / "python").symlink_to(sys.executable)

    with open_devices(["host:./python"]) as [device]:
        assert device.id == f"host:{tmp_path}/python"


@pytest.mark.parametrize("python", ["/no/such/python", "~nobody-here/python", "/", "2.1"])
def test_a_python_that_is_not_there_is_a_missing_device(samples, python):
    finished = assetgen("run", samples / "faults.ptl", "--device", f"host:{python}")

    finished.assert_refused(python, "host:VENV/bin/python", status=3)


def test_a_python_without_torch_is_a_missing_device(samples, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)

    finished = assetgen("run", samples / "faults.ptl", "--device", f"host:{tmp_path}/bare/bin/python")

    finished.assert_refused("No module named 'torch'", status=3)
