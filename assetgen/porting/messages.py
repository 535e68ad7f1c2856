"""What the command and its porting workers send each other."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from assetgen.asset.expected import Expected
from assetgen.devices.protocol import Timing
from assetgen.project.catalogue import DeclaredAsset


class PortOutcome(str, Enum):
    """A case that does not pass is named after the stage at which it stopped."""

    PASSED = "passed"
    NOT_APPLICABLE = "not applicable"
    EXPORT = "export"
    COMPILE = "compile"
    LOAD = "load"
    RUN = "run"
    WRONG_VALUE = "wrong value"

    @property
    def fails(self) -> bool:
        return self not in (PortOutcome.PASSED, PortOutcome.NOT_APPLICABLE)


@dataclass(frozen=True)
class PortRequest:
    entry: DeclaredAsset
    case: str
    expected: Expected  # as the stored file has it
    target: str
    timeout: float  # for each stage
    keep_in: Path | None = None
    timing: Timing | None = None
    threads: int = 1


@dataclass(frozen=True)
class Ported:
    outcome: PortOutcome
    cause: str = ""
    backend: str | None = None  # None until something was compiled
    is_repeatable: bool = True  # a timeout may be the machine's doing
    load_seconds: float | None = None
    seconds: tuple[float, ...] = ()  # of each call from Python, if timing was asked for
    own_seconds: tuple[float, ...] = ()  # the same, from the runtime's own benchmark
    own_problem: str | None = None  # why that has no times
