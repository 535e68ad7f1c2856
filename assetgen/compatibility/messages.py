"""What `fix`, `optimize` and `oplist` ask of their worker, and the answers."""

from dataclasses import dataclass
from typing import Any

from assetgen.asset.expected import Rule
from assetgen.compatibility.rewrites import Rewrite


@dataclass(frozen=True)
class Export:
    """Compile the TorchScript in a model, full or lite, to bytecode. Answered with the bytes.

    A method that bytecode cannot express is left out, unless it is `forward`.
    """

    model: bytes
    extra_files: dict[str, bytes]
    freeze: bool
    with_debug_info: bool
    as_source: bool = False  # save full TorchScript, with no bytecode


@dataclass(frozen=True)
class ApplyRewrite:
    """Answered with the bytes, and the number of calls that were rewritten."""

    export: Export
    rewrite: Rewrite
    operators: frozenset[str]


@dataclass(frozen=True)
class Backport:
    """Answered with the bytes."""

    model: bytes
    bytecode_version: int


@dataclass(frozen=True)
class Compare:
    """Run the methods of both on `inputs`, or else on the original's bundled inputs."""

    original: bytes
    fixed: bytes
    inputs: tuple[Any, ...]  # Python values, with NumPy arrays for tensors
    as_source: bool = False  # on the full interpreter
    rule: Rule | None = None


@dataclass(frozen=True)
class RecordCases:
    """Answered with a `ModelCase` for each call of the original that the comparison makes."""

    comparison: Compare


@dataclass(frozen=True)
class ListDtypes:
    """Answered with the names of the dtypes that the original meets in the calls of the comparison."""

    comparison: Compare


@dataclass(frozen=True)
class TimeBoth:
    """Answered with the milliseconds that `forward` takes before and after, on one thread."""

    comparison: Compare


@dataclass(frozen=True)
class ListOperators:
    """Answered with the operators that the source of the model compiles to."""

    model: bytes


@dataclass(frozen=True)
class Compared:
    inputs: str  # where they came from
    runs: int
    worst_error: float
    methods: tuple[str, ...] = ("forward",)
    not_compared: tuple[str, ...] = ()  # the other methods, each with the reason


@dataclass(frozen=True)
class NotCompared:
    reason: str


@dataclass(frozen=True)
class Failed:
    reason: str
