"""`assetgen run`"""

import re
from pathlib import Path

import click

from assetgen.cli.options import (
    PATH,
    call_option,
    check_option,
    device_option,
    expected_option,
    input_option,
    json_option,
    method_option,
    pattern_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import conclude, print_json, progress_bar, warn
from assetgen.cli.run_report import print_run, warn_of_run
from assetgen.errors import InputError
from assetgen.jobs.runs.run import DEFAULT_TIMEOUT, Shard, is_device_id, run


def _parse_shard(context: click.Context, parameter: click.Parameter, text: str | None) -> Shard | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match:
        raise InputError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}.")
    return Shard(int(match[1]), int(match[2]))


class _RunCommand(click.Command):
    def parse_args(self, context: click.Context, words: list[str]) -> list[str]:
        """`--pool A B` means `--pool A --pool B`. Click has no option with a varying number of values."""
        spelled: list[str] = []
        for word in words:
            if spelled[-2:-1] == ["--pool"] and is_device_id(word):
                spelled.append("--pool")
            spelled.append(word)
        return super().parse_args(context, spelled)


@click.command("run", cls=_RunCommand)
@click.argument("targets", nargs=-1, metavar="[SET|NAME|PATH]...")
@device_option
@click.option(
    "--pool",
    multiple=True,
    metavar="ID...",
    help="Like devices that share the files between them, and count as one.",
)
@pattern_option
@input_option
@expected_option
@method_option
@call_option
@check_option
@click.option(
    "--shard", metavar="I/N", callback=_parse_shard, help="Run only the Ith of N shares of the files."
)
@timeout_option(DEFAULT_TIMEOUT, "each case")
@click.option("--strict", is_flag=True, help="Fail on unsupported cases too.")
@click.option(
    "--failed", is_flag=True, help="Run only what failed in the last run, with its devices and options."
)
@click.option("--repeat", type=int, default=1, metavar="N", help="Run each case N times, to find flaky ones.")
@click.option("--label", metavar="TEXT", help="A name for this run, for `results`.")
@click.option("--junit", type=PATH, metavar="FILE", help="Also write a JUnit XML report.")
@click.option("--repro-dir", type=PATH, metavar="DIR", help="Write a folder here that repeats each failure.")
@workspace_option
@json_option
def command(
    targets: tuple[str, ...],
    device_ids: tuple[str, ...],
    pool: tuple[str, ...],
    patterns: tuple[str, ...],
    input_files: tuple[str, ...],
    calls: tuple[str, ...],
    expected_files: tuple[str, ...],
    method: str | None,
    check: str | None,
    shard: Shard | None,
    timeout: float,
    strict: bool,
    failed: bool,
    repeat: int,
    label: str | None,
    junit: Path | None,
    repro_dir: Path | None,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Run assets or any .ptl files, and check their outputs.

    With no target, the workspace's assets run. Anyone else's model is called with --input, or else with its
    first bundled input, and held to --expected. Without that, several devices are held to each other.
    """
    with progress_bar() as progress:
        task = progress.add_task("Running", total=None)
        report = run(
            targets,
            devices=device_ids,
            cases=patterns,
            inputs=input_files,
            calls=calls,
            expected=expected_files,
            method=method,
            check=check,
            shard=shard,
            timeout=timeout,
            strict=strict,
            failed=failed,
            repeat=repeat,
            pool=pool,
            label=label,
            junit=junit,
            repro_dir=repro_dir,
            workspace=workspace,
            on_result=lambda _, total: progress.update(task, total=total, advance=1),
        )
    if report.record:
        warn(f"Recorded in {report.record}")
    if as_json:
        print_json(report.to_dict())
    else:
        print_run(report)
    for folder in report.repro_folders:
        warn(f"Wrote {folder}")
    warn_of_run(report)
    conclude(report.exit_status, report.errors)
