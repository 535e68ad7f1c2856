"""A benchmark as JSON, and finding slowdowns against an earlier one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from assetgen.bench.measurement import Measurement
from assetgen.bench.timing import Settings
from assetgen.errors import InputError
from assetgen.runs.documents import open_document

FORMAT_VERSION = 1

# The p50 of each asset, case and level.
Baseline = Mapping[tuple[str, str, str], float]


@dataclass(frozen=True)
class Change:
    asset: str
    case: str
    level: str
    percent: float  # of the p50; above zero is slower


def to_document(measurements: Sequence[Measurement], settings: Settings) -> dict[str, Any]:
    return {
        "format": FORMAT_VERSION,
        "settings": asdict(settings),
        "measurements": [asdict(measurement) for measurement in measurements],
    }


def load_baseline(file: Path, settings: Settings) -> Baseline:
    with open_document(file, FORMAT_VERSION, "write it with `assetgen bench --json`") as document:
        if (threads := document["settings"]["threads"]) != settings.threads:
            raise InputError(f"Cannot use {file}: it was measured with --threads {threads}; use the same.")
        return {
            (_name(row, "asset"), _name(row, "case"), _name(row, "level")): _duration(row["p50_seconds"])
            for row in document["measurements"]
            if row["p50_seconds"]
        }


def _name(row: Any, key: str) -> str:
    if not isinstance(name := row[key], str):
        raise TypeError(f"`{key}` is {name!r}")
    return name


def _duration(value: Any) -> float:
    # Against NaN or infinity, nothing would ever be slower.
    if type(value) not in (int, float) or not 0 < value < math.inf:
        raise ValueError(f"`p50_seconds` is {value!r}")
    return float(value)


def compare(measurements: Sequence[Measurement], baseline: Baseline) -> list[Change]:
    return [
        Change(*each.key, 100 * (each.p50_seconds / baseline[each.key] - 1))
        for each in measurements
        if each.p50_seconds is not None and each.key in baseline
    ]
