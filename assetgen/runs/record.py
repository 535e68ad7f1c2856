"""A run as JSON: what `--json` prints, and what the workspace keeps."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterable
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from assetgen import __version__
from assetgen.documents.json_files import lay_out, open_document, parse
from assetgen.errors import InputError
from assetgen.project.workspace import Workspace
from assetgen.runs.layout import SPARSE_RESULT_KEYS, SPARSE_RUN_KEYS, ResultLayout, RunLayout
from assetgen.runs.results import Contrast, Result, Run, ShardMark, tally
from assetgen.system.files import read_bytes, write_atomically

FORMAT_VERSION = 1
PRUNABLE_SUFFIX = ".run.json"  # earlier releases wrote plain `.json`, which no run deletes
_HEADING_BYTES = 8192
_ENDING = b"\n ]\n}\n"
_DEVICE_LINE = re.compile(rb'\n   "device": (".*"),')
_Read = TypeVar("_Read")


def to_document(run: Run) -> dict[str, Any]:
    summary = {
        "format": FORMAT_VERSION,
        "assetgen": __version__,
        "started": run.started.isoformat(),
        "exit_status": run.exit_status,
        "outcomes": {outcome.value: count for outcome, count in tally(run.results).items()},
        "devices": list(dict.fromkeys(result.device for result in run.results)),
    }
    document: dict[str, Any] = lay_out(vars(run) | summary, RunLayout)
    for result in document["results"]:
        _drop_empty(result, SPARSE_RESULT_KEYS)
    return _drop_empty(document, SPARSE_RUN_KEYS)


def result_document(result: Result) -> dict[str, Any]:
    return _drop_empty(lay_out(result, ResultLayout), SPARSE_RESULT_KEYS)


def _drop_empty(document: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    for key in keys:
        if not document[key]:
            del document[key]
    return document


def dump_run(run: Run) -> str:
    return json.dumps(to_document(run), indent=1) + "\n"


def save_run(run: Run, workspace: Workspace) -> Path:
    name = f"{run.started:%Y%m%dT%H%M%S.%fZ}-{run.id}{PRUNABLE_SUFFIX}"
    file = workspace.local_folder(workspace.runs.name) / name
    write_atomically(file, dump_run(run))
    return file


def read_records(
    workspace: Workspace, read: Callable[[Path], _Read], pattern: str = "*.json"
) -> tuple[dict[Path, _Read], list[str]]:
    """What `read` makes of each record, and a warning for each that cannot be used."""
    records, warnings = {}, []
    for file in sorted(workspace.runs.glob(f"[!.]{pattern}")):
        try:
            records[file] = read(file)
        except InputError as error:
            if os.path.lexists(file):  # or else another run has just pruned it
                warnings.append(f"{error} Its results are left out.")
    return records, warnings


def load_record(file: Path) -> RunLayout:
    # Decoding straight into the layout is five times as fast, but only for a file in good order.
    with contextlib.suppress(RecursionError, ValueError, msgspec.DecodeError):
        record = msgspec.json.decode(read_bytes(file), type=RunLayout)
        if record.format == FORMAT_VERSION and started_at(record):
            return record
    with open_document(file, FORMAT_VERSION, "delete this run record") as document:
        record = parse(document, RunLayout)
        started_at(record)  # raises for a damaged date, which `open_document` then explains
        return record


def started_at(record: RunLayout) -> datetime:
    started = datetime.fromisoformat(record.started)
    return started.replace(tzinfo=started.tzinfo or timezone.utc)  # or it could not be sorted


def load_heading(file: Path) -> RunLayout | None:
    """The record without its results, from the ends of the file. None if it is laid out otherwise."""
    with (
        contextlib.suppress(OSError, RecursionError, ValueError, msgspec.DecodeError),
        file.open("rb") as stream,
    ):
        heading, found, _ = stream.read(_HEADING_BYTES).partition(b' "results": [\n')
        stream.seek(-len(_ENDING), os.SEEK_END)
        if found and stream.read() == _ENDING:
            record = msgspec.json.decode(heading + b'"results": []}', type=RunLayout)
            if record.format == FORMAT_VERSION and started_at(record):
                return record
    return None


def scan_devices(file: Path) -> list[str]:
    """Of a record that has a heading, without decoding its results. No string in JSON has a line break."""
    try:
        return [json.loads(name) for name in dict.fromkeys(_DEVICE_LINE.findall(read_bytes(file)))]
    except ValueError as error:
        raise InputError(f"Cannot use {file}: it is not valid JSON; delete this run record.") from error


def load_run(file: Path, only: tuple[str, str] | None = None) -> Run:
    """`only` is an asset and a case, if no other result is wanted."""
    record = load_record(file)
    rows = [row for row in record.results if (row.asset, row.case) == only] if only else record.results
    return Run(
        started_at(record),
        record.seconds,
        record.strict,
        tuple(_result_of(row, record) for row in rows),
        record.unavailable_devices,
        record.lost_devices,
        record.commit,
        record.label,
        ShardMark(**structs.asdict(record.shard)) if record.shard else None,
        tuple(record.merged_from),
        record.failures_of,
    )


def _result_of(row: ResultLayout, record: RunLayout) -> Result:
    fields = structs.asdict(row)
    if row.attempts or row.values or row.options or record.unavailable_devices:
        fields |= {
            "attempts": {outcome.value: count for outcome, count in row.attempts.items()},
            "values": tuple(Contrast(**structs.asdict(value)) for value in row.values),
            "options": tuple(row.options),
            # Earlier releases marked only the device.
            "not_run": row.not_run or (row.device in record.unavailable_devices and row.outcome.fails()),
        }
    return Result(**fields)
