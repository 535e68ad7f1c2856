"""`assetgen compare`"""

from collections import Counter
from pathlib import Path

import click

from assetgen.api.compare import compare
from assetgen.cli.options import (
    check_option,
    input_option,
    json_option,
    method_option,
    one_device_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import conclude, print_json, print_table, say, working
from assetgen.operations.run import DEFAULT_TIMEOUT
from assetgen.project.workspace import Workspace


@click.command("compare")
@click.argument("first", metavar="FILE|NAME[@REVISION]")
@click.argument("second", metavar="FILE|NAME[@REVISION]")
@input_option
@method_option
@check_option
@one_device_option
@timeout_option(DEFAULT_TIMEOUT, "each case")
@workspace_option
@json_option
def command(
    first: str,
    second: str,
    input_files: tuple[Path, ...],
    method: str | None,
    check: str | None,
    device_id: str,
    timeout: float,
    workspace: Workspace,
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
            method=method,
            check=check,
            device=device_id,
            timeout=timeout,
            workspace=workspace.root,
        )
    if as_json:
        print_json(report.to_dict())
    else:
        print_table(
            ["case", "outputs", ">largest difference", ""],
            (
                [
                    each.case,
                    each.verdict,
                    "-" if each.worst_error is None else f"{each.worst_error:.3g}",
                    each.message,
                ]
                for each in report.cases
            ),
        )
        counts = Counter(each.verdict for each in report.cases)
        say(
            f"\nOn {report.device}: {', '.join(f'{count:,} {verdict}' for verdict, count in counts.items())}",
            "bold",
        )
    conclude(report.exit_status)
