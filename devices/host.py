"""The `host` device: the lite interpreter of a desktop torch, this Python's or another's."""

import contextlib
import errno
import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from assetgen.devices.inventory import DeviceListing, Requirement
from assetgen.devices.local import build_program, find_program, launch_as_worker, launch_locally
from assetgen.devices.protocol import Device, Load, Runner
from assetgen.devices.provider import Provider
from assetgen.errors import InputError, UnavailableError
from assetgen.system.cache import cache_folder
from assetgen.system.custom_operators import DESKTOP, libraries_for
from assetgen.system.processes import last_line, run_tool, scratch_folder
from assetgen.system.workers import forkers

_WARM_RUNNER = "assetgen.devices.runners.lite_runner:serve"
_RUNNER = Path(__file__).parent / "runners" / "lite_runner.py"
_VERSION = re.compile(r"\d+\.\d+\.\d+")
_PYTHON = "bin/python"
_BUILDING_RELEASES = ((2, 1), (2, 12))
_INSTALL_TIMEOUT = 3600.0


@dataclass(frozen=True)
class HostDevice:
    python: str | None = None  # another Python's path, or a torch version from `install_torch`
    libraries: tuple[Path, ...] = ()  # of custom operators

    @property
    def id(self) -> str:
        return f"host:{self.python}" if self.python else "host"

    def launch(self, job: Sequence[Load]) -> AbstractContextManager[Runner]:
        # A fork's times and peak memory would be partly those of the process that it came from.
        is_timed = any(call.timing for load in job for call in load.calls)
        if forkers and not (self.python or is_timed or self.libraries):
            return launch_as_worker(_WARM_RUNNER, job)
        setting = f"ASSETGEN_RUNNER_LIBRARIES={os.pathsep.join(map(str, self.libraries))}"
        prefix = ["env", setting] if self.libraries else []
        return launch_locally([*prefix, find_python(self.python), _RUNNER], job)


def open_host(python: str) -> AbstractContextManager[Device]:
    if os.sep in python:
        # Records and repro folders are read in other folders. Following links would leave a venv.
        python = os.path.abspath(os.path.expanduser(python))  # noqa: PTH100, PTH111
    find_python(python)
    return contextlib.nullcontext(HostDevice(python or None, libraries_for(DESKTOP)))


def find_python(python: str | None) -> str | Path:
    if not python:
        return sys.executable
    if _VERSION.fullmatch(python):
        if installed := find_program(f"torch/{python}", _PYTHON):
            return installed
        raise UnavailableError(f"torch {python} is not set up; run `assetgen setup torch {python}`.")
    if executable := shutil.which(python):
        return executable
    raise UnavailableError(
        f"There is no Python at {python}; give one that has torch, as in host:VENV/bin/python, "
        "or a release from `assetgen setup torch`, as in host:2.1.0."
    )


def install_torch(version: str, base_python: str = sys.executable) -> Path:
    """A Python in the cache that has this release of torch, and nothing of ours."""
    if not _VERSION.fullmatch(version):
        raise InputError(f"{version!r} is not a torch release; write all three numbers, as in 2.1.0.")

    def install(folder: Path) -> None:
        pip = [str(folder / _PYTHON), "-m", "pip", "--disable-pip-version-check"]
        try:
            run_tool([base_python, "-m", "venv", folder], timeout=_INSTALL_TIMEOUT)
            with scratch_folder("pip") as scratch:
                run_tool([*pip, "install", f"torch=={version}"], timeout=_INSTALL_TIMEOUT, scratch=scratch)
        except UnavailableError as error:
            if os.strerror(errno.ENOSPC) in str(error):
                raise InputError(
                    f"There is no space for torch {version} in {cache_folder()} or in the temporary folder; "
                    "free some, or set ASSETGEN_CACHE or TMPDIR to another folder."
                ) from error
            raise UnavailableError(
                f"Cannot install torch {version} ({last_line(str(error)).rstrip('.')}). "
                "It takes a Python that has venv and a build of that release; choose one with --python."
            ) from error

    return build_program(f"torch/{version}", _PYTHON, install)


def installed_torch() -> str | None:
    try:
        return metadata.version("torch").partition("+")[0]
    except metadata.PackageNotFoundError:
        return None


def list_devices() -> list[DeviceListing]:
    if version := installed_torch():
        listings = [DeviceListing("host", "ready", {"runtime": f"torch-{version}"})]
    else:
        listings = [DeviceListing("host", "no torch", remedy=requirements()[0].remedy, is_running=False)]
    for release in sorted(path.name for path in cache_folder().glob("torch/*")):
        if find_program(f"torch/{release}", _PYTHON):
            listings.append(DeviceListing(f"host:{release}", "ready", {"runtime": f"torch-{release}"}))
    return listings


def requirements() -> list[Requirement]:
    version = installed_torch()
    oldest, newest = _BUILDING_RELEASES
    can_build = version is not None and oldest <= tuple(map(int, version.split(".")[:2])) <= newest
    remedy = None if can_build else "pip install 'torch>=2.1,<2.13'"
    return [Requirement("host", "torch 2.1 to 2.12", can_build, version or "not installed", remedy)]


PROVIDER = Provider(open_host, list_devices, requirements)
