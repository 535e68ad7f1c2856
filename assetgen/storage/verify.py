"""Holds the files to the manifest, and the manifest to the sources."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from assetgen.asset.description import PLATFORMS
from assetgen.asset.layout import cases_file
from assetgen.project.provenance import changed_data_files, is_same_source
from assetgen.project.workspace import TEMPORARY_SUFFIX
from assetgen.storage.large_files import is_not_pulled
from assetgen.storage.manifest import Revision
from assetgen.storage.store import Store, holds
from assetgen.system.files import sha256_of


class FileState(Enum):
    MISSING = "missing"
    ALTERED = "altered"
    STRAY = "stray"
    STALE = "stale"
    NOT_IN_GIT = "not in git"  # as it should be, in a fresh clone
    NOT_PULLED = "not pulled"
    LOST = "lost"
    SOURCE_UNKNOWN = "source unknown"


@dataclass(frozen=True)
class StorageFinding:
    kind: FileState
    file: Path
    advice: str

    @property
    def is_fault(self) -> bool:
        return self.kind not in (FileState.NOT_IN_GIT, FileState.SOURCE_UNKNOWN)


def verify(store: Store, source_digest: Callable[[str], str | None]) -> list[StorageFinding]:
    """`source_digest` gives None for an asset whose source is not at hand."""
    revisions = [(name, revision) for name, asset in store.assets.items() for revision in asset.revisions]
    known = {
        file: (name, revision) for name, revision in revisions for file in store.files_of(name, revision)
    }
    findings = [
        _examine(store, name, revision, file, source_digest) for file, (name, revision) in known.items()
    ]
    advice = (
        "The manifest lists it, and nothing keeps its bytes. After a merge, run `assetgen storage merge`."
    )
    lost = [
        StorageFinding(FileState.LOST, store.workspace.history / f"{name}@{revision.number}.ptl", advice)
        for name, revision in revisions
        if store.is_in_git(revision) and not store.files_of(name, revision)
    ]
    expected = {*known, *map(cases_file, known)}
    advice = "The manifest does not know it; adopt it with `assetgen storage import`, or delete it."
    strays = [StorageFinding(FileState.STRAY, file, advice) for file in _files(store) if file not in expected]
    return [*filter(None, findings), *lost, *strays]


def _examine(
    store: Store, name: str, revision: Revision, file: Path, source_digest: Callable[[str], str | None]
) -> StorageFinding | None:
    is_current = file.parent != store.workspace.history
    if holds(file, revision):
        return _examine_source(store, name, revision, file, source_digest(name)) if is_current else None
    if is_not_pulled(file):
        return StorageFinding(FileState.NOT_PULLED, file, "It is a Git LFS pointer; run `git lfs pull`.")
    if not file.exists() and not store.is_in_git(revision):
        can_be_made = is_current and not revision.cases_sha256
        remedy = (
            f"`assetgen generate {name}` makes it" if can_be_made else "it stays on the machine that made it"
        )
        return StorageFinding(FileState.NOT_IN_GIT, file, f"It is over 5 MB; {remedy}.")
    remedy = "Restore it from version control."
    if is_current and store.locate(name, revision):
        remedy = f"Run `assetgen storage restore {name}@{revision.number}`."
    if file.is_file() and sha256_of(file) == revision.sha256:
        file = cases_file(file)
    return StorageFinding(FileState.ALTERED if file.exists() else FileState.MISSING, file, remedy)


def _examine_source(
    store: Store, name: str, revision: Revision, file: Path, digest: str | None
) -> StorageFinding | None:
    if not (revision.source_digest or revision.extraction):
        return None
    changed = changed_data_files(revision.data_files, store.workspace.root)
    is_edited = digest is not None and not is_same_source(digest, revision.source_digest or "")
    if changed or is_edited:
        what = changed[0] if changed else "Its source"
        return StorageFinding(
            FileState.STALE, file, f"{what} has changed since; run `assetgen generate {name}`."
        )
    if digest is None and not revision.extraction:
        advice = "No module here declares it, so it was not held to its source; name that with --module."
        return StorageFinding(FileState.SOURCE_UNKNOWN, file, advice)
    return None


def _files(store: Store) -> Iterator[Path]:
    workspace = store.workspace
    folders = {*map(workspace.folder, PLATFORMS), workspace.history}
    for file in sorted(workspace.assets.rglob("*")):
        is_hidden = any(part.startswith(".") for part in file.relative_to(workspace.assets).parts)
        is_asset_like = file.suffix == ".ptl" or file.parent in folders
        if is_asset_like and file.is_file() and not (is_hidden or file.stem.endswith(TEMPORARY_SUFFIX)):
            yield file
