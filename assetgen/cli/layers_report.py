"""What `layers` found, as a person reads it."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PureWindowsPath

from rich.text import Text

from assetgen.cli.output import detail, print_table, say
from assetgen.diagnosis.results import (
    DRIFTED,
    FUSED,
    NOT_COMPARED,
    WRONG,
    LayerResult,
    LayerStudy,
    LayerTimes,
    WeightChange,
)
from assetgen.documents.text import counted, figure
from assetgen.jobs.models.layers import LayersReport

_SHOWN = 8  # in each list below the table
_COLOURS = {WRONG: "red", DRIFTED: "yellow", NOT_COMPARED: "yellow", FUSED: "dim"}


def print_layers(report: LayersReport) -> None:
    for study in reversed(report.studies):  # what is wrong comes last, where it is seen
        against = f", against {study.reference}" if study.reference else ""
        say(f"{report.file.stem}::{report.case} on {study.device} ({study.runtime}){against}", "bold")
        _print_table(study)
        if study.times:
            _print_times(study.times)
        _print_losses(study)
        _print_list("Weights that differ", [_describe_change(change) for change in study.weights])
        _print_list(f"Layers of {study.reference} that match none", list(map(str, study.unmatched)))
        say()
        for note in study.notes:
            say(note)
        _print_verdict(study)
        if study is not report.studies[0]:
            say()


def _print_table(study: LayerStudy) -> None:
    columns: dict[str, Callable[[LayerResult], str | Text]] = {
        ">#": lambda layer: str(layer.index),
        "operator": lambda layer: layer.operator,
        "module": lambda layer: layer.module or "",
        "source": lambda layer: PureWindowsPath(layer.source or "").name,
        "result": _describe_result,
        ">kB": lambda layer: figure(layer.bytes / 1000),
        ">NaN": lambda layer: f"{100 * layer.nan_share:.3g}%" if layer.nan_share else "",
    }
    if study.reference:
        columns |= {
            ">error": lambda layer: _number(layer.max_error),
            ">dB": lambda layer: _decibels(layer.snr),
            ">alone": lambda layer: _number(layer.alone_max_error),
            ">dB alone": lambda layer: _decibels(layer.alone_snr),
            "verdict": lambda layer: Text(layer.verdict or "", _COLOURS.get(layer.verdict or "", "")),
        }
    if study.times:
        columns |= {
            ">ms": lambda layer: f"{layer.milliseconds:.3f}",
            ">share": lambda layer: f"{layer.time_share:.1%}",
        }
    cells = {heading: list(map(cell, study.layers)) for heading, cell in columns.items()}
    filled = {heading: column for heading, column in cells.items() if any(column)}
    if filled:
        print_table(list(filled), zip(*filled.values(), strict=True))


def _describe_result(layer: LayerResult) -> str:
    more = f" and {layer.results - 1:,} more" if layer.results > 1 else ""
    return "" if layer.shape is None else f"{layer.dtype} {list(layer.shape)}{more}"


def _print_times(times: LayerTimes) -> None:
    for heading, groups in (("operator", times.by_operator), ("module", times.by_module)):
        if any(group.name for group in groups):
            say()
            rows = (
                [
                    group.name or "(none)",
                    f"{group.layers:,}",
                    f"{group.milliseconds:.3f}",
                    f"{group.share:.1%}",
                ]
                for group in groups[:_SHOWN]
            )
            print_table([heading, ">layers", ">ms", ">share"], rows)
    whole = (
        ""
        if times.whole_milliseconds is None
        else f", and the whole model {figure(times.whole_milliseconds)} ms"
    )
    say(
        f"\nThe layers take {figure(times.layers_milliseconds)} ms{whole} "
        f"(medians of {times.rounds} rounds). Measuring them took "
        f"another {figure(times.overhead_milliseconds)} ms, not counted here."
    )


def _print_losses(study: LayerStudy) -> None:
    losing = sorted(
        (each for each in study.layers if each.alone_snr is not None), key=lambda each: each.alone_snr or 0
    )
    _print_list(
        "Layers that lose most, alone", [f"{_decibels(each.alone_snr)} dB in {each}" for each in losing[:3]]
    )


def _print_list(heading: str, lines: Sequence[str]) -> None:
    if lines:
        more = [f"and {len(lines) - _SHOWN:,} more, which --json lists"] if len(lines) > _SHOWN else []
        say("\n  ".join([f"\n{heading}:", *lines[:_SHOWN], *more]))


def _describe_change(change: WeightChange) -> str:
    if change.changed is None:
        return f"{change.name} of layer {change.layer} has another shape"
    size = f", by up to {change.max_error:.3g}" if change.max_error else ""
    return (
        f"{change.name} of layer {change.layer}: {change.changed:,} of {counted(change.count, 'value')}{size}"
    )


def _print_verdict(study: LayerStudy) -> None:
    verdicts = Counter(layer.verdict for layer in study.layers if layer.verdict)
    counts = "".join(f", {count:,} {verdict}" for verdict, count in verdicts.items())
    say(f"{counted(len(study.layers), 'layer')}{counts}.")
    if layer := study.first_wrong:
        opening = (
            "No layer is wrong alone. The error first passes the limit in"
            if layer.verdict == DRIFTED
            else "First wrong:"
        )
        say(f"{opening} {layer}" + (f", at {layer.source}" if layer.source else ""), "bold red")
        say(detail(layer.message))
    if study.problem:
        say(study.problem, "bold red")
    if study.is_sound:
        say("No compared layer is wrong." if study.reference else "No layer gives a NaN.", "bold green")
    if study.repro_folder:
        say(f"That layer alone, with its inputs, is in {study.repro_folder}")


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.2g}"


def _decibels(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"
