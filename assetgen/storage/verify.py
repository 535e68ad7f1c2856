"""Holds the files to the manifest, and the manifest to the sources."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from assetgen.asset.description import PLATFORMS
from assetgen.project.workspace import TEMPORARY_SUFFIX
from assetgen.storage.manifest import Revision
from assetgen.storage.store import Store, holds


class FileState(Enum):
    MISSING = "missing"
    ALTERED = "altered"
    STRAY = "stray"
    STALE = "stale"
    NOT_IN_GIT = "not in git"  # as it should be, in a fresh clone


@dataclass(frozen=True)
class StorageFinding:
    kind: FileState
    file: Path
    advice: str

    @property
    def is_fault(self) -> bool:
        return self.kind is not FileState.NOT_IN_GIT


def verify(store: Store, source_digest: Callable[[str], str | None]) -> list[StorageFinding]:
    """`source_digest` gives None for an asset whose source is not at hand."""
    known = {
        file: (name, revision)
        for name, asset in store.assets.items()
        for revision in asset.revisions
        for file in store.files_of(name, revision)
    }
    with ThreadPoolExecutor() as pool:  # hashing releases Python's lock
        findings = list(pool.map(lambda file: _examine(store, *known[file], file, source_digest), known))
    advice = "The manifest does not know it; adopt it with `assetgen storage import`, or delete it."
    strays = [StorageFinding(FileState.STRAY, file, advice) for file in _files(store) if file not in known]
    return [*filter(None, findings), *strays]


def _examine(
    store: Store, name: str, revision: Revision, file: Path, source_digest: Callable[[str], str | None]
) -> StorageFinding | None:
    is_current = file.parent != store.workspace.history
    regenerate = f"`assetgen generate {name}`"
    if holds(file, revision):
        if (
            is_current
            and revision.source_digest
            and source_digest(name) not in (None, revision.source_digest)
        ):
            return StorageFinding(FileState.STALE, file, f"Its source has changed since; run {regenerate}.")
        return None
    if not file.exists() and not revision.is_in_git:
        remedy = f"{regenerate} makes it" if is_current else "it stays on the machine that made it"
        return StorageFinding(FileState.NOT_IN_GIT, file, f"It is over 5 MB; {remedy}.")
    remedy = "Restore it from version control."
    if is_current and store.locate(name, revision):
        remedy = f"Run `assetgen storage restore {name}@{revision.number}`."
    return StorageFinding(FileState.ALTERED if file.exists() else FileState.MISSING, file, remedy)


def _files(store: Store) -> Iterator[Path]:
    workspace = store.workspace
    folders = {*map(workspace.folder, PLATFORMS), workspace.history}
    for file in sorted(workspace.assets.rglob("*")):
        is_hidden = any(part.startswith(".") for part in file.relative_to(workspace.assets).parts)
        is_asset_like = file.suffix == ".ptl" or file.parent in folders
        if is_asset_like and file.is_file() and not (is_hidden or file.stem.endswith(TEMPORARY_SUFFIX)):
            yield file
