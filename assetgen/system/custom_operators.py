"""The project's libraries of custom operators, which every process that loads a model needs.

Opening a project puts them in force, so that no job has to pass them on to each worker and device.
"""

import os
import struct
from collections.abc import Iterable
from pathlib import Path

from assetgen.system.files import read_bytes

VARIABLE = "ASSETGEN_LIBRARIES"  # hands them on to a worker
DESKTOP, LITE = "desktop", "lite"  # the other targets are Android's ABIs

_ELF, _ARCHIVE = b"\x7fELF", b"!<arch>\n"
_ANDROID_ABIS = {3: "x86", 40: "armeabi-v7a", 62: "x86_64", 183: "arm64-v8a"}  # by ELF's machine number

_in_force = [Path(file) for file in os.environ.get(VARIABLE, "").split(os.pathsep) if file]


def use_libraries(libraries: Iterable[Path]) -> None:
    _in_force[:] = [library.absolute() for library in libraries]


def libraries_in_force() -> tuple[Path, ...]:
    return tuple(_in_force)


def libraries_for(target: str) -> tuple[Path, ...]:
    return tuple(library for library in libraries_in_force() if _target_of(read_bytes(library)) == target)


def library_naming(operator: str) -> Path | None:
    """One that has the operator's namespace and name in it. Only loading it could show more."""
    namespace, _, name = operator.partition(".")[0].partition("::")
    for library in libraries_in_force():
        data = read_bytes(library)
        if namespace.encode() in data and name.encode() in data:
            return library
    return None


def _target_of(data: bytes) -> str:
    """A shared library names the PyTorch that it was linked to. One that names none is for a static build."""
    if not data.startswith(_ELF) or len(data) < 20:
        return LITE if data.startswith(_ARCHIVE) else DESKTOP
    if b"libpytorch_jni" in data:
        return _ANDROID_ABIS.get(struct.unpack_from("<H", data, 18)[0], "another ABI")
    return DESKTOP if b"libtorch_cpu.so" in data or b"libc10.so" in data else LITE
