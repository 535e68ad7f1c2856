"""Opens and lists the `android-sim` devices, and says what they need of this machine."""

import contextlib
import shutil
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager

from assetgen.devices.android.java_device import JavaDevice, java_options, loading
from assetgen.devices.android.runtime import MAIN_CLASS
from assetgen.devices.android.sim.machine import ABIS, ARM64, EMULATION_PACKAGES, Machine, own_abi
from assetgen.devices.android.sim.simulator import AndroidSimulator, find_simulator
from assetgen.devices.debian import package_requirement
from assetgen.devices.inventory import DeviceListing, Requirement
from assetgen.devices.local import launch_locally
from assetgen.devices.protocol import Device, Load, Runner
from assetgen.devices.provider import Provider
from assetgen.errors import UnavailableError

KIND = "android-sim"

_NOT_A_PHONE = "It runs on this machine's processor, so its times are no guide to a phone's speed."
_EMULATED = "It is emulated, so its times are no guide to speed."


class SimulatedDevice(JavaDevice):
    def __init__(self, simulator: AndroidSimulator) -> None:
        machine = simulator.machine
        caveat = _EMULATED if machine.is_emulated else _NOT_A_PHONE
        super().__init__(device_id(machine), simulator.runtime, machine.abi, caveat)
        self._simulator = simulator

    def _start(self, job: Sequence[Load], properties: Mapping[str, str]) -> AbstractContextManager[Runner]:
        options = java_options(loading(properties, list(map(str, self._operator_libraries))))
        return launch_locally([*self._simulator.java_command(), *options, MAIN_CLASS], job)


def device_id(machine: Machine) -> str:
    return f"{KIND}:{machine.abi}" if machine.is_emulated else KIND


def open_sim(detail: str) -> AbstractContextManager[Device]:
    """`detail` is an ABI. By default it is that of this machine's processor."""
    machine = Machine.for_abi(detail)
    simulator = find_simulator(machine)
    if simulator is None:
        raise UnavailableError(
            f"{device_id(machine)} is not set up for the present Android runtime; {_how_to_set_up(machine)}."
        )
    return contextlib.nullcontext(SimulatedDevice(simulator))


def list_devices() -> list[DeviceListing]:
    return [_listing(machine) for machine in _machines()]


def requirements() -> list[Requirement]:
    found = []
    for machine in _machines():
        area, simulator = device_id(machine), find_simulator(machine)
        if machine.is_emulated:
            found.append(package_requirement(area, "packages", EMULATION_PACKAGES))
        else:
            compiler = shutil.which(machine.compiler[0])
            remedy = "install gcc, or name a C compiler in CC"
            found.append(Requirement(area, "C compiler", bool(compiler), compiler or "not found", remedy))
        detail = simulator.runtime.name if simulator else "not set up"
        found.append(Requirement(area, "runtime", bool(simulator), detail, _how_to_set_up(machine)))
    return found


def _machines() -> list[Machine]:
    own = own_abi()
    return [Machine(abi) for abi in ABIS if own and abi in (own, ARM64)]


def _listing(machine: Machine) -> DeviceListing:
    if simulator := find_simulator(machine):
        return DeviceListing(
            device_id(machine), "ready", {"runtime": simulator.runtime.name, "abi": machine.abi}
        )
    return DeviceListing(
        device_id(machine),
        "not set up",
        remedy=_how_to_set_up(machine),
        is_running=False,
        setup=_setup_arguments(machine),
    )


def _how_to_set_up(machine: Machine) -> str:
    return f"run `assetgen setup {_setup_arguments(machine)}`"


def _setup_arguments(machine: Machine) -> str:
    return f"{KIND} --abi {machine.abi}" if machine.is_emulated else KIND


PROVIDER = Provider(open_sim, list_devices, requirements)
