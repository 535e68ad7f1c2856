"""`assetgen bench`"""

import contextlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from assetgen.bench.baseline import Change, compare, load_baseline, to_document
from assetgen.bench.measurement import EAGER, Measurement
from assetgen.bench.timing import Settings
from assetgen.catalogue import find_assets
from assetgen.cli.options import (
    PATH,
    device_option,
    input_option,
    json_option,
    modules_option,
    pattern_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import print_json, print_table, say, warn, working
from assetgen.devices.registry import open_devices
from assetgen.errors import InputError, UnavailableError
from assetgen.operations.bench import bench_files
from assetgen.operations.selection import select_files
from assetgen.text import counted, figure, first_line
from assetgen.workspace import Workspace

_HEADINGS = (
    "case",
    "level",
    "runtime",
    "back end",
    ">load ms",
    ">p50 ms",
    ">p90 ms",
    ">per second",
    ">peak MB",
)


@click.command("bench", context_settings={"show_default": True})
@click.argument("targets", nargs=-1, required=True, metavar="NAME|PATH...")
@device_option
@click.option(
    "--warmup",
    type=click.IntRange(0, 10**7),
    default=Settings.warmup,
    metavar="N",
    help="Calls before the timed ones.",
)
@click.option(
    "--iterations",
    type=click.IntRange(1, 10**7),
    default=Settings.iterations,
    metavar="N",
    help="Timed calls.",
)
@click.option(
    "--threads",
    type=click.IntRange(1, 1024),
    default=Settings.threads,
    metavar="N",
    help="Threads for each operator.",
)
@click.option(
    "--baseline", "baseline_file", type=PATH, metavar="FILE", help="An earlier --json to compare with."
)
@click.option(
    "--threshold",
    type=click.FloatRange(min=0),
    default=10,
    metavar="PERCENT",
    help="How much slower than the baseline a device's p50 may be.",
)
@pattern_option
@input_option
@timeout_option(Settings.timeout, "all the calls of one case")
@modules_option
@workspace_option
@json_option
@click.pass_context
def command(
    context: click.Context,
    targets: tuple[str, ...],
    device_ids: tuple[str, ...],
    warmup: int,
    iterations: int,
    threads: int,
    baseline_file: Path | None,
    threshold: float,
    pattern: str,
    input_files: tuple[Path, ...],
    timeout: float,
    modules: tuple[Path, ...],
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Time assets or any .ptl files, in eager PyTorch and on each device."""
    settings = Settings(warmup, iterations, threads, timeout)
    baseline = load_baseline(baseline_file, settings) if baseline_file else {}
    files, sources = select_files(targets, workspace), find_assets(modules)
    with contextlib.ExitStack() as stack:  # the times are printed before a device can fail to close
        with working("Timing"):
            devices = stack.enter_context(open_devices(device_ids, warn))
            found = bench_files(
                files, devices, settings, sources=sources, pattern=pattern, input_files=input_files
            )
        on_devices = [measurement for measurement in found if measurement.level != EAGER]
        changes = compare(on_devices, baseline)
        if as_json:
            print_json(to_document(found, settings) | {"changes": [asdict(change) for change in changes]})
        else:
            _print(found, changes, settings)

    for level, caveat in {each.level: each.caveat for each in found if each.caveat}.items():
        warn(f"{level}: {caveat}")
    if changes:
        _warn_of_uncompared([each for each in on_devices if not each.not_timed and each.key not in baseline])
    slower = [change for change in changes if change.percent > threshold]
    for change in slower:
        name = f"{change.asset}::{change.case} on {change.level}"
        warn(f"{name} is {change.percent:.1f}% slower than the baseline.")
    if slower or any(measurement.failed for measurement in found):
        context.exit(1)
    if all(measurement.not_timed for measurement in on_devices):
        raise UnavailableError("Nothing could be timed on a device.")
    if baseline_file and not changes:
        raise InputError(
            f"{baseline_file} has none of these cases on these devices, so nothing was compared."
        )


def _warn_of_uncompared(measurements: Sequence[Measurement]) -> None:
    for each in measurements:
        warn(
            f"{each.asset}::{each.case} on {each.level} has no time in the baseline, so it was not compared."
        )


def _print(measurements: Sequence[Measurement], changes: Sequence[Change], settings: Settings) -> None:
    percents = {(change.asset, change.case, change.level): f"{change.percent:+.1f}%" for change in changes}
    print_table(
        [*_HEADINGS, *([">p50 change"] if changes else [])],
        ([*_row(each), *([percents.get(each.key, "-")] if changes else [])] for each in measurements),
    )
    calls, threads = counted(settings.iterations, "call"), counted(settings.threads, "thread")
    say(f"\n{calls} after {settings.warmup:,} to warm up, on {threads}.")
    for level, driver in {each.level: each.driver for each in measurements if each.driver}.items():
        say(f"The Vulkan driver of {level} is {driver}.")
    for each in measurements:
        name = f"{each.asset}::{each.case} on {each.level}"
        if each.not_timed:
            say(f"{name} was not timed. {first_line(each.not_timed)}", "red" if each.failed else "yellow")
        elif not each.output_checked:
            say(f"{name} has no expected output, so its result was not checked.", "yellow")


def _row(each: Measurement) -> list[str]:
    times = (_figure(seconds, 1e3) for seconds in (each.load_seconds, each.p50_seconds, each.p90_seconds))
    rates = _figure(each.iterations_per_second, 1), _figure(each.peak_bytes, 1e-6)
    return [f"{each.asset}::{each.case}", each.level, each.runtime, each.backend, *times, *rates]


def _figure(value: float | None, scale: float) -> str:
    return "-" if value is None else figure(value * scale)
