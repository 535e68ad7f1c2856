"""Debian's packages: which ones this machine lacks, and files and packages from its mirror.

Nothing here installs a package or touches apt's sources or lists.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from assetgen.devices.inventory import Requirement
from assetgen.documents.text import counted
from assetgen.errors import UnavailableError
from assetgen.system.cache import build_once
from assetgen.system.files import sha256_of
from assetgen.system.processes import last_line, run_tool, scratch_folder

_APT_HELPER = "/usr/lib/apt/apt-helper"
_SUITES = ("bookworm", "trixie", "forky", "oldstable", "stable", "testing", "unstable", "sid")
_TIMEOUT = 1800.0


@dataclass(frozen=True)
class PoolFile:
    """A file under a mirror's `pool/main`."""

    path: str
    sha256: str


def missing_packages(evidence: Mapping[str, str]) -> list[str]:
    """`evidence` gives for each package a program on the PATH, or an absolute path that may hold a `*`."""
    return [package for package, file in evidence.items() if not _is_present(file)]


def _is_present(file: str) -> bool:
    return any(Path("/").glob(file[1:])) if file.startswith("/") else bool(shutil.which(file))


def install_command(packages: Iterable[str]) -> str:
    return f"sudo apt-get install {' '.join(packages)}"


def require_packages(evidence: Mapping[str, str]) -> None:
    if missing := missing_packages(evidence):
        raise UnavailableError(f"System packages are missing. Install them with:\n{install_command(missing)}")


def package_requirement(area: str, name: str, evidence: Mapping[str, str]) -> Requirement:
    missing = missing_packages(evidence)
    detail = f"{counted(len(missing), 'package')} not installed" if missing else "installed"
    return Requirement(area, name, not missing, detail, install_command(missing) if missing else None)


def download(file: PoolFile, mirror: str | None = None) -> Path:
    """The file, in the cache. By default it comes from the Debian mirror that apt uses."""
    name = PurePosixPath(file.path).name

    def fetch(folder: Path) -> None:
        address = f"{(mirror or _system_mirror()).rstrip('/')}/pool/main/{quote(file.path)}"
        # As root, apt would download as a user who cannot write in the cache.
        command = [_APT_HELPER, "-o", "APT::Sandbox::User=root", "download-file", address]
        try:
            run_tool([*command, folder / name, f"SHA256:{file.sha256}"], timeout=_TIMEOUT)
        except UnavailableError as error:
            cause = "its SHA-256 is wrong" if "Hash Sum mismatch" in str(error) else _first_error(str(error))
            raise UnavailableError(
                f"Cannot download {address}: {cause}. Name another Debian mirror with --mirror."
            ) from error

    def is_intact(folder: Path) -> bool:
        return (folder / name).is_file() and sha256_of(folder / name) == file.sha256

    return build_once(f"debian/{file.sha256[:16]}", fetch, is_intact=is_intact) / name


def unpack_packages(packages: Iterable[str], architecture: str, folder: Path) -> None:
    """Unpack the present release of each package into `folder`, which then stands for a system's root.

    apt checks them against its signed lists, of which it keeps a copy for this purpose alone.
    """
    if not shutil.which("apt-get"):
        raise UnavailableError(f"There is no apt-get to download Debian's packages for {architecture} with.")
    with scratch_folder("packages") as scratch:
        for name in ("lists/partial", "cache/archives/partial", "downloads"):
            (scratch / name).mkdir(parents=True)
        settings = {
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "APT::Sandbox::User": "root",
            "Dir::Cache": scratch / "cache",
            "Dir::State::Lists": scratch / "lists",
            "Dir::State::Status": os.devnull,
        }
        apt = ["apt-get", "--quiet", *(f"--option={name}={value}" for name, value in settings.items())]
        try:
            run_tool([*apt, "update"], timeout=_TIMEOUT)
            run_tool(["env", "--chdir", scratch / "downloads", *apt, "download", *packages], timeout=_TIMEOUT)
        except UnavailableError as error:
            cause = _first_error(str(error))
            raise UnavailableError(
                f"Cannot download Debian's packages for {architecture}: {cause}."
            ) from error
        for package in (scratch / "downloads").iterdir():
            run_tool(["dpkg-deb", "--extract", package, folder], timeout=_TIMEOUT)


def _first_error(complaint: str) -> str:
    errors = [line.partition("E: ")[2] for line in complaint.splitlines() if "E: " in line]
    return (errors[0].rpartition("  ")[2] if errors else last_line(complaint)).rstrip(".")


def _system_mirror() -> str:
    if shutil.which("apt-get"):
        query = ["indextargets", "--no-release-info", "--format", "$(RELEASE) $(COMPONENT) $(REPO_URI)"]
        for line in run_tool(["apt-get", *query], timeout=_TIMEOUT).splitlines():
            match line.split():
                case [suite, "main", address] if suite in _SUITES:
                    return address
    raise UnavailableError(
        "apt knows no Debian mirror on this machine; name one with --mirror. This build is tested only on "
        "Debian 12. Elsewhere, as on Ubuntu, `assetgen setup android-sim` needs no mirror."
    )
