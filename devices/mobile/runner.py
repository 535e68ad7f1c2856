"""Links the C++ runner to a lite build, and remembers which one the `mobile` device uses."""

import json
import re
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from assetgen.devices.cpp_runner import (
    BUILD_TIMEOUT,
    EXECUTABLE,
    compile_with,
    compiler_arguments,
    fingerprint,
    host_compiler,
)
from assetgen.devices.debian import require_packages
from assetgen.devices.libtorch import MOBILE_DEFINITIONS, WHOLE_ARCHIVES, Libtorch, find_libtorch
from assetgen.devices.local import build_program, find_program
from assetgen.devices.mobile.build import SELECTION, Report, build_libtorch, build_selective
from assetgen.devices.mobile.source import RELEASE
from assetgen.errors import InputError, UnavailableError
from assetgen.system.cache import cache_folder, find_cached
from assetgen.system.custom_operators import LITE, libraries_for
from assetgen.system.files import sha256_of, write_atomically
from assetgen.system.processes import run_tool, scratch_folder

SET_UP = "run `assetgen setup mobile`"

_PROBE = "assetgen-probe"
# These come from the system unless the build has its own. Where an object file is named, only a build that
# has that file needs the library.
_SYSTEM_LIBRARIES = {"XNNPACK": "OpContext.cpp.o", "cpuinfo": "", "pthreadpool": "", "vulkan": "spv.cpp.o"}


@dataclass(frozen=True)
class MobileRunner:
    executable: Path
    libtorch: Libtorch
    is_custom: bool

    @property
    def is_selective(self) -> bool:
        return not self.is_custom and (self.libtorch.folder / SELECTION).exists()

    @property
    def runtime(self) -> str:
        kind = "+custom" if self.is_custom else "+selective" if self.is_selective else ""
        return f"lite-{self.libtorch.release}{kind}"


def set_up_debians(mirror: str | None, jobs: int, report: Report) -> MobileRunner:
    libtorch = Libtorch(build_libtorch(mirror, jobs, report), RELEASE)
    report("Linking the runner", None)
    return _set_up(libtorch, is_custom=False)


def set_up_selective(
    file: Path, operators: Collection[str], mirror: str | None, jobs: int, report: Report
) -> MobileRunner:
    libtorch = Libtorch(build_selective(file, operators, mirror, jobs, report), RELEASE)
    report("Linking the runner", None)
    return _set_up(libtorch, is_custom=False)


def set_up_custom(folder: Path, release: str | None = None) -> MobileRunner:
    if release is not None and not re.fullmatch(r"\d+\.\d+\.\d+", release):
        raise InputError(f"{release!r} is not a release; write all three numbers, as in 2.1.0.")
    found = find_libtorch(folder)
    if found is None:
        raise InputError(
            f"{folder} has no lib/libtorch_cpu.a with include beside it; give the folder that PyTorch's "
            "scripts/build_mobile.sh installs into, or the checkout."
        )
    if not (release or found.release):
        raise InputError(f"No version.txt says which release {folder} is; name it with --release.")
    require_packages({"binutils": "ar"})
    if "register_prim_ops_fulljit.cpp.o" in _objects(found):
        raise InputError(f"{folder} has the full interpreter; build it again with BUILD_LITE_INTERPRETER=1.")
    return _set_up(Libtorch(found.folder, release or found.release), is_custom=True)


def find_runner() -> MobileRunner | None:
    try:
        name, folder, release, is_custom = json.loads(_choice_file().read_bytes())
        executable, libtorch = find_program(name, EXECUTABLE), Libtorch(Path(folder), release)
        return MobileRunner(executable, libtorch, is_custom) if executable else None
    except (OSError, TypeError, ValueError):
        return None


def require_runner() -> MobileRunner:
    if runner := find_runner():
        return runner
    raise UnavailableError(f"The mobile runner is not built for this release of assetgen; {SET_UP}.")


def build_probe() -> Path:
    """A program that reports what the build in use has."""
    return link_program(require_runner(), "probe.cpp", _PROBE)


def find_whole_build() -> Libtorch | None:
    folder = find_cached(f"mobile/{RELEASE}/libtorch")
    return Libtorch(folder, RELEASE) if folder else None


def linked_size(libtorch: Libtorch) -> int:
    """The bytes that a build adds to a program, once the linker has dropped what nothing reaches.

    The archives say nothing of that: a selective build compiles every kernel, and only registers fewer.
    """
    record = libtorch.folder / "linked-size"
    if not record.exists():
        with scratch_folder("size") as folder:
            program = folder / EXECUTABLE
            arguments = compiler_arguments(libtorch.include, str(libtorch.release), program)
            compile_with(compiler(), [*arguments, *link_arguments(libtorch), "-Wl,--gc-sections,--strip-all"])
            write_atomically(record, str(program.stat().st_size))
    return int(record.read_bytes())


def link_arguments(libtorch: Libtorch) -> list[str | Path]:
    """What follows the sources, for any program on this build."""
    objects, archives = _objects(libtorch), libtorch.archives
    system = [
        name
        for name, witness in _SYSTEM_LIBRARIES.items()
        if (not witness or witness in objects) and f"lib{name}.a" not in [file.name for file in archives]
    ]
    whole = [file for file in archives if file.name in WHOLE_ARCHIVES]
    others = [file for file in archives if file not in whole]
    return [
        *MOBILE_DEFINITIONS,
        *(["-DASSETGEN_VULKAN"] if "vulkan" in system else []),
        "-Wl,--whole-archive",
        *whole,
        "-Wl,--no-whole-archive,--start-group",
        *others,
        "-Wl,--end-group",
        *(f"-l{name}" for name in (*system, "dl")),
    ]


def compiler() -> list[str]:
    return host_compiler("clang++" if shutil.which("clang++") else "c++")


def link_program(runner: MobileRunner, source: str, program: str, extra_sources: Sequence[Path] = ()) -> Path:
    """A program on the same build as `runner`, with the project's custom operators."""
    libtorch, runtime = runner.libtorch, runner.runtime
    added = [*extra_sources, *libraries_for(LITE)]

    def fill(folder: Path) -> None:
        release, output = str(libtorch.release), folder / program
        arguments = compiler_arguments(libtorch.include, release, output, runtime=runtime, source=source)
        # Nothing refers to a library of operators, which registers them in static constructors.
        whole: list[str | Path] = (
            ["-Wl,--whole-archive,--no-as-needed", *added, "-Wl,--no-whole-archive"] if added else []
        )
        compile_with(compiler(), [*arguments, *whole, *link_arguments(libtorch)])

    key = fingerprint(source, runtime, *libtorch.stamps, *map(sha256_of, added))
    return build_program(f"mobile/programs/{key}", program, fill)


def _set_up(libtorch: Libtorch, *, is_custom: bool) -> MobileRunner:
    unlinked = MobileRunner(Path(), libtorch, is_custom)
    executable = link_program(unlinked, "runner.cpp", EXECUTABLE)
    name = executable.parent.relative_to(cache_folder())
    choice = [str(name), str(libtorch.folder), libtorch.release, is_custom]
    write_atomically(_choice_file(), json.dumps(choice))
    return replace(unlinked, executable=executable)


def _objects(libtorch: Libtorch) -> set[str]:
    try:
        listing = run_tool(["ar", "t", libtorch.main_archive], timeout=BUILD_TIMEOUT)
    except UnavailableError as error:
        raise InputError(f"Cannot read {libtorch.main_archive} as a library; build it again.") from error
    return {Path(line).name for line in listing.splitlines()}


def _choice_file() -> Path:
    return cache_folder() / "mobile" / f"chosen-{fingerprint()}.json"
