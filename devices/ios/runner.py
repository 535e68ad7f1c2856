"""Builds the C++ runner for the simulator, against a LibTorch-Lite pod or a source build."""

import json
from dataclasses import dataclass
from pathlib import Path

from assetgen.devices.cpp_runner import BUILD_TIMEOUT, EXECUTABLE, compiler_arguments, fingerprint
from assetgen.devices.ios.simctl import xcrun
from assetgen.devices.libtorch import MOBILE_DEFINITIONS, WHOLE_ARCHIVES, find_libtorch
from assetgen.devices.local import build_program, find_program
from assetgen.errors import InputError
from assetgen.system.cache import cache_folder
from assetgen.system.files import write_atomically

_FRAMEWORKS = ("Accelerate", "CoreML", "Foundation", "Metal", "MetalPerformanceShaders", "UIKit")
_OLDEST_IOS = {"x86_64": "12.0", "arm64": "14.0"}


@dataclass(frozen=True)
class SimulatorRunner:
    executable: Path
    architecture: str
    torch_version: str


def build_runner(libtorch: Path) -> SimulatorRunner:
    """Build the runner, and make it the one that `ios:` devices use."""
    found = find_libtorch(libtorch)
    if found is None:
        raise InputError(
            f"{libtorch} has no install/lib/libtorch_cpu.a with install/include beside it; "
            "give the unpacked LibTorch-Lite pod, or a PyTorch checkout built for the simulator."
        )
    version = found.release or "unknown"
    # The pod's arm64 slice is for phones, so x86_64 is the simulator's wherever there is one.
    slices = xcrun("lipo", "-archs", found.main_archive).split()
    architecture = "x86_64" if "x86_64" in slices else "arm64"

    def compile_into(folder: Path) -> None:
        target = f"{architecture}-apple-ios{_OLDEST_IOS[architecture]}-simulator"
        arguments = [
            "-target",
            target,
            *MOBILE_DEFINITIONS,
            *compiler_arguments(found.include, version, folder / EXECUTABLE, runtime=f"ios-{version}"),
        ]
        for archive in found.archives:
            arguments += ["-force_load", archive] if archive.name in WHOLE_ARCHIVES else [archive]
        for framework in _FRAMEWORKS:
            arguments += ["-framework", framework]
        xcrun("--sdk", "iphonesimulator", "clang++", *arguments, timeout=BUILD_TIMEOUT)
        xcrun("codesign", "--force", "--sign", "-", folder / EXECUTABLE)

    name = f"ios/{fingerprint(version, *found.stamps)}"
    executable = build_program(name, EXECUTABLE, compile_into)
    write_atomically(_choice_file(), json.dumps([name, architecture, version]))
    return SimulatorRunner(executable, architecture, version)


def find_runner() -> SimulatorRunner | None:
    try:
        name, architecture, version = json.loads(_choice_file().read_bytes())
        executable = find_program(name, EXECUTABLE)
    except (OSError, TypeError, ValueError):
        return None
    return SimulatorRunner(executable, architecture, version) if executable else None


def _choice_file() -> Path:
    return cache_folder() / "ios" / f"chosen-{fingerprint()}.json"
