"""Tells whether a file has changed, without reading it."""

import os
from pathlib import Path

Stamp = list[int] | None

_SECOND_NS = 1_000_000_000
_CLOCK_TICK_NS = _SECOND_NS // 20


def stamp_of(file: str | Path) -> Stamp:
    """The change time moves with every write, even one that keeps the size and puts the old date back."""
    try:
        status = os.stat(file)  # noqa: PTH116 (there are thousands)
    except OSError:
        return None
    return [status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino]


def is_older(stamp: Stamp, moment_ns: int) -> bool:
    """Whether any write after `moment_ns` must change the stamp. Some disks count in steps of 2 s."""
    if stamp is None:
        return True
    tick_ns = _CLOCK_TICK_NS if stamp[0] % _SECOND_NS else 2 * _SECOND_NS
    return stamp[0] < moment_ns - tick_ns
