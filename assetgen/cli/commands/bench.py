"""`assetgen bench`"""

from collections.abc import Sequence
from pathlib import Path

import click

from assetgen.bench.baseline import SpeedChange
from assetgen.bench.measurement import Measurement
from assetgen.bench.timing import Settings
from assetgen.cli.options import (
    PATH,
    builtin_option,
    call_option,
    device_option,
    input_option,
    json_option,
    modules_option,
    pattern_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import conclude, print_json, print_table, say, warn, working
from assetgen.documents.text import counted, figure, first_line
from assetgen.jobs.runs.benchmark import DEFAULT_THRESHOLD, benchmark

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
    "--to",
    "ports",
    multiple=True,
    metavar="RUNTIME",
    help="Also time the cases on a runtime that `port` takes. Repeatable.",
)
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
    "--baseline",
    "baseline_file",
    type=PATH,
    metavar="FILE",
    help="An earlier --save or --json to compare with.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(min=0),
    default=DEFAULT_THRESHOLD,
    metavar="PERCENT",
    help="How much slower than the baseline a device's p50 may be.",
)
@click.option("--save", type=PATH, metavar="FILE", help="Also write the times as a baseline.")
@pattern_option
@input_option
@call_option
@timeout_option(Settings.timeout, "all the calls of one case")
@modules_option
@builtin_option
@workspace_option
@json_option
def command(
    targets: tuple[str, ...],
    device_ids: tuple[str, ...],
    ports: tuple[str, ...],
    warmup: int,
    iterations: int,
    threads: int,
    baseline_file: Path | None,
    threshold: float,
    save: Path | None,
    patterns: tuple[str, ...],
    input_files: tuple[str, ...],
    calls: tuple[str, ...],
    timeout: float,
    modules: tuple[Path, ...],
    builtin: bool | None,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Time assets or any .ptl files, in eager PyTorch and on each device."""
    with working("Timing"):
        report = benchmark(
            targets,
            devices=device_ids,
            to=ports,
            cases=patterns,
            inputs=input_files,
            calls=calls,
            warmup=warmup,
            iterations=iterations,
            threads=threads,
            timeout=timeout,
            baseline=baseline_file,
            threshold=threshold,
            save=save,
            modules=modules,
            builtin=builtin,
            workspace=workspace,
        )
    if as_json:
        print_json(report.to_dict())
    else:
        _print(report.measurements, report.changes, report.settings)
    for warning in report.warnings:
        warn(warning)
    for change in report.slower:
        name = f"{change.asset}::{change.case} on {change.level}"
        warn(f"{name} is {change.percent:.1f}% slower than the baseline.")
    conclude(report.exit_status, report.errors)


def _print(measurements: Sequence[Measurement], changes: Sequence[SpeedChange], settings: Settings) -> None:
    percents = {(change.asset, change.case, change.level): f"{change.percent:+.1f}%" for change in changes}
    print_table(
        [*_HEADINGS, *([">p50 change"] if changes else [])],
        ([*_row(timed), *([percents.get(timed.key, "-")] if changes else [])] for timed in measurements),
    )
    calls, threads = counted(settings.iterations, "call"), counted(settings.threads, "thread")
    say(f"\n{calls} after {settings.warmup:,} to warm up, on {threads}.")
    for level, driver in {timed.level: timed.driver for timed in measurements if timed.driver}.items():
        say(f"The Vulkan driver of {level} is {driver}.")
    for timed in measurements:
        name = f"{timed.asset}::{timed.case} on {timed.level}"
        if timed.not_timed:
            say(f"{name} was not timed. {first_line(timed.not_timed)}", "red" if timed.failed else "yellow")
        elif not timed.output_checked:
            say(f"{name} has no expected output, so its result was not checked.", "yellow")


def _row(timed: Measurement) -> list[str]:
    times = (_figure(seconds, 1e3) for seconds in (timed.load_seconds, timed.p50_seconds, timed.p90_seconds))
    rates = _figure(timed.iterations_per_second, 1), _figure(timed.peak_bytes, 1e-6)
    return [f"{timed.asset}::{timed.case}", timed.level, timed.runtime, timed.backend, *times, *rates]


def _figure(value: float | None, scale: float) -> str:
    return "-" if value is None else figure(value * scale)
