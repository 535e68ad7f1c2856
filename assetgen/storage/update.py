"""Decides whether new bytes deserve a revision, and records them."""

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import Enum
from typing import Any

from assetgen.errors import FormatError
from assetgen.ptl.model import Model
from assetgen.storage.difference import AssetDifference, compare_models
from assetgen.storage.manifest import Revision, StoredAsset
from assetgen.storage.store import Store
from assetgen.system.files import read_bytes


class State(Enum):
    NEW = "new"
    REVISED = "revised"
    WRITTEN = "written"  # a file was written, without a new revision
    UNCHANGED = "unchanged"
    FAILED = "failed"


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
    store: Store, name: str, data: bytes, platforms: Sequence[str], reason: str, *, exactly: bool = False
) -> Update:
    """A current revision that means the same as `data` stays, unless `exactly` these bytes are wanted."""
    current = store.assets.get(name, StoredAsset()).current_revisions
    sha256, differences = hashlib.sha256(data).hexdigest(), []
    for revision in current:
        kept, difference = (
            (data, None) if revision.sha256 == sha256 else _compare(store, name, revision, data)
        )
        if kept is not None and not difference and (kept is data or not exactly):
            wrote = store.make_current(name, revision, kept, platforms)
            return Update(State.WRITTEN if wrote else State.UNCHANGED, revision)
        differences.append(difference)
    revision = store.add(name, data, reason, platforms)
    return (
        Update(State.REVISED, revision, current[0], differences[0])
        if current
        else Update(State.NEW, revision)
    )


def _compare(
    store: Store, name: str, old: Revision, data: bytes
) -> tuple[bytes | None, AssetDifference | None]:
    if file := store.locate(name, old):
        old_data = read_bytes(file)
        with contextlib.suppress(FormatError):
            return old_data, compare_models(Model(old_data), Model(data))
    return None, None
