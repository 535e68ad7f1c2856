"""`assetgen fix`"""

from dataclasses import asdict
from pathlib import Path

import click

from assetgen.cli.commands.check import print_findings, runtime_option, selective_build_option
from assetgen.cli.options import PATH, json_option
from assetgen.cli.output import print_json, say
from assetgen.compatibility.messages import Compared, Failed, NotCompared
from assetgen.operations.check import choose_profile
from assetgen.operations.fix import Fix, fix_model
from assetgen.text import counted

_OUTCOMES = {Compared: "same", NotCompared: "not compared", Failed: "failed"}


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
@click.pass_context
def command(
    context: click.Context,
    file: Path,
    output: Path,
    runtime: str,
    selective_build: Path | None,
    input_files: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Repair a model for a runtime, into a new file.

    The file is written only if it passes `check` and its outputs have not changed.
    """
    profile = choose_profile(runtime, selective_build)
    fix = fix_model(file, output, profile, input_files)
    if as_json:
        print_json(
            {
                "runtime": profile.name,
                "output": str(output) if fix.is_written else None,
                "steps": fix.steps,
                "setbacks": fix.setbacks,
                "findings": [asdict(finding) for finding in fix.findings],
                "comparison": {"outcome": _OUTCOMES[type(fix.comparison)], **asdict(fix.comparison)},
            }
        )
    else:
        _print_fix(fix, file, output, profile.name)
    context.exit(0 if fix.is_written else 1)


def _print_fix(fix: Fix, file: Path, output: Path, runtime: str) -> None:
    for line in (*fix.steps, *fix.setbacks):
        say(line)
    print_findings(fix.findings)
    comparison = fix.comparison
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
        else:
            say(f"The outputs were not compared: {comparison.reason}.", "yellow")
        say(f"Wrote {output}, which fits {runtime}.", "bold")
