"""Decides whether new bytes deserve a revision, and records them."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from enum import Enum
from typing import Any

from assetgen.errors import FormatError
from assetgen.ptl.full import read_either
from assetgen.storage.difference import AssetDifference, compare_models
from assetgen.storage.manifest import Revision, StoredAsset
from assetgen.storage.store import Payload, Store, as_payload
from assetgen.system.memo import remembered_by_content


class State(Enum):
    NEW = "new"
    REVISED = "revised"
    WRITTEN = "written"  # a file was written, without a new revision
    UNCHANGED = "unchanged"
    FAILED = "failed"
    SKIPPED = "skipped"  # this torch cannot build it, so it is left as it was
    WITHDRAWN = "withdrawn"  # no case is left of it, so its current revision went into the history


@dataclass(frozen=True)
class Update:
    state: State
    revision: Revision
    previous: Revision | None = None
    difference: AssetDifference | None = None  # None too when the previous bytes are not here to compare

    def to_dict(self) -> dict[str, Any]:
        return {
            "revision": self.revision.number,
            "previous_revision": self.previous and self.previous.number,
            "difference": None if self.difference is None else asdict(self.difference),
        }


def update(
    store: Store,
    name: str,
    data: bytes | Payload,
    platforms: Sequence[str],
    reason: str,
    *,
    exactly: bool = False,
    is_edited: Callable[[Revision], bool] = lambda revision: False,
) -> Update:
    """A current revision that means the same as `data` stays, unless `exactly` these bytes are wanted.

    The last bits of numbers differ between CPUs, so they count only if the revision's source `is_edited`.
    """
    payload = as_payload(data)
    current = store.assets.get(name, StoredAsset()).current_revisions
    differences = []
    for revision in current:
        kept: Payload | None
        is_same = payload.belongs_to(revision)
        if is_same:
            kept, difference = payload, None
        else:
            kept, difference = _compare(store, name, revision, payload, is_edited(revision))
        if kept is not None and not difference and (is_same or not exactly):
            wrote = store.make_current(name, revision, kept, platforms)
            return Update(State.WRITTEN if wrote else State.UNCHANGED, revision)
        differences.append(difference)
    replaced = [store.assets[name].current_for(platform) for platform in platforms] if current else []
    previous = next((index for index, revision in enumerate(current) if revision in replaced), 0)
    revision = store.add(name, payload, reason, platforms)
    if not current:
        return Update(State.NEW, revision)
    return Update(State.REVISED, revision, current[previous], differences[previous])


def _compare(
    store: Store, name: str, old: Revision, new: Payload, to_the_bit: bool
) -> tuple[Payload | None, AssetDifference | None]:
    if file := store.locate(name, old):
        kept = Payload.read(file)
        with contextlib.suppress(FormatError):
            return kept, AssetDifference(**_difference(file, kept.model, new.model, to_the_bit))
    return None, None


# A file from another release or CPU never has the bytes of a new build, so every `generate` would compare it.
@remembered_by_content
def _difference(old: bytes, new: bytes, to_the_bit: bool) -> dict[str, Any]:
    return asdict(compare_models(read_either(old), read_either(new), to_the_bit=to_the_bit))
