"""Decides whether new bytes deserve a revision, and records them."""

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from assetgen.errors import FormatError
from assetgen.files import read_bytes
from assetgen.memo import has_digest, is_remembered, remember
from assetgen.ptl.model import Model
from assetgen.storage.difference import Difference, compare_models
from assetgen.storage.manifest import Revision, StoredAsset
from assetgen.storage.store import Store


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
    difference: Difference | None = None  # None too when the previous bytes are not here to compare


def already_stored(store: Store, name: str, sha256: str, platforms: Sequence[str]) -> Update | None:
    """What `update` would say of the bytes with this digest, where it is known that nothing would change."""
    asset = store.assets.get(name, StoredAsset())
    for revision in asset.current_revisions:
        is_alike = revision.sha256 == sha256 or is_remembered(_likeness(revision, sha256))
        if is_alike and all(
            asset.current.get(platform) == revision.number
            and has_digest(store.current_file(name, platform), revision.sha256)
            for platform in platforms
        ):
            return Update(State.UNCHANGED, revision)
    return None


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
            if revision.sha256 != sha256:  # on another CPU type, every build would be compared again
                remember(_likeness(revision, sha256))
            wrote = store.make_current(name, revision, kept, platforms)
            return Update(State.WRITTEN if wrote else State.UNCHANGED, revision)
        differences.append(difference)
    revision = store.add(name, data, reason, platforms)
    return (
        Update(State.REVISED, revision, current[0], differences[0])
        if current
        else Update(State.NEW, revision)
    )


def _likeness(revision: Revision, sha256: str) -> str:
    return f"{revision.sha256} means the same as {sha256}"


def _compare(store: Store, name: str, old: Revision, data: bytes) -> tuple[bytes | None, Difference | None]:
    if file := store.locate(name, old):
        old_data = read_bytes(file)
        with contextlib.suppress(FormatError):
            return old_data, compare_models(Model(old_data), Model(data))
    return None, None
