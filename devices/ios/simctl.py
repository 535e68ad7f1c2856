"""A thin wrapper around `xcrun simctl`."""

import json
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from assetgen.errors import UnavailableError
from assetgen.system.processes import run_tool

_TIMEOUT = 60.0
_BOOT_TIMEOUT = 600.0
_GET_XCODE = "install Xcode, then run `sudo xcode-select --switch /Applications/Xcode.app`"


@dataclass(frozen=True)
class Simulator:
    udid: str
    name: str
    system: str  # such as "iOS 17.4"
    is_booted: bool
    architectures: tuple[str, ...]  # none if this Xcode does not say
    problem: str | None  # why it is not available


def xcrun(*arguments: str | Path, timeout: float = _TIMEOUT) -> str:
    if not shutil.which("xcrun"):
        if sys.platform != "darwin":
            raise UnavailableError("iOS simulators need macOS. Here, `--device native` runs the same runner.")
        raise UnavailableError(f"There is no xcrun; {_GET_XCODE}.")
    try:
        return run_tool(["xcrun", *arguments], timeout=timeout)
    except UnavailableError as error:
        # The command-line tools alone have an xcrun, but no simctl and no simulator SDK.
        signs = ("unable to find utility", "invalid active developer path", "cannot be located")
        if any(sign in str(error) for sign in signs):
            raise UnavailableError(f"xcrun finds no Xcode; {_GET_XCODE}.") from error
        raise


def _simctl(*arguments: str, timeout: float = _TIMEOUT) -> str:
    try:
        return xcrun("simctl", *arguments, timeout=timeout)
    except UnavailableError as error:
        if complaint := find_complaint(str(error)):
            raise UnavailableError(f"`simctl {shlex.join(arguments)}` failed: {complaint}") from error
        raise


def find_complaint(output: str) -> str | None:
    """On one line, what simctl said of a failure of its own, as opposed to a spawned program's."""
    _, heading, rest = output.partition("An error was encountered processing the command")
    return " ".join((rest.partition("\n")[2] or rest or heading).split()) or None


def list_simulators() -> list[Simulator]:
    listing = _simctl("list", "-j")
    try:
        return parse_simulators(listing)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UnavailableError(
            "`xcrun simctl list -j` printed something other than its usual JSON."
        ) from error


def parse_simulators(listing: str) -> list[Simulator]:
    """The iOS simulators in the output of `simctl list -j`."""
    document = json.loads(listing)
    runtimes = {runtime["identifier"]: runtime for runtime in document["runtimes"]}
    simulators = []
    for runtime_id, devices in document["devices"].items():
        runtime = runtimes.get(runtime_id, {})  # absent once the runtime has been deleted
        system = runtime.get("name") or runtime_id.removeprefix("com.apple.CoreSimulator.SimRuntime.")
        simulators += [
            Simulator(
                udid=device["udid"],
                name=device["name"],
                system=system,
                is_booted=device["state"] in ("Booted", "Booting"),
                architectures=tuple(runtime.get("supportedArchitectures", ())),
                problem=None if device["isAvailable"] else device.get("availabilityError", "not available"),
            )
            for device in devices
            if system.startswith("iOS")
        ]
    return simulators


def boot(udid: str) -> bool:
    """Start booting. False if someone else got there first."""
    return _change_state("boot", udid, unless="Boot")


def wait_until_ready(udid: str) -> None:
    _simctl("bootstatus", udid, "-b", timeout=_BOOT_TIMEOUT)


def shut_down(udid: str) -> None:
    _change_state("shutdown", udid, unless="Shutdown")


def _change_state(verb: str, udid: str, *, unless: str) -> bool:
    try:
        _simctl(verb, udid, timeout=_BOOT_TIMEOUT)
    except UnavailableError as error:
        if f"current state: {unless}" not in str(error):
            raise
        return False
    return True
