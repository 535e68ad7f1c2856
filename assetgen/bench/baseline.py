"""A benchmark as JSON, and finding slowdowns against an earlier one."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from assetgen.bench.measurement import Measurement
from assetgen.bench.timing import Settings
from assetgen.errors import InputError
from assetgen.files import read_text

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
    try:
        document = json.loads(read_text(file))
        if document["format"] != FORMAT_VERSION:
            raise InputError(f"Cannot use {file}: it is in format {document['format']}; upgrade assetgen.")
        if (threads := document["settings"]["threads"]) != settings.threads:
            raise InputError(f"Cannot use {file}: it was measured with --threads {threads}; use the same.")
        return {
            (row["asset"], row["case"], row["level"]): _duration(row["p50_seconds"])
            for row in document["measurements"]
            if row["p50_seconds"]
        }
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"Cannot use {file}: it is not the output of `assetgen bench --json`.") from error


def _duration(value: Any) -> float:
    if not 0 < value < math.inf:  # nothing would ever be slower
        raise ValueError(value)
    return float(value)


def compare(measurements: Sequence[Measurement], baseline: Baseline) -> list[Change]:
    return [
        Change(*key, 100 * (each.p50_seconds / baseline[key] - 1))
        for each in measurements
        if each.p50_seconds is not None and (key := (each.asset, each.case, each.level)) in baseline
    ]
