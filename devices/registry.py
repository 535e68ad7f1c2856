"""From device ids to devices, and what this machine has to offer."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import NoReturn, TypeVar

from assetgen.devices.inventory import DeviceListing, Requirement
from assetgen.devices.protocol import Device, Load
from assetgen.devices.provider import ENTRY_POINT_GROUP, Provider
from assetgen.errors import AssetgenError, InputError, UnavailableError, did_you_mean

ALL = "all"

_Row = TypeVar("_Row")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class UnavailableDevice:
    """Takes the place of a device that could not be opened, and says why when it is used."""

    id: str
    error: UnavailableError

    def launch(self, job: Sequence[Load]) -> NoReturn:
        raise UnavailableError(str(self.error)) from self.error


@contextlib.contextmanager
def open_devices(
    device_ids: Sequence[str], warn: Callable[[str], None] = lambda message: None, *, keep_going: bool = False
) -> Iterator[list[Device]]:
    """Make the devices ready. What had to be booted is shut down on leaving the context.

    `warn` hears of each attached device that `all` has to leave out. With `keep_going`, a device that cannot
    be opened becomes an `UnavailableDevice`, unless it is the only one.
    """
    ids = expand_ids(device_ids, warn)
    # All are looked up before any is opened, so that a typo boots nothing.
    entries = [(device_id, _entry_point(device_id)) for device_id in ids]
    with contextlib.ExitStack() as stack:
        devices: list[Device] = []
        for device_id, entry in entries:
            try:
                devices.append(stack.enter_context(_open(entry, device_id)))
            except UnavailableError as error:
                if not keep_going or len(ids) == 1:
                    raise
                devices.append(UnavailableDevice(device_id, error))
        yield list({device.id: device for device in devices}.values())  # two ids can mean one device


def check_id(device_id: str) -> None:
    """Refuses an id that no run could use, without starting anything."""
    if device_id != ALL:
        entry = _entry_point(device_id)
        if entry.name == "host":
            _open(entry, device_id)


def names_a_device(word: str) -> bool:
    """Whether it has the form of a device's id. The device need not exist."""
    return word == ALL or word.partition(":")[0] in [entry.name for entry in _entry_points()]


def expand_ids(device_ids: Sequence[str], warn: Callable[[str], None] = lambda message: None) -> list[str]:
    """Each id once, with the ready devices in place of `all`."""
    return list(dict.fromkeys(expanded for device_id in device_ids for expanded in _expand(device_id, warn)))


def list_devices() -> list[DeviceListing]:
    return _ask_each(
        lambda provider: provider.list_devices(),
        lambda kind, problem: DeviceListing(kind, "broken", remedy=problem, is_running=False),
    )


def requirements() -> list[Requirement]:
    return _ask_each(
        lambda provider: provider.requirements(),
        lambda kind, problem: Requirement(kind, "provider", False, "broken", problem),
    )


def _ask_each(ask: Callable[[Provider], Sequence[_Row]], broken: Callable[[str, str], _Row]) -> list[_Row]:
    """One package's fault must not hide the other devices."""
    rows: list[_Row] = []
    for entry in _entry_points():
        try:
            rows += ask(_load(entry))
        except InputError:
            raise
        except Exception as error:
            _log.debug("The provider of %s failed", entry.name, exc_info=True)
            rows.append(broken(entry.name, str(error)))
    return rows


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


def _entry_points() -> list[EntryPoint]:
    """None is imported until it is needed: adbutils alone takes 0.2 s."""
    return sorted(
        set(entry_points(group=ENTRY_POINT_GROUP)), key=lambda entry: (entry.name != "host", entry.name)
    )


def _entry_point(device_id: str) -> EntryPoint:
    kind, known = device_id.partition(":")[0], _entry_points()
    match [entry for entry in known if entry.name == kind]:
        case [entry]:
            return entry
        case [first, second, *_]:
            raise InputError(f"Both {first.value} and {second.value} provide {kind}; uninstall one.")
    if os.sep in kind:
        raise InputError(f"There is no device {device_id!r}. For a Python, write host:{device_id}.")
    advice = did_you_mean(kind, [entry.name for entry in known]) or " `assetgen devices` lists the ids."
    raise InputError(f"There is no device {device_id!r}.{advice}")


def _open(entry: EntryPoint, device_id: str) -> AbstractContextManager[Device]:
    return _load(entry).open(device_id.partition(":")[2])


def _load(entry: EntryPoint) -> Provider:
    try:
        provider = entry.load()
    except AssetgenError:
        raise
    except Exception as error:
        raise UnavailableError(
            f"Cannot load {entry.value}, which provides {entry.name}: {error!r}."
        ) from error
    if not isinstance(provider, Provider):
        raise UnavailableError(f"{entry.value} is not an assetgen.devices.provider.Provider.")
    return provider
