"""A static mobile build of PyTorch: a LibTorch-Lite pod, or what PyTorch's build scripts install."""

import re
from dataclasses import dataclass
from pathlib import Path

from assetgen.system.files import read_text

# A mobile build is compiled with these, and they change its headers. Without them some errors abort.
MOBILE_DEFINITIONS = ("-DNDEBUG", "-DC10_MOBILE")
WHOLE_ARCHIVES = ("libtorch.a", "libtorch_cpu.a")  # their operators register in static constructors

_RELEASE = r"\d+(?:\.\d+)+"
_INSTALL_FOLDERS = ("install", "build_ios/install", "build_mobile/install", ".")


@dataclass(frozen=True)
class Libtorch:
    folder: Path  # holds `include` and `lib`
    release: str | None

    @property
    def include(self) -> Path:
        return self.folder / "include"

    @property
    def main_archive(self) -> Path:
        return self.folder / "lib" / "libtorch_cpu.a"

    @property
    def archives(self) -> list[Path]:
        return sorted((self.folder / "lib").glob("*.a"))

    @property
    def stamps(self) -> list[str]:
        """These change when it is built again."""
        return [f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in self.archives]


def find_libtorch(given: Path) -> Libtorch | None:
    for name in _INSTALL_FOLDERS:
        found = Libtorch((given / name).resolve(), None)
        if found.main_archive.is_file() and found.include.is_dir():
            return Libtorch(found.folder, _read_release(given, found.folder))
    return None


def _read_release(given: Path, install: Path) -> str | None:
    """A pod's archive has version.txt beside `install`, and a checkout one level further up.

    CocoaPods deletes that file, and records the release in Pods/Manifest.lock.
    """
    pod = install.parent
    places = [
        (pod.parent / "Manifest.lock", rf"^  - \"?{re.escape(pod.name)} \(({_RELEASE})"),
        *((folder / "version.txt", f"({_RELEASE})") for folder in (given, *install.parents[:2])),
    ]
    for file, pattern in places:
        if file.is_file() and (release := re.search(pattern, read_text(file), re.MULTILINE)):
            return release[1]
    return None
