"""What the command and its build workers send each other."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from assetgen.build import conformance
from assetgen.project.catalogue import DeclaredAsset

if TYPE_CHECKING:
    from assetgen.devices.protocol import Load

DEFAULT_BYTECODE = 8  # what torch writes, and what the last mobile runtimes were built with


class Stage(Enum):
    IMPORT = "import"  # running the module that declares the asset
    PREPARE = "prepare"  # making the inputs and the module
    SCRIPT = "script"
    REFERENCE = "reference"  # computing the expected output with eager torch
    EXPORT = "export"  # saving the file, and loading it again
    VERIFY = "verify"  # running the case on the lite interpreter
    CHECK = "check"  # holding the file to the newest runtime of each of its phones


@dataclass(frozen=True)
class BuildRequest:
    entry: DeclaredAsset
    weights: str | None = None  # `cases.PRETRAINED` or a file, for a model that takes weights
    bytecode: int = DEFAULT_BYTECODE
    runtimes: tuple[str, ...] = ()  # names or files; the cases that one of them cannot run are left out
    with_debug_records: bool = True  # runtimes before 1.12 cannot read those of a later torch
    required_runtimes: tuple[str, ...] = ()  # the build fails unless it fits these; by default, the newest
    wanted_runtimes: tuple[str, ...] = ()  # the build warns unless it fits these
    selected_ops: str | None = None  # a list that narrows `runtimes`; the file then has no checking code
    python: str | None = None  # whose torch builds it, if not this one's

    @property
    def is_conformance(self) -> bool:
        return self.entry.module == conformance.MODULE


@dataclass(frozen=True)
class ExtractRequest:
    name: str
    origin: str  # the model's name
    platforms: tuple[str, ...]
    load: "Load"  # the model, and the calls to trace
    method: str | None  # the only one to look into, for an asset's case
    layers: Sequence[int]  # with none, every distinct call is taken
    most_bytes: int | None
    folder: Path  # for the traced values


@dataclass(frozen=True)
class Batch:
    requests: tuple[BuildRequest, ...]
    log_folder: Path
    jobs: int
    step_timeout: float


@dataclass(frozen=True)
class Step:
    """What a worker is about to do. The last one is blamed when the worker dies."""

    stage: Stage
    case: str | None
    file: str
    line: int


@dataclass(frozen=True)
class Failure:
    step: Step
    message: str
    code: str | None = None  # of the `check` finding, if that is why the step failed


@dataclass(frozen=True)
class LeftOut:
    """A case that is not in its file, such as a sample of the conformance set. Many share a reason."""

    case: str
    reason: str
    detail: str = ""
    targets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Content:
    """A file's bytes."""

    sha256: str
    size: int
    read: Callable[[], bytes] = field(repr=False)

    @classmethod
    def of(cls, data: bytes) -> "Content":
        return cls(hashlib.sha256(data).hexdigest(), len(data), functools.partial(bytes, data))


@dataclass(frozen=True)
class Built:
    """An asset's bytes, or every reason why it has none."""

    name: str
    content: Content | None = None
    case_count: int = 0
    failures: tuple[Failure, ...] = ()
    dependencies: tuple[str, ...] = field(default=(), repr=False)  # the files that the worker read
    warnings: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    preloaded_count: int = 0  # how many of `dependencies`, from the start, were imported before the fork
    skipped: str | None = None  # why this torch cannot build it, which is no fault of the asset
    is_repeatable: bool = True  # False if the build changed a file that it also read


# The mutant that is no other operator: a spoiled result, the first argument, or zeros.
WRONG_RESULT = "a wrong result"


@dataclass(frozen=True)
class AuditRequest:
    asset: bytes
    alive: dict[str, frozenset[str]]  # for the targets of earlier assets, the only mutants left to try


@dataclass(frozen=True)
class Audited:
    # For each of this asset's targets, the mutants with which all its cases still pass.
    alive: dict[str, frozenset[str]]
    tried: int
    failing: tuple[str, ...]  # the cases that fail as they are, and so can tell nothing
    obstacle: str | None = None  # why the asset does not load here
