"""What `optimize` asks of its worker, and the answer."""

from dataclasses import dataclass

from assetgen.compatibility.messages import Compare, Export

XNNPACK, VULKAN, CPU = "xnnpack", "vulkan", "cpu"
FOLDING, PACKING, FUSING = "folding batch norms", "packing for XNNPACK", "fusing add and ReLU"
# Those that a model can go without, the least valuable first.
OPTIONAL_PASSES = {XNNPACK: (FUSING, FOLDING, PACKING), VULKAN: (FOLDING,)}


@dataclass(frozen=True)
class PassChoices:
    backend: str
    without: frozenset[str] = frozenset()  # passes
    kept_on_cpu: frozenset[int] = frozenset()  # the `number` of each such placement


@dataclass(frozen=True)
class Optimize:
    """Answered with `Optimized`."""

    export: Export
    choices: PassChoices
    examples: Compare  # whose inputs show the shapes


@dataclass(frozen=True)
class Placement:
    """Where one call of an operator runs."""

    number: int
    method: str
    operator: str
    module: str | None
    backend: str
    reason: str | None = None  # why it is not on the back end that was asked for


@dataclass(frozen=True)
class PassResults:
    batch_norms: int
    folded_batch_norms: int
    layers: int  # convolutions and linear layers
    packed_layers: int
    transfers: int  # between the CPU and the GPU
    placements: tuple[Placement, ...]  # in the order of the code


@dataclass(frozen=True)
class Optimized:
    model: bytes
    rehearsal: bytes | None  # of a Vulkan model: the same bytecode, with the CPU standing in
    results: PassResults
