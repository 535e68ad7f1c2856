"""What a package gives assetgen to add a kind of device. docs/extending.md shows one."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from assetgen.devices.inventory import DeviceListing, Requirement
from assetgen.devices.protocol import Device

ENTRY_POINT_GROUP = "assetgen.devices"


@dataclass(frozen=True)
class Provider:
    """The object that an `assetgen.devices` entry point names. The entry point's name is the kind."""

    open: Callable[[str], AbstractContextManager[Device]]
    """Gets what follows `KIND:` in a device's id. Raises `UnavailableError` if the device is missing."""
    list_devices: Callable[[], Sequence[DeviceListing]] = tuple
    """For `assetgen devices` and `--device all`."""
    requirements: Callable[[], Sequence[Requirement]] = tuple
    """For `assetgen doctor`."""
