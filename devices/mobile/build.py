"""Compiles PyTorch's lite configuration, with Vulkan, for this machine."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from assetgen.devices.debian import require_packages
from assetgen.devices.mobile.selection import list_for_the_build, require_dependencies
from assetgen.devices.mobile.source import RELEASE, prepare_source
from assetgen.errors import UnavailableError
from assetgen.system.cache import build_once
from assetgen.system.processes import describe_exit, running

# A step's description, and how much of it is done, where that is known.
Report = Callable[[str, float | None], None]

# Each package, with a program or file that shows it to be installed.
PACKAGES = {
    "clang": "clang++",
    "cmake": "cmake",
    "ninja-build": "ninja",
    "glslc": "glslc",
    "xz-utils": "xz",
    "libcpuinfo-dev": "/usr/include/cpuinfo.h",
    "libeigen3-dev": "/usr/include/eigen3",
    "libflatbuffers-dev": "/usr/include/flatbuffers",
    "libfmt-dev": "/usr/include/fmt",
    "libfp16-dev": "/usr/include/fp16.h",
    "libfxdiv-dev": "/usr/include/fxdiv.h",
    "libpsimd-dev": "/usr/include/psimd.h",
    "libpthreadpool-dev": "/usr/include/pthreadpool.h",
    "libvulkan-dev": "/usr/include/vulkan/vulkan.h",
    "libxnnpack-dev": "/usr/include/xnnpack.h",
    "pybind11-dev": "/usr/include/pybind11",
}

_ON = (
    *("BUILD_LITE_INTERPRETER", "USE_PER_OPERATOR_HEADERS", "USE_PRECOMPILED_HEADERS", "USE_SYSTEM_LIBS"),
    "USE_VULKAN",
)
_OFF = (
    *("BUILD_BINARY", "BUILD_CUSTOM_PROTOBUF", "BUILD_SHARED_LIBS", "BUILD_TEST"),
    *("USE_BLAS", "USE_CUDA", "USE_DISTRIBUTED", "USE_GFLAGS", "USE_GLOO", "USE_ITT", "USE_KINETO"),
    *("USE_LEVELDB", "USE_LIGHTWEIGHT_DISPATCH", "USE_LITE_INTERPRETER_PROFILER", "USE_LMDB", "USE_MKLDNN"),
    *("USE_MPI", "USE_NNPACK", "USE_NUMA", "USE_NUMPY", "USE_OPENCV", "USE_OPENMP", "USE_ROCM"),
    *("USE_TENSORPIPE", "USE_VULKAN_SHADERC_RUNTIME", "USE_VULKAN_WRAPPER"),
)
# Parsing these takes most of each source's time, and PyTorch's own precompiled header leaves them out.
# A header that tests CPU_CAPABILITY must not be among them, since only the kernels define that.
_PRECOMPILED = (
    *("ATen/ATen.h", "ATen/Dispatch.h", "ATen/NativeFunctions.h", "ATen/TensorIterator.h"),
    *("ATen/core/dispatch/Dispatcher.h", "torch/custom_class.h", "torch/library.h"),
)
# These generated sources define again what the headers above declare.
_NOT_PRECOMPILED = ("aten/src/ATen/UfuncCPU_add.cpp", "aten/src/ATen/core/TensorMethods.cpp")
SELECTION = "selected_operators.yaml"  # in a selective build's folder
_NINJA_STATUS = re.compile(rb"\[(\d+)/(\d+)\] ")


def build_libtorch(mirror: str | None, jobs: int, report: Report) -> Path:
    """The folder with the build's `include` and `lib`. An interrupted build goes on where it stopped."""
    return _build("libtorch", None, mirror, jobs, report)


def build_selective(
    file: Path, operators: Collection[str], mirror: str | None, jobs: int, report: Report
) -> Path:
    """Like `build_libtorch`, in a folder for each list. `operators` are all that `file` selects."""
    require_dependencies(operators, file)
    require_packages(PACKAGES)
    selection = list_for_the_build(file, operators, prepare_source(mirror, lambda step: report(step, None)))
    name = f"selective-{hashlib.sha256(selection.encode()).hexdigest()[:16]}"
    return _build(name, selection, mirror, jobs, report)


def _build(name: str, selection: str | None, mirror: str | None, jobs: int, report: Report) -> Path:
    def fill(folder: Path) -> None:
        require_packages(PACKAGES)
        source = prepare_source(mirror, lambda step: report(step, None))
        work, log = folder / "work", folder / "build.log"
        environment = os.environ | {
            "BUILD_PYTORCH_MOBILE_WITH_HOST_TOOLCHAIN": "1",
            # PyTorch appends -O2, -O3 and warnings to any flags. This has clang drop them, to finish sooner.
            "CCC_OVERRIDE_OPTIONS": "#O0 +-w",
            "NINJA_STATUS": "[%f/%t] ",
            "PYTHONPATH": str(source),  # or the installed torch's `torchgen` would write the code
            "TMPDIR": str(work),
        }
        work.mkdir(exist_ok=True)
        configured = work / "configured"
        if not configured.exists():
            if selection:
                (folder / SELECTION).write_text(selection, encoding="utf-8")
            _run("Configuring", _configuration(source, work, folder), environment, log, report)
            configured.touch()
        # ninja counts these steps apart, so within the next step the share would rise and fall back.
        _run("Preparing", ["ninja", "-C", work, "build.ninja"], environment, log, report)
        _run("Compiling", ["ninja", "-C", work, f"-j{jobs}", "install"], environment, log, report)
        shutil.rmtree(work)

    return build_once(f"mobile/{RELEASE}/{name}", fill, resumes=True)


def _configuration(source: Path, work: Path, prefix: Path) -> list[str | Path]:
    selection = prefix / SELECTION
    settings = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_C_COMPILER": "clang",
        "CMAKE_CXX_COMPILER": "clang++",
        "CMAKE_INSTALL_PREFIX": prefix,
        "CMAKE_PROJECT_Torch_INCLUDE": _write_precompiling_script(work),
        "PYTHON_EXECUTABLE": sys.executable,
        "SELECTED_OP_LIST": selection if selection.exists() else "",
        "TRACING_BASED": "ON" if selection.exists() else "OFF",
        **dict.fromkeys(_ON, "ON"),
        **dict.fromkeys(_OFF, "OFF"),
    }
    return [
        "cmake",
        "-GNinja",
        "-S",
        source,
        "-B",
        work,
        *(f"-D{key}={value}" for key, value in settings.items()),
    ]


def _write_precompiling_script(work: Path) -> Path:
    """cmake reads it before PyTorch's target exists, so the calls are deferred."""
    headers = " ".join(f'"$<$<COMPILE_LANGUAGE:CXX>:<{name}$<ANGLE-R>>"' for name in _PRECOMPILED)
    sources = " ".join(f'"${{CMAKE_BINARY_DIR}}/{name}"' for name in _NOT_PRECOMPILED)
    calls = (
        f"target_precompile_headers torch_cpu PRIVATE {headers}",
        f"set_property SOURCE {sources} TARGET_DIRECTORY torch_cpu PROPERTY SKIP_PRECOMPILE_HEADERS ON",
    )
    script = work / "precompiling.cmake"
    script.write_text("".join(f"cmake_language(DEFER CALL {call})\n" for call in calls))
    return script


def _run(
    step: str, command: Sequence[str | Path], environment: dict[str, str], log: Path, report: Report
) -> None:
    report(step, None)
    with (
        log.open("ab", buffering=0) as kept,
        running(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment) as process,
    ):
        for line in process.stdout or ():
            kept.write(line)
            if status := _NINJA_STATUS.match(line):
                report(step, int(status[1]) / int(status[2]))
        if process.wait():
            raise UnavailableError(
                f"{step} PyTorch failed: {command[0]} {describe_exit(process.returncode)}. Its log is {log}."
            )
