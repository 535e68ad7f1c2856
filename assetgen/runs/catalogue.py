"""Each record of a workspace in brief, and the names by which a user means one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from assetgen.errors import InputError
from assetgen.project.workspace import Workspace
from assetgen.runs.layout import RunLayout
from assetgen.runs.record import load_heading, load_record, load_run, read_records, scan_devices, started_at
from assetgen.runs.results import Outcome, Run, date_of, run_id
from assetgen.system.memo import forget, remembered

LATEST, PREVIOUS = "latest", "previous"

_SMALL_BYTES = 200_000
_remembered_devices = remembered(scan_devices)


@dataclass(frozen=True)
class RunSummary:
    id: str
    record: Path
    started: datetime
    seconds: float
    commit: str | None
    label: str | None
    devices: Sequence[str]
    outcomes: Mapping[str, int]
    shard: str | None  # such as "2/4"
    merged_from: Sequence[str]
    failures_of: str | None

    @property
    def date(self) -> str:
        return date_of(self.started)

    @property
    def caption(self) -> str:
        """What tells it from other runs, beside its date."""
        return ", ".join(filter(None, [self.label, self.scope])) or (self.commit or "")[:7]

    @property
    def scope(self) -> str:
        """Empty for a plain run."""
        if self.failures_of:
            return f"failures of {self.failures_of}"
        return f"shard {self.shard}" if self.shard else "merged" if self.merged_from else ""


def read_summaries(workspace: Workspace) -> tuple[list[RunSummary], list[str]]:
    """The newest first, and a warning for each record that cannot be used."""
    records, warnings = read_records(workspace, summarize)
    # A merged run starts with its first part, and stands above it.
    return sorted(
        records.values(), key=lambda run: (run.started, len(run.merged_from)), reverse=True
    ), warnings


def summarize(file: Path) -> RunSummary:
    heading = load_heading(file)
    if heading and not heading.devices:  # an earlier release wrote it
        heading.devices = (_remembered_devices if _is_large(file) else scan_devices)(file)
    record = heading if heading and heading.devices else _read_whole(file)
    started = started_at(record)
    return RunSummary(
        id=run_id(started, record.seconds, record.merged_from),
        record=file,
        started=started,
        seconds=record.seconds,
        commit=record.commit,
        label=record.label,
        devices=record.devices,
        outcomes=record.outcomes,
        shard=f"{record.shard.number}/{record.shard.total}" if record.shard else None,
        merged_from=record.merged_from,
        failures_of=record.failures_of,
    )


def forget_summary(file: Path) -> None:
    forget(scan_devices, file)


def standing_alone(summaries: Sequence[RunSummary]) -> list[RunSummary]:
    """Without the parts of a merged run, for which that run stands."""
    parts = {part for summary in summaries for part in summary.merged_from}
    return [summary for summary in summaries if summary.id not in parts]


def find_record(name: str, workspace: Workspace) -> Path:
    """`name` is `latest`, `previous`, a record's id, or a file. Write ./latest for a file of that name."""
    if name not in (LATEST, PREVIOUS) and (
        Path(name).is_file() or "/" in name or Path(name).suffix == ".json"
    ):
        return Path(name)
    summaries, _ = read_summaries(workspace)
    if name in (LATEST, PREVIOUS):
        runs = standing_alone(summaries)
        # A repeat of some failures is no baseline for anything.
        found = runs[:1] if name == LATEST else [run for run in runs[1:] if not run.failures_of]
        if not found:
            what = "no earlier run" if runs else "no recorded run"
            raise InputError(f"There is no {name} run: {workspace.runs} has {what}.")
    else:
        found = [
            run for run in summaries if name in (run.id, run.record.name.partition("-")[2].split(".")[0])
        ]
        if not (name and found):
            raise InputError(
                f"There is no run {name!r}. Name a file, `latest`, `previous`, "
                "or an id from `assetgen results list`."
            )
    return found[0].record


def find_run(name: str, workspace: Workspace) -> Run:
    return load_run(find_record(name, workspace))


def _is_large(file: Path) -> bool:
    """Whether reading it takes longer than asking the cache."""
    try:
        return file.stat().st_size > _SMALL_BYTES
    except OSError:
        return False


def _read_whole(file: Path) -> RunLayout:
    record = load_record(file)
    counts = Counter(row.outcome for row in record.results)
    record.outcomes = {outcome.value: counts[outcome] for outcome in Outcome if counts[outcome]}
    record.devices = list(dict.fromkeys(row.device for row in record.results))
    return record
