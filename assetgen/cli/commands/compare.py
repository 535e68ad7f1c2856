"""`assetgen compare`"""

from collections import Counter
from pathlib import Path

import click

from assetgen.cli.layers_hint import layers_command
from assetgen.cli.options import (
    call_option,
    check_option,
    input_option,
    json_option,
    method_option,
    one_device_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import print_report, print_table, say, working
from assetgen.jobs.models.compare import DIFFERENT, CompareReport, compare
from assetgen.jobs.runs.run import DEFAULT_TIMEOUT


@click.command("compare")
@click.argument("first", metavar="FILE|NAME[@REVISION]")
@click.argument("second", metavar="FILE|NAME[@REVISION]")
@input_option
@method_option
@call_option
@check_option
@one_device_option
@timeout_option(DEFAULT_TIMEOUT, "each case")
@workspace_option
@json_option
def command(
    first: str,
    second: str,
    input_files: tuple[str, ...],
    calls: tuple[str, ...],
    method: str | None,
    check: str | None,
    device_id: str,
    timeout: float,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Run two models on the same inputs, and compare their outputs.

    Either may be full TorchScript. The exit status is 0 only if every case is the same.
    """
    with working("Comparing"):
        report = compare(
            first,
            second,
            inputs=input_files,
            calls=calls,
            method=method,
            check=check,
            device=device_id,
            timeout=timeout,
            workspace=workspace,
        )
    print_report(report, as_json, _print)


def _print(report: CompareReport) -> None:
    rows = []
    for case in report.cases:
        error = "-" if case.worst_error is None else f"{case.worst_error:.3g}"
        rows.append([case.case, case.verdict, error, case.message])
    print_table(["case", "outputs", ">largest difference", ""], rows)
    counts = Counter(case.verdict for case in report.cases)
    summary = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())
    say(f"\nOn {report.device}: {summary}", "bold")
    if differing := next(
        (case for case in report.cases if case.verdict == DIFFERENT and case.can_be_traced), None
    ):
        first, second = report.files
        say(
            f"To find the layer: {layers_command(second, '--against', first, '--case', differing.case)}",
            "dim",
        )
