"""From device ids to devices, and what this machine has to offer."""

import contextlib
import importlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from types import ModuleType

from assetgen.devices.inventory import Listing, Requirement
from assetgen.devices.protocol import Device
from assetgen.errors import InputError, UnavailableError, did_you_mean

ALL = "all"

# Each kind's module and opener. A module is imported only when needed: adbutils alone takes 0.2 s.
_KINDS = {
    "host": ("host", "open_host"),
    "native": ("native", "open_native"),
    "mobile": ("mobile.provider", "open_mobile"),
    "arm64": ("arm64", "open_arm64"),
    "adb": ("android.provider", "open_adb"),
    "avd": ("android.provider", "open_avd"),
    "android-sim": ("android.provider", "open_sim"),
    "ios": ("ios.provider", "open_simulator"),
}


@contextlib.contextmanager
def open_devices(
    device_ids: Sequence[str], warn: Callable[[str], None] = lambda message: None
) -> Iterator[list[Device]]:
    """Make the devices ready. What had to be booted is shut down on leaving the context.

    `warn` hears of each attached device that `all` has to leave out.
    """
    ids = dict.fromkeys(each for device_id in device_ids for each in _expand(device_id, warn))
    openers = [(_opener(device_id), device_id.partition(":")[2]) for device_id in ids]
    with contextlib.ExitStack() as stack:
        devices = [stack.enter_context(opener(detail)) for opener, detail in openers]
        yield list({device.id: device for device in devices}.values())  # two ids can mean one device


def list_devices() -> list[Listing]:
    return [listing for provider in _providers() for listing in provider.list_devices()]


def requirements() -> list[Requirement]:
    return [requirement for provider in _providers() for requirement in provider.requirements()]


def _expand(device_id: str, warn: Callable[[str], None]) -> list[str]:
    if device_id != ALL:
        return [device_id]
    running = [listing for listing in list_devices() if listing.is_running]
    for listing in running:
        if not listing.is_ready:
            warn(f"Leaving out {listing.id} ({listing.state}). {listing.remedy or ''}".rstrip())
    if ready := [listing.id for listing in running if listing.is_ready]:
        return ready
    raise UnavailableError("No device is ready; `assetgen doctor` says what is missing.")


def _opener(device_id: str) -> Callable[[str], AbstractContextManager[Device]]:
    kind = device_id.partition(":")[0]
    if kind not in _KINDS:
        advice = did_you_mean(kind, _KINDS) or " `assetgen devices` lists the ids."
        raise InputError(f"There is no device {device_id!r}.{advice}")
    module, name = _KINDS[kind]
    opener: Callable[[str], AbstractContextManager[Device]] = getattr(_provider(module), name)
    return opener


def _providers() -> list[ModuleType]:
    return [_provider(module) for module in dict.fromkeys(module for module, _ in _KINDS.values())]


def _provider(module: str) -> ModuleType:
    return importlib.import_module(f"assetgen.devices.{module}")
