"""`assetgen fix`"""

from pathlib import Path

import click

from assetgen.cli.commands.check import print_findings, runtime_option, selective_build_option
from assetgen.cli.options import PATH, check_option, input_option, json_option, workspace_option
from assetgen.cli.output import print_report, say
from assetgen.cli.proofs import (
    print_comparison,
    print_devices,
    print_rewrites,
    proof_device_option,
    unproven_option,
)
from assetgen.compatibility.messages import Compared, Failed, NotCompared
from assetgen.jobs.models.fix import FixReport, fix


@click.command("fix")
@click.argument("file", type=PATH)
@click.option("--output", type=PATH, required=True, metavar="FILE", help="Write the repaired model here.")
@runtime_option
@selective_build_option
@input_option
@proof_device_option
@check_option
@unproven_option
@workspace_option
@json_option
def command(
    file: Path,
    output: Path,
    runtimes: tuple[str, ...],
    selective_build: Path | None,
    input_files: tuple[str, ...],
    device_ids: tuple[str, ...],
    check: str | None,
    allow_unproven: bool,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Repair a model for a runtime, into a new file.

    Operators that the runtime lacks, or gets wrong, are rewritten with others. The file is written only if it
    passes `check` and its outputs have not changed. They are compared on --input, or else on the bundled
    inputs. With neither, nothing is proved, and the exit status is 1.
    """
    report = fix(
        file,
        output,
        runtime=runtimes,
        selected_ops=selective_build,
        inputs=input_files,
        devices=device_ids,
        check=check,
        allow_unproven=allow_unproven,
        workspace=workspace,
    )
    print_report(report, as_json, lambda report: _print(report, file, output))


def _print(report: FixReport, file: Path, output: Path) -> None:
    runtime = " and ".join(profile.name for profile in report.profiles)
    for line in (*report.steps, *report.setbacks):
        say(line)
    print_findings(report.findings)
    print_rewrites(report.rewrites)
    comparison = report.comparison
    if isinstance(comparison, Compared) and report.steps:
        print_comparison(comparison)
    elif isinstance(comparison, Compared):
        say("The model runs on this machine, whose outputs are the reference.")
    print_devices(report.devices)
    if not report.is_written:
        failures = [proof.failure for proof in report.devices if not proof.has_passed]
        reason = comparison.reason if isinstance(comparison, Failed) else "; ".join(failures)
        reason = reason or "the errors above remain"
        say(f"Could not fix {file} for {runtime}: {reason}. Nothing was written.", "bold")
        return
    if report.caveats:
        runtime += f" ({'; '.join(report.caveats)})"
    if report.is_unproven and isinstance(comparison, NotCompared):
        say(f"The outputs were not compared: {comparison.reason}.", "yellow")
    if report.steps:
        say(f"Wrote {output}, which fits {runtime}.", "bold")
    else:
        say(f"{file} fits {runtime} as it is; {output} is a copy.", "bold")
    if report.is_unproven:
        advice = "" if report.ok else " Give --input, or accept that with --allow-unproven."
        say(f"Nothing proves that it gives the same outputs.{advice}", "yellow")
