"""Remembers what was worked out from a file, in the user's cache, for as long as the file is untouched.

It serves only reports. Nothing that is stored may depend on it.
"""

import contextlib
import functools
import hashlib
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from assetgen.errors import InputError
from assetgen.system.cache import cache_folder
from assetgen.system.files import write_atomically
from assetgen.system.stamps import is_older, stamp_of

_Facts = TypeVar("_Facts")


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


def _slot(subject: str) -> Path:
    return cache_folder() / "facts" / _digest(subject)


def _keep(subject: str, text: str) -> None:
    with contextlib.suppress(InputError):  # a missing, full or read-only cache only costs time
        write_atomically(_slot(subject), text)


@functools.cache
def _own_stamps() -> str:
    """Another assetgen may work out something else."""
    return _digest(sorted((file.name, stamp_of(file)) for file in Path(__file__).parents[1].rglob("*.py")))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
