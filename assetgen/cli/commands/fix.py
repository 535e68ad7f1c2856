"""`assetgen fix`"""

from pathlib import Path

import click

import assetgen
from assetgen.api.fix import FixReport
from assetgen.cli.commands.check import print_findings, runtime_option, selective_build_option
from assetgen.cli.options import PATH, json_option
from assetgen.cli.output import conclude, print_json, say
from assetgen.compatibility.messages import Compared, Failed
from assetgen.documents.text import counted


@click.command("fix")
@click.argument("file", type=PATH)
@click.option("--output", type=PATH, required=True, metavar="FILE", help="Write the repaired model here.")
@runtime_option
@selective_build_option
@click.option(
    "--input",
    "input_files",
    type=PATH,
    multiple=True,
    metavar="FILE.npy",
    help="An argument of `forward` to compare outputs on; one for each.  [default: the bundled inputs]",
)
@json_option
def command(
    file: Path,
    output: Path,
    runtimes: tuple[str, ...],
    selective_build: Path | None,
    input_files: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Repair a model for a runtime, into a new file.

    The file is written only if it passes `check` and its outputs have not changed.
    """
    report = assetgen.fix(file, output, runtime=runtimes, selected_ops=selective_build, inputs=input_files)
    if as_json:
        print_json(report.to_dict())
    else:
        _print_fix(report, file, output, " and ".join(profile.name for profile in report.profiles))
    conclude(report.exit_status)


def _print_fix(fix: FixReport, file: Path, output: Path, runtime: str) -> None:
    for line in (*fix.steps, *fix.setbacks):
        say(line)
    print_findings(fix.findings)
    comparison = fix.comparison
    if fix.is_written and fix.caveats:
        runtime += f" ({'; '.join(fix.caveats)})"
    if not fix.is_written:
        reason = comparison.reason if isinstance(comparison, Failed) else "the errors above remain"
        say(f"Could not fix {file} for {runtime}: {reason}. Nothing was written.", "bold")
    elif not fix.steps:
        say(f"{file} fits {runtime} as it is; {output} is a copy.", "bold")
    else:
        if isinstance(comparison, Compared):
            inputs = "with no arguments"
            if comparison.inputs != "none":
                inputs = f"on {counted(comparison.runs, f'{comparison.inputs} input')}"
            say(f"The outputs agree {inputs}; the largest difference is {comparison.worst_error:.3g}.")
            if len(comparison.methods) > 1:
                say(f"That covers the methods {', '.join(comparison.methods)}.")
            for reason in comparison.not_compared:
                say(f"Not compared, and perhaps changed, is the method {reason}.", "yellow")
        else:
            say(f"The outputs were not compared: {comparison.reason}.", "yellow")
        say(f"Wrote {output}, which fits {runtime}.", "bold")
