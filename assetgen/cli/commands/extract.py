"""`assetgen extract`"""

from pathlib import Path

import click

from assetgen.build.messages import LeftOut
from assetgen.build.pool import DEFAULT_STEP_TIMEOUT
from assetgen.cli.options import (
    case_option,
    input_option,
    json_option,
    method_option,
    platform_option,
    reason_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import detail, print_report, say, working
from assetgen.cli.storage_report import print_update
from assetgen.documents.text import counted, kilobytes
from assetgen.jobs.assets.extract import DEFAULT_MEGABYTES, NOTICE, ExtractReport, extract


@click.command("extract")
@click.argument("model", metavar="FILE|NAME[@REVISION][::CASE]")
@click.option("--name", required=True, metavar="NAME", help="The new asset's name.")
@input_option
@case_option
@method_option
@click.option(
    "--layer", "layers", type=int, multiple=True, metavar="N", help="Take only this layer. Repeatable."
)
@click.option(
    "--max-size",
    type=float,
    metavar="MB",
    help=f"Leave out calls to stay under this.  [default: {DEFAULT_MEGABYTES}; none with --layer]",
)
@platform_option()
@reason_option
@timeout_option(DEFAULT_STEP_TIMEOUT, "the extraction")
@workspace_option
@json_option
def command(
    model: str,
    name: str,
    input_files: tuple[str, ...],
    case: str | None,
    method: str | None,
    layers: tuple[int, ...],
    max_size: float | None,
    platforms: tuple[str, ...],
    reason: str,
    timeout: float,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Make an asset from the calls that a finished model really makes.

    Each distinct operator, dtypes, shapes and arguments becomes a case, with the real weights and values.
    The asset needs only the model's operators. `generate` makes it again when the model changes.
    """
    with working("Tracing the model"):
        report = extract(
            model,
            name,
            inputs=input_files,
            case=case,
            method=method,
            layers=layers,
            max_size=max_size,
            platforms=platforms,
            reason=reason,
            timeout=timeout,
            workspace=workspace,
        )
    print_report(report, as_json, _print, [f"warning: {warning}" for warning in report.asset.warnings])


def _print(report: ExtractReport) -> None:
    asset = report.asset
    assert asset.update is not None
    label = f"{asset.name}@{asset.update.revision.number} ({asset.state.value})"
    say(f"{label}: {counted(asset.case_count, 'case')}, {kilobytes(asset.size)}, in {asset.files[0]}", "bold")
    print_update(asset.name, asset.update)
    alike: dict[str, list[LeftOut]] = {}
    for left_out in asset.left_out:
        alike.setdefault(left_out.reason, []).append(left_out)
    for reason, cases in alike.items():
        say(f"\nLeft out, since {reason}:", "yellow")
        say(detail("\n".join(f"{each.case}  {each.detail}".rstrip() for each in cases)))
    if any(each.detail.endswith("MB.") for each in asset.left_out):
        say("A name ends in its layer's number. Take one with --layer, or more with --max-size.")
    say(f"\n{NOTICE}")
