"""`assetgen layers`"""

from pathlib import Path

import click

from assetgen.cli.layers_report import print_layers
from assetgen.cli.options import (
    PATH,
    call_option,
    case_option,
    input_option,
    json_option,
    method_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import print_report, working
from assetgen.jobs.models.layers import layers
from assetgen.jobs.runs.run import DEFAULT_TIMEOUT


@click.command("layers")
@click.argument("model", metavar="FILE|NAME[@REVISION][::CASE]")
@click.option("--against", metavar="MODEL", help="Compare with this form or revision of the model.")
@click.option(
    "--device",
    "device_ids",
    multiple=True,
    metavar="ID",
    help="Compare this device with the host. Repeatable.",
)
@input_option
@case_option
@method_option
@call_option
@click.option(
    "--check",
    metavar="RULE",
    help="How far a layer may be off: rtol=X,atol=Y, cosine=X or snr=DECIBELS.  "
    "[default: 1e-4 of a typical value; snr=20 against a quantized model]",
)
@click.option("--time", "is_timed", is_flag=True, help="Time each layer, on the devices or else on the host.")
@click.option("--trace", type=PATH, metavar="FILE", help="Also write the times in Chrome's trace format.")
@click.option("--repro-dir", type=PATH, metavar="DIR", help="Write the first wrong layer here, alone.")
@timeout_option(DEFAULT_TIMEOUT, "each call")
@workspace_option
@json_option
def command(
    model: str,
    against: str | None,
    device_ids: tuple[str, ...],
    input_files: tuple[str, ...],
    case: str | None,
    method: str | None,
    calls: tuple[str, ...],
    check: str | None,
    is_timed: bool,
    trace: Path | None,
    repro_dir: Path | None,
    timeout: float,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Find the layer where a model goes wrong, or where its time goes.

    It lists each operator that ran, and names the first NaN. With --device or --against, it names the first
    layer that differs from the reference. The exit status is 1 if a layer or the result is wrong.
    """
    with working("Looking at the layers"):
        report = layers(
            model,
            against=against,
            devices=device_ids,
            inputs=input_files,
            case=case,
            method=method,
            calls=calls,
            check=check,
            time=is_timed,
            trace=trace,
            repro_dir=repro_dir,
            timeout=timeout,
            workspace=workspace,
        )
    print_report(report, as_json, print_layers)
