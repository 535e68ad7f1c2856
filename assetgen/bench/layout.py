"""The keys of a baseline. Stored files depend on them; see docs/formats.md."""

import sys
from typing import Annotated

from msgspec import Meta, Struct

# Against NaN or infinity, nothing would ever be slower.
_Seconds = Annotated[float, Meta(ge=0, le=sys.float_info.max)]


class SettingsLayout(Struct, kw_only=True):
    warmup: int = 0
    iterations: int = 0
    threads: int
    timeout: float = 0


class MeasurementLayout(Struct, kw_only=True):
    asset: str
    case: str
    level: str
    runtime: str = ""
    backend: str = ""
    output_checked: bool = False
    not_timed: str | None = None
    failed: bool = False
    load_seconds: float | None = None
    p50_seconds: _Seconds | None
    p90_seconds: float | None = None
    iterations_per_second: float | None = None
    peak_bytes: int | None = None
    driver: str | None = None
    caveat: str | None = None


class BaselineLayout(Struct):
    format: int
    settings: SettingsLayout
    measurements: list[MeasurementLayout]
