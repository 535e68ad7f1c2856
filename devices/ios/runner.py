"""Builds the C++ runner for the simulator, against a LibTorch-Lite pod or a source build."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from assetgen.cache import cache_folder
from assetgen.devices.cpp_runner import BUILD_TIMEOUT, EXECUTABLE, compiler_arguments, fingerprint
from assetgen.devices.ios.simctl import xcrun
from assetgen.devices.local import build_program, find_program
from assetgen.errors import InputError
from assetgen.files import read_text, write_atomically

_WHOLE_ARCHIVES = ("libtorch.a", "libtorch_cpu.a")  # their operators register in static constructors
_FRAMEWORKS = ("Accelerate", "CoreML", "Foundation", "Metal", "MetalPerformanceShaders", "UIKit")
_OLDEST_IOS = {"x86_64": "12.0", "arm64": "14.0"}


@dataclass(frozen=True)
class SimulatorRunner:
    executable: Path
    architecture: str
    torch_version: str


def build_runner(libtorch: Path) -> SimulatorRunner:
    """Build the runner, and make it the one that `ios:` devices use."""
    install = _find_install_folder(libtorch)
    archives = sorted((install / "lib").glob("*.a"))
    version = _read_version(libtorch, install)
    # The pod's arm64 slice is for phones, so x86_64 is the simulator's wherever there is one.
    slices = xcrun("lipo", "-archs", install / "lib" / "libtorch_cpu.a").split()
    architecture = "x86_64" if "x86_64" in slices else "arm64"

    def compile_into(folder: Path) -> None:
        target = f"{architecture}-apple-ios{_OLDEST_IOS[architecture]}-simulator"
        arguments = [
            "-target",
            target,
            *compiler_arguments(install / "include", version, folder / EXECUTABLE),
        ]
        for archive in archives:
            arguments += ["-force_load", archive] if archive.name in _WHOLE_ARCHIVES else [archive]
        for framework in _FRAMEWORKS:
            arguments += ["-framework", framework]
        xcrun("--sdk", "iphonesimulator", "clang++", *arguments, timeout=BUILD_TIMEOUT)
        xcrun("codesign", "--force", "--sign", "-", folder / EXECUTABLE)

    stamps = (f"{archive} {archive.stat().st_size} {archive.stat().st_mtime_ns}" for archive in archives)
    name = f"ios/{fingerprint(version, *stamps)}"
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


def _find_install_folder(libtorch: Path) -> Path:
    for folder in (libtorch / "install", libtorch / "build_ios" / "install", libtorch):
        if (folder / "lib" / "libtorch_cpu.a").is_file() and (folder / "include").is_dir():
            return folder.resolve()
    raise InputError(
        f"{libtorch} has no install/lib/libtorch_cpu.a with install/include beside it; "
        "give the unpacked LibTorch-Lite pod, or a PyTorch checkout built for the simulator."
    )


def _read_version(libtorch: Path, install: Path) -> str:
    """A pod keeps version.txt beside `install`, and a checkout one level further up."""
    for file in (folder / "version.txt" for folder in (libtorch, *install.parents[:2])):
        if file.is_file() and (version := re.search(r"\d+(\.\d+)+", read_text(file))):
            return version.group()
    return "unknown"
