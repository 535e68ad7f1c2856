"""Keeps each asset's last build, and reuses it while nothing that went into it has changed."""

import contextlib
import functools
import hashlib
import json
import os
import platform
import sys
import time
from pathlib import Path
from typing import Any

from assetgen.build.messages import Built, Request
from assetgen.cache import cache_folder
from assetgen.errors import InputError
from assetgen.files import write_atomically
from assetgen.memo import is_older, remembered, stamp_of

# They choose kernels, or which modules are found.
_VARIABLES = ("ATEN_", "DNNL_", "FBGEMM_", "MKL_", "ONEDNN_", "OPENBLAS_", "PYTHONPATH", "PYTORCH_", "TORCH_")


class BuildCache:
    """The worker names every file that it imported or read: the case's source, ours, torch's, weights."""

    def __init__(self) -> None:
        self._opened_ns = time.time_ns()
        self._known_stamp = functools.cache(stamp_of)

    def fetch(self, request: Request) -> Built | None:
        """Anything wrong with an entry makes it a miss."""
        with contextlib.suppress(AttributeError, KeyError, OSError, TypeError, ValueError):
            entry, data = _read(slot := _slot(request))
            is_fresh = all(self._known_stamp(file) == stamp for file, stamp in entry["files"].items())
            if is_fresh and entry["settings"] == _settings() and _is_whole(slot):
                return Built(request.entry.name, data, int(entry["cases"]))
        return None

    def keep(self, request: Request, built: Built) -> None:
        stamps = {file: stamp_of(file) for file in built.dependencies}
        # A file saved during the build may have been read before the change.
        if built.data is None or not all(is_older(stamp, self._opened_ns) for stamp in stamps.values()):
            return
        entry = {
            "settings": _settings(),
            "sha256": _sha256(built.data),
            "cases": built.case_count,
            "files": stamps,
        }
        with contextlib.suppress(InputError):  # a full or read-only cache only costs time
            write_atomically(_slot(request), json.dumps(entry).encode() + b"\n" + built.data)


def _slot(request: Request) -> Path:
    key = _sha256(repr((request, sys.prefix, __file__)).encode())
    return cache_folder() / "builds" / f"{request.entry.name}-{key[:16]}"


@remembered
def _is_whole(slot: Path) -> bool:
    header, data = _read(slot)
    return bool(header["sha256"] == _sha256(data))


def _read(slot: Path) -> tuple[Any, bytes]:
    with slot.open("rb") as stream:
        header = stream.readline()
        return json.loads(header), stream.read(os.fstat(stream.fileno()).st_size - len(header))


def _settings() -> str:
    variables = sorted(item for item in os.environ.items() if item[0].startswith(_VARIABLES))
    return _sha256(repr((sys.version, _cpu(), variables)).encode())


@functools.cache
def _cpu() -> str:
    """A home folder can be shared between machines."""
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), "")
    return platform.processor()


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
