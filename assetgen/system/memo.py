"""Remembers, in the user's cache, what was worked out from a file.

The function that works it out must depend on nothing but its arguments, and return what JSON keeps as it is.
"""

import contextlib
import functools
import hashlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from assetgen.errors import InputError
from assetgen.system.cache import cache_folder
from assetgen.system.files import write_atomically
from assetgen.system.stamps import is_older, stamp_of

_Facts = TypeVar("_Facts")
_Given = ParamSpec("_Given")


def remembered(examine: Callable[[Path], _Facts]) -> Callable[[Path], _Facts]:
    """For as long as the file is untouched. That will do for reports, and not for what is stored."""

    @functools.wraps(examine)
    def recall(file: Path) -> _Facts:
        started_ns, stamp = time.time_ns(), stamp_of(file)
        subject = _subject(examine, file)
        return _recall(
            subject, stamp, lambda: examine(file), can_keep=file.is_file() and is_older(stamp, started_ns)
        )

    return recall


def forget(examine: Callable[[Path], object], file: Path) -> None:
    """For a file that has been deleted."""
    with contextlib.suppress(InputError, OSError):
        _slot(_subject(examine, file)).unlink()


def _subject(examine: Callable[..., object], file: Path) -> str:
    return repr((examine.__module__, examine.__name__, file.absolute()))


def remembered_by_content(examine: Callable[_Given, _Facts]) -> Callable[Concatenate[Path, _Given], _Facts]:
    """For the same arguments, which are bytes or plain values.

    The caller first names the file that they are about, and only the latest answer for each file is kept.
    """

    def recall(file: Path, /, *given: _Given.args, **named: _Given.kwargs) -> _Facts:
        digests = [hashlib.sha256(each).hexdigest() if isinstance(each, bytes) else each for each in given]
        state = (sys.version, digests, named)
        return _recall(_subject(examine, file), state, lambda: examine(*given, **named), can_keep=True)

    return recall


def _recall(subject: str, state: object, work_out: Callable[[], _Facts], *, can_keep: bool) -> _Facts:
    with contextlib.suppress(InputError, OSError, ValueError):
        seal, _, text = _slot(subject).read_text().partition("\n")
        if seal == _digest(_own_stamps(), state, text):
            known: _Facts = json.loads(text)
            return known
    facts = work_out()
    if can_keep:
        text = json.dumps(facts)
        _keep(subject, f"{_digest(_own_stamps(), state, text)}\n{text}")
    return facts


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
