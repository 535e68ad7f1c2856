"""What a run found."""

import contextlib
import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from enum import Enum
from pathlib import Path
from typing import Any

from assetgen.asset.model_cases import ModelCase
from assetgen.devices.protocol import Reply
from assetgen.errors import UnavailableError

RAN_ALONE = "It ran from a copy with this case alone, since other cases keep the whole file from loading."
WHILE_LOADING = "While loading: "
POOL_PREFIX = "pool:"


class Outcome(Enum):
    PASSED = "passed"
    RAN = "ran"  # there was no expected output to compare
    EXPECTED_FAILURE = "expected failure"
    UNSUPPORTED = "unsupported"
    WRONG_VALUE = "wrong value"
    ERROR = "error"
    CRASHED = "crashed"
    TIMED_OUT = "timed out"
    UNEXPECTED_PASS = "unexpected pass"
    FLAKY = "flaky"  # some attempts passed, and some did not

    def fails(self, strict: bool = False) -> bool:
        if self is Outcome.UNSUPPORTED:
            return strict
        return self not in (Outcome.PASSED, Outcome.RAN, Outcome.EXPECTED_FAILURE)


# The case itself did what it should, whatever was declared of it.
PASSES = (Outcome.PASSED, Outcome.RAN, Outcome.UNEXPECTED_PASS)


@dataclass(frozen=True)
class Contrast:
    place: str
    expected: str
    actual: str
    differs: bool | None  # None where the two were not compared value by value


@dataclass(frozen=True)
class ShardMark:
    """Which share of the files a run had. The digests are of all the shares together."""

    number: int
    total: int
    selection: str  # of the files' names
    revisions: str  # of their bytes and cases too


@dataclass(frozen=True)
class Evidence:
    """What a failure leaves for its repro folder. It is too large for the run's record."""

    reply: Reply
    log: str
    model_case: ModelCase | None = None


@dataclass(frozen=True)
class Result:
    asset: str
    case: str
    outcome: Outcome
    device: str
    runtime: str
    backend: str
    file: str
    sha256: str
    message: str = ""
    source: str | None = None
    seconds: float | None = None
    worst_error: float | None = None
    evidence: Evidence | None = field(default=None, compare=False, repr=False)
    driver: str | None = None  # of the GPU, where the runner can tell
    outputs: tuple[str, ...] = ()  # the dtype and shape of each, for anyone else's model
    value: Any = field(default=None, compare=False, repr=False)  # the outputs themselves; not recorded
    abi: str | None = None  # of an Android runtime
    unchecked: tuple[str, ...] = ()  # the case's targets that this runtime did not run
    pool: str | None = None  # from whose queue the device took the file
    not_run: bool = False  # an error of the device, which says nothing of the case
    attempts: Mapping[str, int] = field(default_factory=dict, hash=False)  # of each outcome, if repeated
    # A failure keeps these for its report: the values that differ most, the end of the runner's log, and
    # the options of `run` that it takes to repeat it.
    values: tuple[Contrast, ...] = ()
    log: str = ""
    options: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        """Its column in a report. Each case has one result in each place."""
        return self.pool or self.device

    @property
    def failed_to_load(self) -> bool:
        return WHILE_LOADING in self.message

    @property
    def is_flaky(self) -> bool:
        """Whether or not a known failure excuses it."""
        return len({Outcome(name) in PASSES for name in self.attempts}) > 1 or self.outcome is Outcome.FLAKY

    def describe_attempts(self) -> str:
        return ", ".join(
            f"{self.attempts[each.value]} {each.value}" for each in Outcome if each.value in self.attempts
        )

    @property
    def runtime_and_abi(self) -> str:
        return f"{self.runtime}, {self.abi}" if self.abi else self.runtime


@dataclass(frozen=True)
class Run:
    started: datetime
    seconds: float
    strict: bool
    results: tuple[Result, ...]
    # Why each of these never started. Each of its cases is an error.
    unavailable_devices: Mapping[str, str] = field(default_factory=dict)
    lost_devices: Mapping[str, str] = field(default_factory=dict)  # why each left its pool
    commit: str | None = None  # of the workspace's git repository
    label: str | None = None
    shard: ShardMark | None = None
    merged_from: tuple[str, ...] = ()  # the ids of its parts
    failures_of: str | None = None  # the id of the run whose failures alone it repeats

    @property
    def id(self) -> str:
        return run_id(self.started, self.seconds, self.merged_from)

    @property
    def title(self) -> str:
        """How a report names it."""
        names = [self.id, *([self.label] if self.label else []), f"{date_of(self.started)} UTC"]
        return ", ".join(names + ([f"commit {self.commit[:10]}"] if self.commit else []))

    @property
    def places(self) -> list[str]:
        return list(dict.fromkeys(result.place for result in self.results))

    @property
    def runtimes(self) -> dict[str, str]:
        """What ran on each device or pool."""
        used: dict[str, dict[str, None]] = {}
        for result in self.results:
            used.setdefault(result.place, {})[result.runtime_and_abi] = None
        return {place: " and ".join(names) for place, names in used.items()}

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.outcome.fails(self.strict)]

    @property
    def nothing_ran(self) -> bool:
        return all(result.outcome is Outcome.UNSUPPORTED for result in self.results)

    @property
    def exit_status(self) -> int:
        # In a merged run, a device that did not start for one shard may have run another.
        if any(
            not (result.not_run and result.device in self.unavailable_devices) for result in self.failures
        ):
            return 1
        return UnavailableError.exit_status if self.unavailable_devices or self.nothing_ran else 0

    def by_file(self) -> list[list[Result]]:
        """The results of each file on each device."""
        groups: dict[tuple[str, str], list[Result]] = {}
        for result in self.results:
            groups.setdefault((result.device, result.file), []).append(result)
        return list(groups.values())


def date_of(moment: datetime) -> str:
    with contextlib.suppress(OverflowError):  # a record's date can be at the calendar's edge
        moment = moment.astimezone(timezone.utc)
    return f"{moment:%Y-%m-%d %H:%M}"


def run_id(started: datetime, seconds: float, merged_from: Sequence[str]) -> str:
    """It is worked out, so that every copy of a record has the same one, whichever release wrote it."""
    return hashlib.sha256(repr((started.isoformat(), float(seconds), *merged_from)).encode()).hexdigest()[:8]


def label_files(files: Iterable[str]) -> dict[str, str]:
    """What a report calls each file: its stem, or its path if another file has that stem."""
    stems = {file: Path(file).stem for file in set(files)}
    uses = Counter(stems.values())
    return {file: stem if uses[stem] == 1 else file for file, stem in stems.items()}


def tally(results: Iterable[Result]) -> dict[Outcome, int]:
    counts = Counter(result.outcome for result in results)
    return {outcome: counts[outcome] for outcome in Outcome if counts[outcome]}
