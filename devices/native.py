"""The `native` device: the C++ runner, linked to the installed torch."""

import contextlib
import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path

from assetgen.devices.cpp_runner import (
    BUILD_TIMEOUT,
    EXECUTABLE,
    GET_A_COMPILER,
    compile_with,
    compiler_arguments,
    fingerprint,
    host_compiler,
    shared_torch_arguments,
)
from assetgen.devices.host import installed_torch
from assetgen.devices.inventory import DeviceListing, Requirement
from assetgen.devices.local import LocalDevice, build_program, find_program
from assetgen.devices.protocol import Device
from assetgen.devices.provider import Provider
from assetgen.errors import InputError, UnavailableError
from assetgen.system.custom_operators import DESKTOP, libraries_for
from assetgen.system.processes import run_tool

_SET_UP = "run `assetgen setup native`"
_PRINT_ABI = "import sys; del sys.path[0]; import torch; print(int(torch.compiled_with_cxx11_abi()))"


def build_runner() -> Path:
    version, torch_folder = _torch()

    def compile_into(folder: Path) -> None:
        abi = run_tool([sys.executable, "-c", _PRINT_ABI], timeout=BUILD_TIMEOUT).strip()
        arguments: list[str | Path] = [
            f"-D_GLIBCXX_USE_CXX11_ABI={abi}",
            *compiler_arguments(torch_folder / "include", version, folder / EXECUTABLE),
            *shared_torch_arguments(torch_folder / "lib"),
        ]
        compile_with(host_compiler(), arguments)

    return build_program(_cache_name(), EXECUTABLE, compile_into)


def open_native(detail: str) -> AbstractContextManager[Device]:
    if detail:
        raise InputError("`native` takes nothing after it; it always uses the installed torch.")
    runner = find_program(_cache_name(), EXECUTABLE)
    if runner is None:
        raise UnavailableError(f"The native runner is not built for this torch; {_SET_UP}.")
    return contextlib.nullcontext(LocalDevice("native", (*_preloading(libraries_for(DESKTOP)), runner)))


def _preloading(libraries: Sequence[Path]) -> list[str]:
    """The start of a command whose process loads them. They register their operators as they are loaded."""
    if not libraries:
        return []
    if sys.platform == "darwin":
        return ["env", f"DYLD_INSERT_LIBRARIES={':'.join(map(str, libraries))}"]
    # By name, since a path in LD_PRELOAD cannot have a space in it.
    folders = [*(str(library.parent) for library in libraries), os.environ.get("LD_LIBRARY_PATH")]
    names = ":".join(library.name for library in libraries)
    return ["env", f"LD_LIBRARY_PATH={':'.join(filter(None, folders))}", f"LD_PRELOAD={names}"]


def list_devices() -> list[DeviceListing]:
    if _is_built():
        return [DeviceListing("native", "ready", {"runtime": f"torch-{installed_torch()}"})]
    return [DeviceListing("native", "not set up", remedy=_SET_UP, is_running=False, setup="native")]


def requirements() -> list[Requirement]:
    compiler, is_built = shutil.which(host_compiler()[0]), _is_built()
    return [
        Requirement("native", "C++ compiler", bool(compiler), compiler or "not found", GET_A_COMPILER),
        Requirement("native", "runner", is_built, "built" if is_built else "not built", _SET_UP),
    ]


def _is_built() -> bool:
    return bool(installed_torch() and find_program(_cache_name(), EXECUTABLE))


def _torch() -> tuple[str, Path]:
    version, spec = installed_torch(), find_spec("torch")
    if not (version and spec and spec.origin):
        raise UnavailableError("The native runner links to the installed torch, and there is none.")
    return version, Path(spec.origin).parent


def _cache_name() -> str:
    return f"native/{fingerprint(*map(str, _torch()))}"


PROVIDER = Provider(open_native, list_devices, requirements)
