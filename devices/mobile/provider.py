"""Opens and lists the `mobile` device, and says what it needs of this machine."""

import contextlib
from contextlib import AbstractContextManager

from assetgen.devices.cpp_runner import EXECUTABLE
from assetgen.devices.debian import package_requirement
from assetgen.devices.inventory import DeviceListing, Requirement
from assetgen.devices.local import LocalDevice
from assetgen.devices.mobile.build import PACKAGES
from assetgen.devices.mobile.runner import SET_UP, find_runner, link_program, require_runner
from assetgen.devices.protocol import Device
from assetgen.devices.provider import Provider
from assetgen.errors import InputError
from assetgen.system.custom_operators import LITE, libraries_for

DRIVER = {"mesa-vulkan-drivers": "/usr/share/vulkan/icd.d/*.json"}

_UNOPTIMISED = "It is built without optimisation, so its times are no guide to speed."
_UNKNOWN_OPTIMISATION = "Its times are no guide to speed unless you built it with optimisation."


def open_mobile(detail: str) -> AbstractContextManager[Device]:
    if detail:
        raise InputError("`mobile` takes nothing after it; it uses the build that was set up last.")
    runner = require_runner()
    caveat = _UNKNOWN_OPTIMISATION if runner.is_custom else _UNOPTIMISED
    # A library that has been rebuilt since `setup` is linked again.
    program = link_program(runner, "runner.cpp", EXECUTABLE) if libraries_for(LITE) else runner.executable
    return contextlib.nullcontext(LocalDevice("mobile", (program,), caveat))


def list_devices() -> list[DeviceListing]:
    if runner := find_runner():
        return [DeviceListing("mobile", "ready", {"runtime": runner.runtime})]
    return [DeviceListing("mobile", "not set up", remedy=SET_UP, is_running=False, setup="mobile")]


def requirements() -> list[Requirement]:
    runner = find_runner()
    return [
        package_requirement("mobile", "packages (for setup)", PACKAGES),
        package_requirement("mobile", "Vulkan driver", DRIVER),
        Requirement("mobile", "runner", bool(runner), runner.runtime if runner else "not built", SET_UP),
    ]


PROVIDER = Provider(open_mobile, list_devices, requirements)
