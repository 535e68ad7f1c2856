"""The C++ runner's source, which several devices each compile against their own torch."""

import hashlib
import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from assetgen.errors import UnavailableError
from assetgen.system.processes import run_tool, scratch_folder

BUILD_TIMEOUT = 900.0
EXECUTABLE = "assetgen-runner"
GET_A_COMPILER = "install g++ or clang++, or name one in CXX"
SOURCES = Path(__file__).parent / "runners" / "cpp"


def compiler_arguments(
    include: Path, torch_version: str, output: Path, *, runtime: str | None = None, source: str = "runner.cpp"
) -> list[str | Path]:
    """What every build shares. Libraries go after these. By default the runtime is `torch-VERSION`."""
    runtime = runtime or f"torch-{torch_version}"
    name = f'-DASSETGEN_RUNTIME="{runtime}"'
    return ["-std=c++17", "-O1", "-pthread", name, "-isystem", include, SOURCES / source, "-o", output]


def host_compiler(default: str = "c++") -> list[str]:
    command = os.environ.get("CXX", "")
    try:
        return shlex.split(command) or [default]
    except ValueError:  # an open quote, so at best a path
        return [command]


def compile_with(compiler: Sequence[str], arguments: Sequence[str | Path]) -> None:
    if not shutil.which(compiler[0]):
        raise UnavailableError(f"There is no C++ compiler {compiler[0]}; {GET_A_COMPILER}.")
    with scratch_folder("compiler") as scratch:
        run_tool([*compiler, *arguments], timeout=BUILD_TIMEOUT, scratch=scratch)


def shared_torch_arguments(libraries: Path) -> list[str | Path]:
    """Links to the libraries of a wheel."""
    return ["-L", libraries, "-ltorch_cpu", "-lc10", "-Xlinker", "-rpath", "-Xlinker", libraries]


def fingerprint(*settings: str) -> str:
    """Changes with the source, so that an upgrade never runs an old build."""
    sources = [file.read_bytes() for file in sorted(SOURCES.iterdir()) if file.suffix in (".cpp", ".h")]
    return hashlib.sha256(repr([sources, settings]).encode()).hexdigest()[:16]
