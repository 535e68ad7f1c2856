"""`assetgen setup`"""

from collections.abc import Sequence
from pathlib import Path

import click

import assetgen
from assetgen.cli.options import PATH, json_option
from assetgen.cli.output import print_report, say, steps, working
from assetgen.devices.android.runtime import DEFAULT_FULL_VERSION, DEFAULT_VERSION, VERSIONS
from assetgen.devices.android.sim.machine import ABIS
from assetgen.documents.text import counted, megabytes
from assetgen.jobs.devices.setup import SelectiveSetupReport
from assetgen.jobs.report import Report


@click.group("setup")
def command() -> None:
    """Download or build what a device needs, into the user's cache."""


@command.command("android")
@click.option(
    "--version",
    type=click.Choice(VERSIONS),
    help=f"The library's release.  [default: {DEFAULT_VERSION}; with --full, {DEFAULT_FULL_VERSION}]",
)
@click.option("--full", is_flag=True, help="Use org.pytorch:pytorch_android, and not pytorch_android_lite.")
@click.option("--aar", type=PATH, metavar="FILE", help="Your own build of either library, in its place.")
@click.option("--sha256", metavar="HEX", help="Refuse the AAR unless it has this hash.")
@json_option
def android(version: str | None, full: bool, aar: Path | None, sha256: str | None, as_json: bool) -> None:
    """Build the runner for adb:SERIAL and avd:NAME.

    It takes a JDK and Maven, and the network only once. Runs use the runtime that was set up last.
    """
    report = assetgen.setup_android(version=version, full=full, aar=aar, sha256=sha256)
    _finish(
        report,
        as_json,
        f"Android devices now run {report.runtime} ({', '.join(report.abis)}).",
        report.warnings,
    )


@command.command("android-sim")
@click.option(
    "--abi", type=click.Choice(ABIS), help="Another one runs under QEMU.  [default: this machine's]"
)
@json_option
def android_sim(abi: str | None, as_json: bool) -> None:
    """Run the Android runtime that was set up last on this Linux machine.

    If there is none, it sets up PyTorch's full Android library 1.13.1. It takes a JDK, Maven and a C
    compiler, and the network only once.
    """
    with steps() as on_step:
        report = assetgen.setup_android_sim(abi=abi, on_step=on_step)
    text = f"{report.runtime} ({report.abi}) is ready. Use it with --device {report.device}."
    if report.unserved_imports:
        names = ", ".join(report.unserved_imports)
        text = f"These imports are not served. A call to one ends the run with its name: {names}.\n{text}"
    _finish(report, as_json, text)


@command.command("arm64")
@json_option
def arm64(as_json: bool) -> None:
    """Build the C++ runner against torch 2.1.0's ARM kernels.

    It runs under QEMU, or directly on an ARM Linux host.
    """
    with working("Building the arm64 runner"):
        report = assetgen.setup_arm64()
    _finish(report, as_json, f"Built {report.name}. Use it with {report.use}.")


@command.command("executorch")
@json_option
def executorch(as_json: bool) -> None:
    """Install ExecuTorch, to port cases to."""
    with working("Installing ExecuTorch"):
        report = assetgen.setup_executorch()
    _finish(
        report, as_json, f"Installed ExecuTorch for {report.path}\nUse it with `assetgen port {report.use}`."
    )


@command.command("ios")
@click.option(
    "--libtorch",
    type=PATH,
    required=True,
    metavar="DIR",
    help="The unpacked LibTorch-Lite pod, or a PyTorch checkout built for the simulator.",
)
@json_option
def ios(libtorch: Path, as_json: bool) -> None:
    """Build the C++ runner for iOS simulators."""
    with working("Building the simulator's runner"):
        report = assetgen.setup_ios(libtorch)
    _finish(
        report,
        as_json,
        f"Built {report.path} ({report.name})\n"
        f"Use it with {report.use}; `assetgen devices` lists the simulators.",
    )


@command.command("iree")
@json_option
def iree(as_json: bool) -> None:
    """Install IREE, to port cases to."""
    with working("Installing IREE"):
        report = assetgen.setup_iree()
    _finish(report, as_json, f"Installed IREE for {report.path}\nUse it with `assetgen port {report.use}`.")


@command.command("mobile")
@click.option("--libtorch", type=PATH, metavar="DIR", help="Link to your own lite build for this machine.")
@click.option("--release", metavar="X.Y.Z", help="The release of that build.  [default: its version.txt]")
@click.option("--selected-ops", type=PATH, metavar="FILE", help="Make the selective build of this list.")
@click.option("--mirror", metavar="URL", help="The Debian mirror to download from.  [default: apt's]")
@click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Compilers to run at once, of up to 1 GB each.  [default: one for each core]",
)
@json_option
def mobile(
    libtorch: Path | None,
    release: str | None,
    selected_ops: Path | None,
    mirror: str | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Build PyTorch's lite runtime, with Vulkan, for this machine.

    It compiles release 1.13.1 from Debian's source package, which takes 10 to 20 minutes on two cores.
    After Ctrl-C, the same command goes on where it stopped.
    """
    with steps() as on_step:
        report = assetgen.setup_mobile(
            libtorch=libtorch,
            release=release,
            selected_ops=selected_ops,
            mirror=mirror,
            jobs=jobs,
            on_step=on_step,
        )
    text = f"Built {report.name}. Use it with {report.use}."
    if isinstance(report, SelectiveSetupReport):
        text = f"{_describe_size(report)}\nPyTorch's build took the list as {report.selection}\n{text}"
    _finish(report, as_json, text, report.warnings)


def _describe_size(report: SelectiveSetupReport) -> str:
    operators, size = counted(report.operators, "operator"), megabytes(report.size)
    own = f"With {operators}, counting each overload, the linked library takes {size}"
    if report.whole_size is None:
        return f"{own}. Run `assetgen setup mobile` first to compare it with the whole build."
    share = report.size / report.whole_size
    return f"{own}, which is {share:.0%} of the whole build's {megabytes(report.whole_size)}."


@command.command("native")
@json_option
def native(as_json: bool) -> None:
    """Build the C++ runner against the installed torch."""
    with working("Building the native runner"):
        report = assetgen.setup_native()
    _finish(report, as_json, f"Built {report.path}\nUse it with {report.use}.")


@command.command("torch")
@click.argument("version")
@click.option("--python", help="The Python to install it for.  [default: this one]")
@json_option
def torch(version: str, python: str | None, as_json: bool) -> None:
    """Install another release of torch, to run on."""
    with working(f"Installing torch {version}"):
        report = assetgen.setup_torch(version, python=python)
    _finish(report, as_json, f"Installed {report.name} for {report.path}\nUse it with {report.use}.")


def _finish(report: Report, as_json: bool, text: str, warnings: Sequence[str] = ()) -> None:
    print_report(report, as_json, lambda report: say(text), warnings)
