"""`assetgen optimize`"""

from collections import Counter
from pathlib import Path

import click

from assetgen.cli.commands.check import print_findings, runtime_option
from assetgen.cli.options import PATH, check_option, input_option, json_option, workspace_option
from assetgen.cli.output import print_report, say
from assetgen.cli.proofs import (
    change_in_time,
    print_comparison,
    print_devices,
    print_rewrites,
    proof_device_option,
    unproven_option,
)
from assetgen.compatibility.messages import Compared
from assetgen.documents.text import counted
from assetgen.jobs.models.optimize import OptimizeReport, optimize
from assetgen.optimizing.records import CPU, VULKAN, XNNPACK, PassResults, Placement

_NAMES = {XNNPACK: "XNNPACK", VULKAN: "Vulkan", CPU: "the CPU"}
_MODULES_SHOWN = 3


@click.command("optimize")
@click.argument("model", type=PATH)
@click.option("--for", "backend", type=click.Choice([XNNPACK, VULKAN]), required=True, help="The back end.")
@click.option("--output", type=PATH, required=True, metavar="FILE", help="Write the optimized model here.")
@input_option
@runtime_option
@proof_device_option
@check_option
@unproven_option
@workspace_option
@json_option
def command(
    model: Path,
    backend: str,
    output: Path,
    input_files: tuple[str, ...],
    runtimes: tuple[str, ...],
    device_ids: tuple[str, ...],
    check: str | None,
    allow_unproven: bool,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Optimize a model for XNNPACK or Vulkan, and prove that its outputs stay the same.

    MODEL is full TorchScript, or a .ptl file with its source. The outputs are compared on --input, or else on
    the bundled inputs. A pass that changes them is left out. A Vulkan model is proved on --device, or else on
    `mobile`.
    """
    report = optimize(
        model,
        output,
        backend=backend,
        inputs=input_files,
        runtime=runtimes,
        devices=device_ids,
        check=check,
        allow_unproven=allow_unproven,
        workspace=workspace,
    )
    print_report(report, as_json, _print)


def _print(report: OptimizeReport) -> None:
    for step in report.steps:
        say(step)
    print_rewrites(report.rewrites)
    for retreat in report.retreats:
        extent = f" for {counted(retreat.calls, 'call')}" if retreat.calls else ""
        say(f"Left out {retreat.left_out}{extent}. With it: {retreat.failure}.", "yellow")
        if retreat.layer:
            say(f"  The first wrong layer was {retreat.layer}.", "yellow")
    if report.passes:
        _print_passes(report.passes, report.backend)
    print_findings(report.findings)
    if isinstance(report.comparison, Compared):
        print_comparison(
            report.comparison, ", with the CPU standing in for Vulkan" * (report.backend == VULKAN)
        )
    print_devices(report.devices)
    target = _NAMES[report.backend]
    if report.output is None:
        say(f"Could not optimize {report.file} for {target}: {report.failure}. Nothing was written.", "bold")
        if report.unproven:
            say("Give --input, or go without the proof with --allow-unproven.")
        return
    if report.milliseconds_after is not None:
        say(f"On this machine {change_in_time(report.milliseconds_before, report.milliseconds_after)}.")
    say(f"The file has {report.bytes_after:,} bytes, and had {report.bytes_before:,}.")
    caveats = f" ({'; '.join(report.caveats)})" if report.caveats else ""
    say(
        f"Wrote {report.output}, which fits {' and '.join(each.name for each in report.profiles)}{caveats}.",
        "bold",
    )
    if report.unproven:
        say(f"Nothing proves that it gives the same outputs: {report.unproven}.", "yellow")


def _print_passes(passes: PassResults, backend: str) -> None:
    if passes.batch_norms:
        say(f"Folded {passes.folded_batch_norms:,} of {counted(passes.batch_norms, 'batch norm')}.")
    say(f"Packed {passes.packed_layers:,} of {passes.layers:,} convolutions and linear layers.")
    for place in (backend, CPU):
        calls = Counter(_short_name(each) for each in passes.placements if each.backend == place)
        if calls:
            listed = ", ".join(f"{name} ({count:,})" for name, count in calls.most_common())
            say(f"On {_NAMES[place]}: {listed}.")
    for reason in dict.fromkeys(each.reason for each in passes.placements if each.reason):
        kept = [each for each in passes.placements if each.reason == reason]
        modules = list(dict.fromkeys(each.module for each in kept if each.module))
        shown = [*modules[:_MODULES_SHOWN], "..."] if len(modules) > _MODULES_SHOWN else modules
        names = ", ".join(dict.fromkeys(map(_short_name, kept)))
        where = f" (in {', '.join(shown)})" if shown else ""
        say(f"  {names}{where}: {reason}.")
    if backend == VULKAN:
        say(f"The code has {counted(passes.transfers, 'transfer')} between the CPU and the GPU.")


def _short_name(placement: Placement) -> str:
    return placement.operator.partition("::")[2].partition(".")[0]
