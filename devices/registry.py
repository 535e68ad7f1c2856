"""From a device id to its device."""

from assetgen.devices.host import HostDevice
from assetgen.devices.protocol import Device
from assetgen.errors import InputError


def open_device(device_id: str) -> Device:
    kind, _, detail = device_id.partition(":")
    if kind == "host":
        return HostDevice(detail or None)
    raise InputError(f"There is no device {device_id}. Use host, or host:PYTHON for another Python's torch.")
