"""What looking at a model's layers found."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from math import prod
from pathlib import Path
from typing import Any

from assetgen.tracing.records import TracedLayer

SAME, DRIFTED, WRONG, NOT_COMPARED, FUSED = "same", "drifted", "wrong", "not compared", "fused"


@dataclass(frozen=True)
class LayerResult:
    """One run of an operator. Its dtype and shape are those of its first result."""

    index: int
    operator: str
    module: str | None
    source: str | None
    dtype: str | None
    shape: tuple[int, ...] | None
    bytes: int  # of all its results
    nan_share: float
    infinite_share: float
    results: int
    backend: str
    method: str
    position: int  # of its instruction in that method
    inputs: tuple[int, ...]  # the layers whose results it takes
    # Against the reference. A ratio is in decibels, and is None where the values are equal or not finite.
    verdict: str | None = None
    message: str = ""
    snr: float | None = None
    max_error: float | None = None
    alone_snr: float | None = None  # when it is given the reference's inputs
    alone_max_error: float | None = None
    matched: int | None = None  # the layer of the other model that it was compared with
    milliseconds: float | None = None
    time_share: float | None = None

    @classmethod
    def of(cls, layer: TracedLayer) -> "LayerResult":
        first = next(iter(layer.results), None)
        count = sum(prod(result.shape) for result in layer.results) or 1
        return cls(
            index=layer.index,
            operator=layer.operator,
            module=layer.module,
            source=layer.source,
            dtype=first.dtype if first else None,
            shape=first.shape if first else None,
            bytes=sum(result.size for result in layer.results),
            nan_share=sum(result.nans for result in layer.results) / count,
            infinite_share=sum(result.infinities for result in layer.results) / count,
            results=len(layer.results),
            backend="vulkan" if layer.is_on_vulkan else "cpu",
            method=layer.method,
            position=layer.position,
            inputs=layer.parents,
        )

    def __str__(self) -> str:
        return f"layer {self.index}, {self.operator}" + (f" in {self.module}" if self.module else "")


@dataclass(frozen=True)
class WeightChange:
    layer: int
    name: str
    changed: int | None  # how many values; None if the shapes differ
    count: int
    max_error: float | None
    snr: float | None


@dataclass(frozen=True)
class TimeGroup:
    name: str
    layers: int
    milliseconds: float
    share: float


@dataclass(frozen=True)
class LayerTimes:
    whole_milliseconds: float | None  # the median call of the model itself
    layers_milliseconds: float
    overhead_milliseconds: float  # of measuring, which has been taken off the layers' times
    rounds: int
    by_operator: tuple[TimeGroup, ...]
    by_module: tuple[TimeGroup, ...]


@dataclass(frozen=True)
class LayerStudy:
    """The layers on one device, or against one other model."""

    device: str
    runtime: str
    layers: tuple[LayerResult, ...]
    reference: str | None = None  # what they were compared with
    first_wrong: LayerResult | None = None
    # Why it is not sound although no layer is to blame, or why that cannot be told.
    problem: str | None = None
    unmatched: tuple[LayerResult, ...] = ()  # the layers of the other model that match none of these
    weights: tuple[WeightChange, ...] = ()
    times: LayerTimes | None = None
    notes: tuple[str, ...] = ()
    repro_folder: Path | None = field(default=None, compare=False)

    @property
    def is_sound(self) -> bool:
        return self.first_wrong is None and self.problem is None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"repro_folder": self.repro_folder and str(self.repro_folder)}


def group_times(
    layers: Sequence[LayerResult], name_of: Callable[[LayerResult], str]
) -> tuple[TimeGroup, ...]:
    """The slowest first."""
    members: dict[str, list[LayerResult]] = defaultdict(list)
    for layer in layers:
        members[name_of(layer)].append(layer)
    groups = (
        TimeGroup(
            name,
            len(own),
            sum(layer.milliseconds or 0 for layer in own),
            sum(layer.time_share or 0 for layer in own),
        )
        for name, own in members.items()
    )
    return tuple(sorted(groups, key=lambda group: -group.milliseconds))
