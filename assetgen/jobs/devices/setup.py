"""`assetgen setup`: downloads or builds what a device needs, into the user's cache."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from assetgen.compatibility.runtimes import find_built_in
from assetgen.compatibility.selective_build import narrow
from assetgen.devices import arm64, native
from assetgen.devices.android import runtime as android
from assetgen.devices.android.aar import is_full
from assetgen.devices.android.sim.machine import ABIS
from assetgen.devices.android.sim.provider import device_id
from assetgen.devices.android.sim.simulator import set_up_simulator
from assetgen.devices.debian import install_command, missing_packages
from assetgen.devices.host import install_torch
from assetgen.devices.ios import runner as ios
from assetgen.devices.mobile import runner as mobile
from assetgen.devices.mobile.build import SELECTION
from assetgen.devices.mobile.provider import DRIVER
from assetgen.devices.mobile.source import RELEASE
from assetgen.errors import InputError, UnavailableError
from assetgen.jobs.arguments import AnyPath, open_project, require_choice
from assetgen.jobs.report import Report
from assetgen.porting.environments import install
from assetgen.system.custom_operators import LITE, libraries_for

OnStep = Callable[[str, float | None], None]


@dataclass(frozen=True)
class SetupReport(Report):
    name: str  # of what was built or installed
    path: Path  # its runner, or its Python
    use: str  # the option that chooses it, such as "--device native"
    warnings: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "path": str(self.path), "use": self.use}


@dataclass(frozen=True, kw_only=True)
class SelectiveSetupReport(SetupReport):
    operators: int  # counting each overload
    selection: Path  # the list as PyTorch's build took it
    size: int  # in bytes, of the stripped runner with only the code that it reaches
    whole_size: int | None  # the same for the whole build, if that is set up

    def to_dict(self) -> dict[str, Any]:
        sizes = {"size": self.size, "whole_size": self.whole_size}
        return super().to_dict() | {"operators": self.operators, "selection": str(self.selection), **sizes}


@dataclass(frozen=True)
class AndroidSetupReport(Report):
    runtime: str
    sha256: str  # of its AAR
    abis: tuple[str, ...]
    folder: Path
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"runtime": self.runtime, "sha256": self.sha256, "abis": self.abis, "folder": str(self.folder)}


@dataclass(frozen=True)
class AndroidSimSetupReport(Report):
    device: str
    runtime: str
    abi: str
    unserved_imports: tuple[str, ...]  # a call to one of these ends a run

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def setup_android(
    *, version: str | None = None, full: bool = False, aar: AnyPath | None = None, sha256: str | None = None
) -> AndroidSetupReport:
    """Build the runner for "adb:SERIAL" and "avd:NAME". Runs use the runtime that was set up last.

    Returns an `AndroidSetupReport`.

    - `version` is the library's release.
    - `full` chooses org.pytorch:pytorch_android in place of pytorch_android_lite.
    - `aar` is your own build of either library.
    - `sha256` is the hash that the AAR must have.
    """
    require_choice("version", version, android.VERSIONS)
    if sha256 is not None:
        sha256 = sha256.lower()
        if not re.fullmatch("[0-9a-f]{64}", sha256):
            raise InputError("--sha256 takes 64 hexadecimal digits, as `sha256sum FILE` prints them.")
    if aar and full and not is_full(Path(aar)):
        raise InputError(f"{aar} is not the full library; leave out --full, which --aar does not need.")
    if aar:
        runtime = android.set_up_custom(Path(aar), sha256, version)
    else:
        runtime = android.set_up_official(version, sha256, full=full)
    warnings = []
    if not (aar or sha256 or runtime.name in android.PINNED):
        warnings.append(
            "assetgen has no pinned hash for this AAR, so it trusts the first download and holds later ones "
            f"to it. Pin it on other machines with --sha256 {runtime.sha256}"
        )
    return AndroidSetupReport(
        runtime.name, runtime.sha256, tuple(runtime.abis), runtime.folder, tuple(warnings)
    )


def setup_android_sim(
    *, abi: str | None = None, on_step: OnStep = lambda step, share: None
) -> AndroidSimSetupReport:
    """Prepare this Linux machine to run the Android runtime that was set up last, or else the full 1.13.1.

    An `abi` other than this machine's runs under QEMU. `on_step` is called with the name of each step, and
    None, since the share that is done is not known.

    Returns an `AndroidSimSetupReport` with the `device` to run on.
    """
    require_choice("ABI", abi, ABIS)
    simulator = set_up_simulator(abi, lambda step: on_step(step, None))
    machine = simulator.machine
    return AndroidSimSetupReport(
        device_id(machine), simulator.runtime.name, machine.abi, tuple(simulator.unserved_imports)
    )


def setup_arm64() -> SetupReport:
    """Build the C++ runner against torch 2.1.0's ARM kernels, for the device "arm64"."""
    return SetupReport(arm64.RUNTIME, arm64.build_runner(), "--device arm64")


def setup_executorch() -> SetupReport:
    """Install ExecuTorch in an environment of its own, for `port`."""
    return SetupReport("ExecuTorch", install("executorch"), "--to executorch")


def setup_ios(libtorch: AnyPath) -> SetupReport:
    """Build the C++ runner for iOS simulators.

    `libtorch` is the unpacked LibTorch-Lite pod, or a PyTorch checkout that was built for the simulator.
    """
    runner = ios.build_runner(Path(libtorch))
    name = f"{runner.architecture}, LibTorch-Lite {runner.torch_version}"
    return SetupReport(name, runner.executable, "--device ios:NAME")


def setup_iree() -> SetupReport:
    """Install IREE in an environment of its own, for `port`."""
    return SetupReport("IREE", install("iree"), "--to iree")


def setup_mobile(
    *,
    libtorch: AnyPath | None = None,
    release: str | None = None,
    selected_ops: AnyPath | None = None,
    mirror: str | None = None,
    jobs: int | None = None,
    on_step: OnStep = lambda step, share: None,
) -> SetupReport:
    """Build PyTorch's lite runtime 1.13.1, with Vulkan, from Debian's source, for the device "mobile".

    The project's `libraries` that are for a static build are linked in.

    - `libtorch` is your own lite build to link to instead, and `release` is the release of that build.
    - `selected_ops` is a list of operators, to make that selective build beside the whole one. The report is
      then a `SelectiveSetupReport`, with the `size` and the `whole_size`.
    - `mirror` is the Debian mirror to download from. The default is apt's.
    - `jobs` is the number of compilers to run at once. The default is one for each core.
    - `on_step` is called with the name of each step, and the share of it that is done if that is known.
    """
    if sys.platform != "linux":
        raise UnavailableError("The mobile device needs Linux. On a Mac, use ios:NAME or avd:NAME.")
    if release and not libtorch:
        raise InputError("--release names the release of your own build, so it needs --libtorch.")
    if jobs is not None and jobs < 1:
        raise InputError("The number of jobs must be at least 1.")
    if libtorch and selected_ops:
        raise InputError(
            "Give --libtorch for a build that you made, or --selected-ops to make one, not both."
        )
    libraries = open_project().libraries
    jobs = jobs or len(os.sched_getaffinity(0))
    if selected_ops:
        return _set_up_selective(Path(selected_ops), mirror, jobs, on_step)
    if libtorch:
        runner = mobile.set_up_custom(Path(libtorch), release)
    else:
        runner = mobile.set_up_debians(mirror, jobs, on_step)
    warnings = []
    if libraries and not libraries_for(LITE):
        warnings.append(
            "None of the project's libraries is for a static lite build, so none is linked. "
            f"Compile one into an archive against {runner.libtorch.include}, and add it to `libraries`."
        )
    if missing := missing_packages(DRIVER):
        warnings.append(f"Vulkan cases need a driver. For one that needs no GPU:\n{install_command(missing)}")
    return SetupReport(runner.runtime, runner.executable, "--device mobile", tuple(warnings))


def _set_up_selective(file: Path, mirror: str | None, jobs: int, on_step: OnStep) -> SelectiveSetupReport:
    profile = narrow(find_built_in(f"lite-{RELEASE}"), file)
    if profile.selection is None:
        raise InputError(f"{file} selects every operator; leave out --selected-ops for the whole build.")
    operators = sorted(filter(profile.selects, profile.operators))
    known = {name.partition(".")[0] for name in operators}
    lacking = sorted({name.partition(".")[0] for name in profile.selection} - known)
    runner = mobile.set_up_selective(file, operators, mirror, jobs, on_step)
    on_step("Measuring", None)
    whole = mobile.find_whole_build()
    return SelectiveSetupReport(
        runner.runtime,
        runner.executable,
        "--device mobile",
        (f"PyTorch {RELEASE} has none of these: {', '.join(lacking)}.",) if lacking else (),
        operators=len(operators),
        selection=runner.libtorch.folder / SELECTION,
        size=mobile.linked_size(runner.libtorch),
        whole_size=mobile.linked_size(whole) if whole else None,
    )


def setup_native() -> SetupReport:
    """Build the C++ runner against the installed torch, for the device "native"."""
    return SetupReport("the native runner", native.build_runner(), "--device native")


def setup_torch(version: str, *, python: AnyPath | None = None) -> SetupReport:
    """Install another release of torch, for the device "host:VERSION". `python` defaults to this one."""
    executable = install_torch(version, os.fspath(python or sys.executable))
    return SetupReport(f"torch {version}", executable, f"--device host:{version}")
