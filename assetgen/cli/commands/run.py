"""`assetgen run`"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
from rich.text import Text

from assetgen.cli.options import PATH, SECONDS, json_option, workspace_option
from assetgen.cli.output import detail, print_json, print_table, progress_bar, say, warn
from assetgen.devices.registry import open_device
from assetgen.errors import InputError
from assetgen.files import refuse_to_overwrite, write_atomically
from assetgen.operations.run import DEFAULT_TIMEOUT, run_files
from assetgen.operations.selection import select_files
from assetgen.runs.junit import to_junit
from assetgen.runs.record import save_run, to_document
from assetgen.runs.results import Outcome, Result, Run, tally
from assetgen.text import counted
from assetgen.workspace import Workspace


@click.command("run")
@click.argument("targets", nargs=-1, metavar="[SET|NAME|PATH]...")
@click.option(
    "--device",
    "device_ids",
    multiple=True,
    default=["host"],
    metavar="ID",
    help="host, or host:PYTHON for another Python's torch. Repeatable.  [default: host]",
)
@click.option(
    "-k", "pattern", default="", metavar="PATTERN", help="Only cases whose ASSET::CASE has this glob."
)
@click.option(
    "--input",
    "input_files",
    type=PATH,
    multiple=True,
    metavar="FILE.npy",
    help="The next argument of a model that bundles no inputs. Repeatable.",
)
@click.option(
    "--timeout",
    type=SECONDS,
    default=DEFAULT_TIMEOUT,
    metavar="SECONDS",
    help=f"The limit for each case.  [default: {DEFAULT_TIMEOUT:g}]",
)
@click.option("--strict", is_flag=True, help="Fail on unsupported cases too.")
@click.option("--junit", type=PATH, metavar="FILE", help="Also write a JUnit XML report.")
@workspace_option
@json_option
@click.pass_context
def command(
    context: click.Context,
    targets: tuple[str, ...],
    device_ids: tuple[str, ...],
    pattern: str,
    input_files: tuple[Path, ...],
    timeout: float,
    strict: bool,
    junit: Path | None,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Run assets or any .ptl files, and check their outputs.

    With no target, the workspace's assets run. Anyone else's model is called with its first bundled
    input, else with no arguments, else with --input.
    """
    devices = [open_device(device_id) for device_id in dict.fromkeys(device_ids)]
    files = select_files(targets, workspace)
    refuse_to_overwrite(junit, [*files, *input_files])
    with progress_bar() as progress:
        task = progress.add_task("Running", total=None)
        run = run_files(
            files,
            devices,
            pattern=pattern,
            input_files=input_files,
            timeout=timeout,
            strict=strict,
            on_result=lambda _, total: progress.update(task, total=total, advance=1),
        )
    try:
        warn(f"Recorded in {save_run(run, workspace)}")
    except InputError as error:
        warn(f"The run was not recorded. {error}")  # the verdicts below are what was asked for
    if as_json:
        print_json(to_document(run))
    else:
        _print(run)
    if junit:
        write_atomically(junit, to_junit(run))
    context.exit(run.exit_status)


def _print(run: Run) -> None:
    files_by_asset = Counter(asset for asset, _ in {(result.asset, result.file) for result in run.results})

    def label(result: Result) -> str:
        return result.asset if files_by_asset[result.asset] == 1 else result.file

    for device in dict.fromkeys(result.device for result in run.results):
        groups = [results for results in run.by_file() if results[0].device == device]
        say(f"{device} ({groups[0][0].runtime})", "bold")
        print_table(
            ["asset", "back end", ">worst error", "outcome"],
            ([label(rs[0]), rs[0].backend, _worst_error(rs), _summary(rs, run.strict)] for rs in groups),
        )
        for results in groups:
            _print_details(label(results[0]), results, run.strict)
        say()
    totals = f"{counted(len(run.results), 'case')} in {counted(files_by_asset.total(), 'file')}"
    say(f"{totals}, {run.seconds:.1f} s: {_summary(run.results, run.strict).plain}", "bold")
    if any(result.outcome is Outcome.RAN for result in run.results):
        say('"ran" means that the model returned; it has no expected output to compare.')


def _print_details(label: str, results: Sequence[Result], strict: bool) -> None:
    alike: dict[tuple[Outcome, str], list[Result]] = {}
    for result in results:
        if result.message:
            alike.setdefault((result.outcome, result.message), []).append(result)
    for (outcome, message), (first, *others) in alike.items():
        names = ", ".join(result.case for result in (first, *others))
        cases = f"{label}, all cases" if others and len(others) + 1 == len(results) else f"{label}::{names}"
        source = f" ({first.source})" if first.source and not others else ""
        say(f"\n{outcome.value}: {cases}{source}", f"bold {_colour(outcome, strict)}")
        say(detail(message))


def _worst_error(results: Sequence[Result]) -> str:
    errors = [result.worst_error for result in results if result.worst_error is not None]
    return f"{max(errors):.2g}" if errors else "-"


def _summary(results: Sequence[Result], strict: bool) -> Text:
    counts = tally(results).items()
    return Text(", ").join(
        Text(f"{count:,} {outcome.value}", _colour(outcome, strict)) for outcome, count in counts
    )


def _colour(outcome: Outcome, strict: bool) -> str:
    if outcome is Outcome.PASSED:
        return "green"
    return "red" if outcome.fails(strict) else "yellow"
