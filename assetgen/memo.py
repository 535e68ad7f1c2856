"""Remembers what was worked out from a file, in the user's cache, for as long as the file is untouched."""

import contextlib
import functools
import hashlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from assetgen.cache import cache_folder
from assetgen.errors import InputError
from assetgen.files import sha256_of, write_atomically

Stamp = list[int] | None
_Facts = TypeVar("_Facts")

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


def remembered(examine: Callable[[Path], _Facts]) -> Callable[[Path], _Facts]:
    """`examine` must depend on nothing but the file's content, and return what JSON keeps as it is."""

    @functools.wraps(examine)
    def recall(file: Path) -> _Facts:
        started_ns, stamp = time.time_ns(), stamp_of(file)
        subject = repr((examine.__module__, examine.__name__, file.absolute()))
        with contextlib.suppress(InputError, OSError, ValueError):
            seal, _, text = _slot(subject).read_text().partition("\n")
            if seal == _digest(_own_stamps(), stamp, text):
                known: _Facts = json.loads(text)
                return known
        facts = examine(file)
        if file.is_file() and is_older(stamp, started_ns):
            text = json.dumps(facts)
            _keep(subject, f"{_digest(_own_stamps(), stamp, text)}\n{text}")
        return facts

    return recall


digest_of = remembered(sha256_of)


def has_digest(file: Path, sha256: str) -> bool:
    return file.is_file() and digest_of(file) == sha256


def remember(statement: str) -> None:
    """For something about digests, which stays true."""
    _keep(statement, _own_stamps())


def is_remembered(statement: str) -> bool:
    with contextlib.suppress(InputError, OSError, ValueError):
        return _slot(statement).read_text() == _own_stamps()
    return False


def _slot(subject: str) -> Path:
    return cache_folder() / "facts" / _digest(subject)


def _keep(subject: str, text: str) -> None:
    with contextlib.suppress(InputError):  # a missing, full or read-only cache only costs time
        write_atomically(_slot(subject), text)


@functools.cache
def _own_stamps() -> str:
    """Another assetgen may work out something else."""
    return _digest(sorted((file.name, stamp_of(file)) for file in Path(__file__).parent.rglob("*.py")))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
