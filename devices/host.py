"""The `host` device: the lite interpreter of a desktop torch, this Python's or another's."""

import contextlib
import re
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from assetgen.cache import build_once, cache_folder, find_cached
from assetgen.devices.inventory import Listing, Requirement
from assetgen.devices.local import launch_locally
from assetgen.devices.protocol import Device, Load, Runner
from assetgen.errors import InputError, UnavailableError
from assetgen.processes import last_line, run_tool

_RUNNER = Path(__file__).parent / "runners" / "lite_runner.py"
_VERSION = re.compile(r"\d+\.\d+\.\d+")
_BUILDING_RELEASES = ((2, 1), (2, 12))
_INSTALL_TIMEOUT = 3600.0


@dataclass(frozen=True)
class HostDevice:
    python: str | None = None  # another Python's path, or a torch version from `install_torch`

    @property
    def id(self) -> str:
        return f"host:{self.python}" if self.python else "host"

    def launch(self, job: Sequence[Load]) -> AbstractContextManager[Runner]:
        return launch_locally([self._executable(), _RUNNER], job)

    def _executable(self) -> Path:
        if not (self.python and _VERSION.fullmatch(self.python)):
            return Path(self.python or sys.executable).expanduser()
        if folder := find_cached(f"torch/{self.python}"):
            return folder / "bin" / "python"
        raise UnavailableError(
            f"torch {self.python} is not set up; run `assetgen setup torch {self.python}`."
        )


def open_host(python: str) -> AbstractContextManager[Device]:
    return contextlib.nullcontext(HostDevice(python or None))


def install_torch(version: str, base_python: str = sys.executable) -> Path:
    """A Python in the cache that has this release of torch, and nothing of ours."""
    if not _VERSION.fullmatch(version):
        raise InputError(f"{version!r} is not a torch release; write all three numbers, as in 2.1.0.")

    def install(folder: Path) -> None:
        run_tool([base_python, "-m", "venv", folder], timeout=_INSTALL_TIMEOUT)
        try:
            run_tool([folder / "bin" / "pip", "install", f"torch=={version}"], timeout=_INSTALL_TIMEOUT)
        except UnavailableError as error:
            raise UnavailableError(
                f"Cannot install torch {version} ({last_line(str(error))}). "
                "If that release has no build for this Python, choose another with --python."
            ) from error

    return build_once(f"torch/{version}", install) / "bin" / "python"


def installed_torch() -> str | None:
    try:
        return metadata.version("torch").partition("+")[0]
    except metadata.PackageNotFoundError:
        return None


def list_devices() -> list[Listing]:
    version = installed_torch()
    own = Listing("host", "ready", {"runtime": f"torch-{version}"})
    others = sorted(path.name for path in cache_folder().glob("torch/*") if find_cached(f"torch/{path.name}"))
    return [
        own if version else Listing("host", "no torch", remedy=requirements()[0].remedy),
        *(Listing(f"host:{other}", "ready", {"runtime": f"torch-{other}"}) for other in others),
    ]


def requirements() -> list[Requirement]:
    version = installed_torch()
    oldest, newest = _BUILDING_RELEASES
    can_build = version is not None and oldest <= tuple(map(int, version.split(".")[:2])) <= newest
    remedy = None if can_build else "pip install 'torch>=2.1,<2.13'"
    return [Requirement("host", "torch 2.1 to 2.12", can_build, version or "not installed", remedy)]
