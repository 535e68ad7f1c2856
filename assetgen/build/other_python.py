"""Starts a build's worker in another Python, which needs to have only torch."""

import hashlib
import json
import sys
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path

from assetgen.errors import InputError, UnavailableError
from assetgen.system.cache import build_once
from assetgen.system.processes import last_line, run_tool, scratch_folder
from assetgen.system.workers import Worker, start_worker

_TIMEOUT = 900.0
# What a worker imports besides torch, and the package that has each.
_NEEDS = {
    "filelock": "filelock",
    "flatbuffers": "flatbuffers",
    "msgspec": "msgspec",
    "numpy": "numpy",
    "platformdirs": "platformdirs",
    "yaml": "pyyaml",
}
_OURS = ("assetgen", "assetgen.devices", "assetgen.ops_modules")  # in a checkout, these lie apart
_PROBE = f"""
import importlib.metadata as metadata, importlib.util as util, json, sys
del sys.path[0]
lacking = [name for name in {[*_NEEDS, "torch"]} if not util.find_spec(name)]
print(json.dumps([sys.version_info[:2], "" if "torch" in lacking else metadata.version("torch"), lacking]))
"""
# It finds assetgen's own code, and none of the packages beside it, which belong to this Python's torch.
_FIND_US = """
import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        file = {places!r}.get(name)
        return file and importlib.util.spec_from_file_location(name, file)
sys.meta_path.insert(0, Finder)
sys.path += {supplements!r}
"""


def start_worker_in(python: str, function: str) -> AbstractContextManager[Worker]:
    places = {name: spec.origin for name in _OURS if (spec := find_spec(name))}
    return start_worker(function, python, _FIND_US.format(places=places, supplements=_supplements(python)))


def _supplements(python: str) -> list[str]:
    """A folder in the cache with what that Python lacks. Its own environment is left as it is."""
    try:
        version, torch, lacking = json.loads(last_line(run_tool([python, "-c", _PROBE], timeout=_TIMEOUT)))
    except (UnavailableError, ValueError) as error:
        raise InputError(f"{python} is not a Python 3.10 or later ({last_line(str(error))}).") from error
    if version < [3, 10] or not torch:
        raise InputError(f"{python} {'has no torch' if version >= [3, 10] else 'is older than Python 3.10'}.")
    release = tuple(int(part) for part in torch.split(".")[:2])
    if not (2, 1) <= release <= (2, 12):
        raise InputError(f"{python} has torch {torch}, and building takes one from 2.1 to 2.12.")
    packages = ["numpy<2" if name == "numpy" and release < (2, 3) else _NEEDS[name] for name in lacking]
    packages += ["tomli"] * (version < [3, 11])
    if not packages:
        return []

    def install(folder: Path) -> None:
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--python", python, "install"]
        try:
            with scratch_folder("pip") as scratch:
                run_tool([*pip, "--target", folder, *packages], timeout=_TIMEOUT, scratch=scratch)
        except UnavailableError as error:
            raise UnavailableError(
                f"Building with {python} takes {', '.join(packages)}, which cannot be fetched "
                f"({last_line(str(error)).rstrip('.')}). Install them for that Python."
            ) from error

    key = hashlib.sha256(repr((python, version, packages)).encode()).hexdigest()[:16]
    return [str(build_once(f"build-support/{key}", install))]
