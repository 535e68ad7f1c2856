"""What `layers` found, as a bar for each instruction of a graph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from assetgen.diagnosis.results import WRONG, LayerResult, LayerStudy
from assetgen.documents.text import counted, figure
from assetgen.jobs.call_options import inputs_for
from assetgen.jobs.models.layers import layers
from assetgen.runs.plan import case_names

_NO_VISIBLE_ERROR = 150.0  # decibels, which is about all that float32 holds


class LayerBar(NamedTuple):
    length: float  # from 0 to 1
    label: str
    is_wrong: bool


@dataclass(frozen=True)
class Overlay:
    study: LayerStudy
    shows_time: bool

    @property
    def method(self) -> str | None:
        """The one that has the first wrong layer, or else the first layer."""
        layer = self.study.first_wrong or next(iter(self.study.layers), None)
        return layer.method if layer else None

    @property
    def summary(self) -> str:
        study = self.study
        if study.first_wrong:
            return f"First wrong on {study.device}: {study.first_wrong}: {study.first_wrong.message}"
        if study.times and not study.problem:
            return f"The layers take {figure(study.times.layers_milliseconds)} ms on {study.device}."
        return study.problem or f"None of {counted(len(study.layers), 'layer')} is wrong on {study.device}."

    def layers_by_position(self, method: str) -> dict[int, list[LayerResult]]:
        found: dict[int, list[LayerResult]] = {}
        for layer in self.study.layers:
            if layer.method == method:
                found.setdefault(layer.position, []).append(layer)
        return found

    def bar(self, own: Sequence[LayerResult]) -> LayerBar:
        """Of several layers, as of a loop or a module: their time together, or their worst error alone."""
        first_wrong = self.study.first_wrong
        is_wrong = any(
            each.verdict == WRONG or (first_wrong and each.index == first_wrong.index) for each in own
        )
        if self.shows_time:
            share = sum(each.time_share or 0 for each in own)
            return LayerBar(share**0.5, f"{share:.1%}", is_wrong)  # so that a small share still shows
        if self.study.reference is None:
            share = max(each.nan_share for each in own)
            return LayerBar(share, f"{share:.0%} NaN" if share else "", is_wrong)
        if any(each.verdict == WRONG and each.alone_snr is None for each in own):
            return LayerBar(1.0, "wrong", True)
        ratios = [each.alone_snr for each in own if each.alone_snr is not None]
        if not ratios:
            return LayerBar(0.0, "equal" if all(each.alone_max_error == 0 for each in own) else "-", is_wrong)
        return LayerBar(
            min(max(1 - min(ratios) / _NO_VISIBLE_ERROR, 0), 1), f"{min(ratios):.0f} dB", is_wrong
        )


def find_overlay(
    file: Path,
    case: str | None,
    device: str,
    input_files: Iterable[Path],
    workspace: Path,
    *,
    shows_time: bool,
) -> Overlay:
    """A model that has no case of this name runs its first. The host has nothing to be compared with."""
    names = case_names(file)
    report = layers(
        file,
        case=case if case in names else names[0],
        devices=() if device == "host" else device,
        inputs=inputs_for([file], list(input_files)),
        time=shows_time,
        workspace=workspace,
    )
    return Overlay(report.studies[0], shows_time)
