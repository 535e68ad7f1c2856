"""What passes between a job and the worker that traces models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from assetgen.devices.protocol import Load


@dataclass(frozen=True)
class TensorSummary:
    dtype: str
    shape: tuple[int, ...]
    size: int  # in bytes
    nans: int = 0
    infinities: int = 0
    step: float = 0.0  # between the values that a quantized tensor can hold


@dataclass(frozen=True)
class TracedLayer:
    """One run of an operator that returns tensors. In a loop, each turn is a layer of its own."""

    index: int
    operator: str
    method: str
    position: int  # of its instruction
    module: str | None
    source: str | None
    results: tuple[TensorSummary, ...]
    parents: tuple[int, ...]  # the layers whose results it takes
    is_on_vulkan: bool = False
    is_repeatable: bool = True  # false if its values are random, or are whatever the memory held
    input_size: int = 0  # in bytes, with its weights
    input_dtypes: tuple[str, ...] = ()  # of its tensors, each once; packed weights are not among them


@dataclass(frozen=True)
class Trace:
    number: int  # by which the worker knows it
    runtime: str
    layers: tuple[TracedLayer, ...]
    returned: tuple[int, ...]  # the layers whose results the model returns
    value: Any = field(repr=False)  # what the model returned, as a runner hands it over
    error: str | None = None  # what the model raised, in its last layer if that has no results
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class TraceRequest:
    load: Load
    method: str | None = None  # the only one to look into, for an asset's case
    keeps_values: bool = False
    # After each of these layers, go on from the result of a layer of the `guide` trace.
    guided: Mapping[int, int] = field(default_factory=dict)
    guide: int | None = None


@dataclass(frozen=True)
class ValuesRequest:
    trace: int
    layer: int


@dataclass(frozen=True)
class WeightsRequest:
    trace: int
    layer: int


class ReplayKind(Enum):
    IN_A_ROW = "in a row"  # `step_N` takes what the earlier steps made, and `read_N` returns its results
    ALONE = "alone"  # `layer_N` takes the traced inputs, and returns its results
    TIMED = "timed"  # as in a row, with `idle_N`, which does all that `step_N` does except the layer
    AS_ONE = "as one"  # `forward` runs the layers in a row, and returns the results of the last


@dataclass(frozen=True)
class ReplayRequest:
    trace: int
    layers: Sequence[int]
    kind: ReplayKind
    file: Path
