"""Keeps each asset's last build, and reuses it while nothing that went into it has changed."""

import contextlib
import functools
import hashlib
import json
import os
import platform
import sys
import time
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path

from assetgen.build.messages import BuildRequest, Built, Content, LeftOut
from assetgen.errors import InputError
from assetgen.system.cache import cache_folder
from assetgen.system.files import read_bytes, write_atomically
from assetgen.system.stamps import is_older, stamp_of

# They choose kernels, or which modules are found.
_VARIABLES = ("ATEN_", "DNNL_", "FBGEMM_", "MKL_", "ONEDNN_", "OPENBLAS_", "PYTHONPATH", "PYTORCH_", "TORCH_")


class BuildCache:
    """The worker names every file that it imported or read: the case's source, ours, torch's, weights."""

    def __init__(self) -> None:
        self._opened_ns = time.time_ns()
        self._known_stamp = functools.cache(lambda file: str(stamp_of(file)))

    def fetch(self, request: BuildRequest) -> Built | None:
        """Anything wrong with an entry makes it a miss."""
        with contextlib.suppress(AttributeError, InputError, KeyError, TypeError, ValueError):
            header, _, data = read_bytes(_slot(request)).partition(b"\n")
            entry = json.loads(header)
            if entry["key"] == _key(map(self._known_stamp, entry["files"])):
                content = Content.of(data)
                if content.sha256 == entry["sha256"]:
                    return Built(
                        request.entry.name,
                        content,
                        int(entry["cases"]),
                        (),
                        tuple(entry["files"]),
                        tuple(entry["warnings"]),
                        tuple(LeftOut(*row) for row in entry["left_out"]),
                    )
        return None

    def keep(self, request: BuildRequest, built: Built) -> None:
        stamps = [stamp_of(file) for file in built.dependencies]
        # A file saved during the build may have been read before the change.
        if built.content is None or not all(is_older(stamp, self._opened_ns) for stamp in stamps):
            return
        entry = {
            "key": _key(map(str, stamps)),
            "files": built.dependencies,
            "sha256": built.content.sha256,
            "cases": built.case_count,
            "warnings": built.warnings,
            "left_out": [astuple(each) for each in built.left_out],
        }
        with contextlib.suppress(InputError):  # a full or read-only cache only costs time
            write_atomically(_slot(request), json.dumps(entry).encode() + b"\n" + built.content.read())


def _slot(request: BuildRequest) -> Path:
    key = _sha256(repr((request, sys.prefix, __file__)).encode())
    return cache_folder() / "builds" / f"{request.entry.name}-{key[:16]}"


def _key(stamps: Iterable[str]) -> str:
    variables = sorted(item for item in os.environ.items() if item[0].startswith(_VARIABLES))
    return _sha256(repr((sys.version, _cpu(), variables, "".join(stamps))).encode())


@functools.cache
def _cpu() -> str:
    """A home folder can be shared between machines."""
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), "")
    return platform.processor()


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
