import venv

import pytest

from assetgen.devices.host import HostDevice
from support.commands import assetgen
from support.device_contract import DeviceContract


class TestHost(DeviceContract):
    @pytest.fixture
    def device(self):
        return HostDevice()


class TestAnotherPython(DeviceContract):
    @pytest.fixture
    def device(self, old_python):
        return HostDevice(old_python)


def test_a_python_that_is_not_there_is_a_missing_device(samples):
    finished = assetgen("run", samples / "faults.ptl", "--device", "host:/no/such/python")

    finished.assert_refused("/no/such/python", "No such file", status=3)


def test_a_python_without_torch_is_a_missing_device(samples, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)

    finished = assetgen("run", samples / "faults.ptl", "--device", f"host:{tmp_path}/bare/bin/python")

    finished.assert_refused("No module named 'torch'", status=3)
