"""Keeps each asset's last build, and reuses it while nothing that went into it has changed."""

import contextlib
import functools
import hashlib
import json
import os
import platform
import sys
import time
import zlib
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path

from assetgen.build.messages import BuildRequest, Built, Content, LeftOut
from assetgen.errors import InputError
from assetgen.system.cache import cache_folder
from assetgen.system.custom_operators import libraries_in_force
from assetgen.system.files import sha256_of, write_atomically
from assetgen.system.stamps import is_older, stamp_of

# Prefixes of the environment variables that choose kernels, or which modules are found.
_VARIABLES = ("ATEN_", "DNNL_", "FBGEMM_", "MKL_", "ONEDNN_", "OPENBLAS_", "PYTHONPATH", "PYTORCH_", "TORCH_")


class BuildCache:
    """An entry lists every file that its build imported or read: the case's source, ours, torch's, weights.

    It is three lines of JSON (a header, the preloaded files, the other files), and then the asset's bytes.
    """

    def __init__(self) -> None:
        self._opened_ns = time.time_ns()
        self._libraries = [sha256_of(library) for library in libraries_in_force()]
        self._stamp_of = functools.cache(stamp_of)
        self._read_list = functools.cache(self._files_and_state)

    def fetch(self, request: BuildRequest) -> Built | None:
        """Anything wrong with an entry makes it a miss."""
        with contextlib.suppress(AttributeError, InputError, KeyError, OSError, TypeError, ValueError):
            with _slot(request).open("rb") as stream:
                entry = json.loads(stream.readline())
                lists = [stream.readline(), stream.readline()]
                data = stream.read(os.fstat(stream.fileno()).st_size)  # with no size, it copies twice
            (preloaded, _), (others, _) = map(self._read_list, lists)
            content = Content(entry["sha256"], len(data), lambda: data)
            if entry["key"] == self._key(lists) and entry["checksum"] == _checksum(content.sha256, data):
                return Built(
                    request.entry.name,
                    content if data else None,
                    int(entry["cases"]),
                    (),
                    preloaded + others,
                    tuple(entry["warnings"]),
                    tuple(
                        LeftOut(case, reason, detail, tuple(targets))
                        for case, reason, detail, targets in entry["left_out"]
                    ),
                    len(preloaded),
                )
        return None

    def keep(self, request: BuildRequest, built: Built) -> None:
        if not built.is_repeatable:
            return
        preloaded = built.dependencies[: built.preloaded_count]
        others = built.dependencies[built.preloaded_count :]
        stamps = [*map(self._stamp_of, preloaded), *map(stamp_of, others)]
        # A file saved during the build may have been read before the change.
        is_an_answer = built.content is not None or (built.left_out and not built.failures)
        if not is_an_answer or not all(is_older(stamp, self._opened_ns) for stamp in stamps):
            return
        # The first list has thousands of files, and is read only once, since it is the same in every entry.
        lists = [json.dumps(part).encode() for part in (preloaded, others)]
        content = built.content or Content.of(b"")  # with every case left out, there is no file
        data = content.read()
        entry = {
            "key": self._key(lists),
            "sha256": content.sha256,
            "checksum": _checksum(content.sha256, data),
            "cases": built.case_count,
            "warnings": built.warnings,
            "left_out": [astuple(case) for case in built.left_out],
        }
        with contextlib.suppress(InputError):  # a full or read-only cache only costs time
            write_atomically(_slot(request), b"\n".join([json.dumps(entry).encode(), *lists, data]))

    def _files_and_state(self, listed: bytes) -> tuple[tuple[str, ...], str]:
        files = tuple(json.loads(listed))
        return files, _sha256(repr(list(map(self._stamp_of, files))).encode())

    def _key(self, lists: Iterable[bytes]) -> str:
        variables = sorted(item for item in os.environ.items() if item[0].startswith(_VARIABLES))
        states = [self._read_list(listed)[1] for listed in lists]
        return _sha256(repr((sys.version, _cpu(), variables, states, self._libraries)).encode())


def _slot(request: BuildRequest) -> Path:
    key = _sha256(repr((request, sys.prefix, __file__)).encode())
    return cache_folder() / "builds" / f"{request.entry.name}-{key[:16]}"


def _checksum(sha256: str, data: bytes) -> int:
    """Shows damage to the data or to its recorded hash, several times faster than SHA-256 would."""
    return zlib.crc32(data, zlib.crc32(sha256.encode()))


@functools.cache
def _cpu() -> str:
    """Its features choose kernels, and machines with different CPUs can share a home folder."""
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), "")
    return platform.processor()


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
