"""The keys of a run record. Stored files depend on them; see docs/formats.md."""

from typing import Annotated

from msgspec import Meta, Struct

from assetgen.runs.results import Outcome

# These are written only where they have a value, since few results and runs do.
SPARSE_RESULT_KEYS = ("pool", "not_run", "attempts", "values", "log", "options")
SPARSE_RUN_KEYS = ("lost_devices", "shard", "merged_from", "failures_of")

_Count = Annotated[int, Meta(ge=1, le=1_000_000_000)]


class ContrastLayout(Struct):
    place: str
    expected: str
    actual: str
    differs: bool | None


class ShardLayout(Struct):
    number: _Count
    total: _Count
    selection: str
    revisions: str


class ResultLayout(Struct, gc=False):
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
    driver: str | None = None
    outputs: list[str] = []
    abi: str | None = None
    unchecked: list[str] = []
    pool: str | None = None
    not_run: bool = False
    attempts: dict[Outcome, int] = {}
    values: list[ContrastLayout] = []
    log: str = ""
    options: list[str] = []


class RunLayout(Struct, kw_only=True):
    format: int
    assetgen: str = ""
    started: str
    seconds: Annotated[float, Meta(ge=0, le=1e12)]
    strict: bool
    exit_status: int = 0
    outcomes: dict[str, int] = {}
    devices: list[str] = []
    unavailable_devices: dict[str, str] = {}
    lost_devices: dict[str, str] = {}
    commit: str | None = None
    label: str | None = None
    shard: ShardLayout | None = None
    merged_from: list[str] = []
    failures_of: str | None = None
    results: list[ResultLayout]
