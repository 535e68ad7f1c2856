"""`assetgen add`"""

from pathlib import Path

import click

from assetgen.cli.commands.check import print_findings
from assetgen.cli.options import (
    PATH,
    call_option,
    check_option,
    expected_option,
    input_option,
    json_option,
    method_option,
    one_device_option,
    platform_option,
    reason_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import detail, print_report, say, working
from assetgen.jobs.assets.add import AddedCase, AddReport, add
from assetgen.jobs.runs.run import DEFAULT_TIMEOUT
from assetgen.runs.results import Outcome


@click.command("add")
@click.argument("file", type=PATH)
@click.option("--name", metavar="NAME", help="The asset's name.  [default: the file's]")
@input_option
@expected_option
@method_option
@call_option
@click.option("--case", metavar="NAME", help="The case to add or change.  [default: named after the method]")
@check_option
@click.option("--replace-expected", is_flag=True, help="Record the outputs of the earlier cases anew.")
@platform_option()
@one_device_option
@reason_option
@timeout_option(DEFAULT_TIMEOUT, "each case")
@workspace_option
@json_option
def command(
    file: Path,
    name: str | None,
    input_files: tuple[str, ...],
    calls: tuple[str, ...],
    expected_files: tuple[str, ...],
    method: str | None,
    case: str | None,
    check: str | None,
    replace_expected: bool,
    platforms: tuple[str, ...],
    device_id: str,
    reason: str,
    timeout: float,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Store a finished model as an asset, with its bytes untouched.

    Without --expected, its outputs are recorded. A new version keeps the earlier cases and their expected
    outputs; the exit status is 1 if it no longer matches them.
    """
    with working("Running its cases"):
        report = add(
            file,
            name=name,
            inputs=input_files,
            calls=calls,
            expected=expected_files,
            method=method,
            case=case,
            check=check,
            replace_expected=replace_expected,
            platforms=platforms,
            device=device_id,
            reason=reason,
            timeout=timeout,
            workspace=workspace,
        )
    print_report(report, as_json, _print)


def _print(report: AddReport) -> None:
    update = report.update
    say(f"{report.name}@{update.revision.number} ({update.state.value}): {report.files[0]}", "bold")
    for case in report.cases:
        say(f"  {case.result.case}: {_fate(case)}", "" if case.holds else "red")
        if case.result.message:
            say(detail(case.result.message))
    if any(case.result.outcome is Outcome.WRONG_VALUE and not case.holds for case in report.cases):
        say(
            "The expected outputs were kept, so `run` fails too. "
            "If the change is meant, add --replace-expected."
        )
    if report.findings:
        say("It will not run on all of its platforms:", "bold red")
        print_findings(report.findings)


def _fate(case: AddedCase) -> str:
    result = case.result
    moved = "" if result.worst_error is None else f"; the outputs moved by up to {result.worst_error:.3g}"
    if case.is_recorded:
        outputs = ", ".join(result.outputs) or "its outputs"
        return f"recorded {outputs} from {result.runtime} as the expected outputs{moved}"
    return f"{result.outcome.value} on {result.runtime}{moved}"
