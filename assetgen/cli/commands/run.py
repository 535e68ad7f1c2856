"""`assetgen run`"""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

import click

from assetgen.cli.options import (
    PATH,
    device_option,
    input_option,
    json_option,
    pattern_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import print_json, progress_bar, warn
from assetgen.cli.run_report import print_run
from assetgen.devices.registry import open_devices
from assetgen.errors import InputError
from assetgen.files import refuse_to_overwrite, write_atomically
from assetgen.operations.repro import write_repro
from assetgen.operations.run import DEFAULT_TIMEOUT, Shard, run_files
from assetgen.operations.selection import select_files
from assetgen.runs.junit import to_junit
from assetgen.runs.record import save_run, to_document
from assetgen.runs.results import Run
from assetgen.workspace import Workspace


def _parse_shard(context: click.Context, parameter: click.Parameter, text: str | None) -> Shard | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}.")
    return Shard(int(match[1]), int(match[2]))


@click.command("run")
@click.argument("targets", nargs=-1, metavar="[SET|NAME|PATH]...")
@device_option
@pattern_option
@input_option
@click.option(
    "--shard", metavar="I/N", callback=_parse_shard, help="Run only the Ith of N shares of the files."
)
@timeout_option(DEFAULT_TIMEOUT, "each case")
@click.option("--strict", is_flag=True, help="Fail on unsupported cases too.")
@click.option("--junit", type=PATH, metavar="FILE", help="Also write a JUnit XML report.")
@click.option("--repro-dir", type=PATH, metavar="DIR", help="Write a folder here that repeats each failure.")
@workspace_option
@json_option
@click.pass_context
def command(
    context: click.Context,
    targets: tuple[str, ...],
    device_ids: tuple[str, ...],
    pattern: str,
    input_files: tuple[Path, ...],
    shard: Shard | None,
    timeout: float,
    strict: bool,
    junit: Path | None,
    repro_dir: Path | None,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Run assets or any .ptl files, and check their outputs.

    With no target, the workspace's assets run. Anyone else's model is called with its first bundled
    input, else with no arguments, else with --input.
    """
    files = select_files(targets, workspace)
    refuse_to_overwrite(junit, [*files, *input_files])
    _check_destinations(junit, repro_dir)
    with contextlib.ExitStack() as stack:
        with progress_bar() as progress:
            task = progress.add_task("Running", total=None)
            run = run_files(
                files,
                stack.enter_context(open_devices(device_ids, warn)),
                pattern=pattern,
                input_files=input_files,
                shard=shard,
                timeout=timeout,
                strict=strict,
                on_result=lambda _, total: progress.update(task, total=total, advance=1),
            )
        # These run last to first, then the devices close. A closed pipe or a full disk costs only one.
        if repro_dir:
            stack.callback(_write_repros, run, repro_dir, input_files, timeout)
        if junit:
            stack.callback(write_atomically, junit, to_junit(run))
        _record(run, workspace)
        if as_json:
            print_json(to_document(run))
        else:
            print_run(run)
    context.exit(run.exit_status)


def _check_destinations(junit: Path | None, repro_dir: Path | None) -> None:
    """Before a run that may be long."""
    if junit and junit.is_dir():
        raise InputError(f"--junit takes a file's name, and {junit} is a folder.")
    if repro_dir and repro_dir.exists() and not repro_dir.is_dir():
        raise InputError(f"--repro-dir takes a folder's name, and {repro_dir} is a file.")


def _record(run: Run, workspace: Workspace) -> None:
    try:
        warn(f"Recorded in {save_run(run, workspace)}")
    except InputError as error:
        warn(f"The run was not recorded. {error}")  # the verdicts are what was asked for


def _write_repros(run: Run, parent: Path, input_files: Sequence[Path], timeout: float) -> None:
    failures = [result for result in run.results if result.evidence]
    folders = [write_repro(result, parent, input_files=input_files, timeout=timeout) for result in failures]
    for folder in folders:
        warn(f"Wrote {folder}")
