"""The stored assets, opened for reading or for one atomic change."""

import contextlib
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from assetgen.asset.file import AssetFile
from assetgen.errors import FormatError, InputError, did_you_mean
from assetgen.project.workspace import Workspace, ignore_in_git
from assetgen.ptl.model import Model
from assetgen.storage.contents import cases_of, operators_in
from assetgen.storage.manifest import FILE_NAME, Revision, StoredAsset, dump_manifest, load_manifest
from assetgen.storage.transaction import STAGING, Transaction, exclusively
from assetgen.system.files import read_bytes, sha256_of

_FOUND_IN_PLACE = "Found in place of a stored file, and kept when that was replaced."


class Store:
    """Files are read as they were when the store was opened; changes appear with `commit`."""

    def __init__(self, workspace: Workspace, transaction: Transaction | None) -> None:
        self.workspace = workspace
        self.assets = load_manifest(workspace.assets / FILE_NAME)
        self._transaction = transaction
        self._writes: dict[Path, bytes] = {}
        self._deletions: list[Path] = []

    def asset(self, name: str) -> StoredAsset:
        if name not in self.assets:
            advice = did_you_mean(name, self.assets) or " `assetgen storage list` shows what is."
            raise InputError(f"No asset named {name!r} is stored.{advice}")
        return self.assets[name]

    def revision(self, name: str, number: int) -> Revision:
        asset = self.asset(name)
        if revision := asset.find(number):
            return revision
        known = ", ".join(str(revision.number) for revision in asset.revisions)
        raise InputError(f"{name} has no revision {number}; it has {known}.")

    def current_file(self, name: str, platform: str) -> Path:
        return self.workspace.folder(platform) / f"{name}.ptl"

    def files_of(self, name: str, revision: Revision) -> list[Path]:
        """Everywhere that the revision's bytes should be."""
        current = [self.current_file(name, platform) for platform in self.assets[name].platforms_of(revision)]
        return current + ([self.workspace.history / revision.history_file] if revision.history_file else [])

    def locate(self, name: str, revision: Revision) -> Path | None:
        """A file that really holds the revision's bytes."""
        return next((file for file in self.files_of(name, revision) if holds(file, revision)), None)

    def require_file(self, name: str, revision: Revision) -> Path:
        if file := self.locate(name, revision):
            return file
        cause = "missing or altered; see `assetgen storage verify`"
        if not revision.is_in_git:
            cause = f"over 5 MB, so git does not hold them; `assetgen generate {name}` makes current ones"
        raise InputError(f"The bytes of {name}@{revision.number} are {cause}.")

    def add(self, name: str, data: bytes, reason: str, platforms: Sequence[str]) -> Revision:
        """Make `data` a new revision, and the current one for the platforms."""
        asset = self.assets.setdefault(name, StoredAsset())
        self._rescue_unknown_files(name, platforms, data)
        revision = _describe(asset, data, reason)
        asset.revisions.append(revision)
        self.make_current(name, revision, data, platforms)
        return revision

    def make_current(self, name: str, revision: Revision, data: bytes, platforms: Sequence[str]) -> bool:
        """Whether a file has to be written. What it replaces goes into the history."""
        asset = self.assets[name]
        outdated = [each for each in platforms if not holds(self.current_file(name, each), revision)]
        self._rescue_unknown_files(name, outdated, data)
        for platform in platforms:
            old = asset.find(asset.current.get(platform, 0))
            if old and old is not revision and (old_file := self.locate(name, old)):
                self._archive(name, old, read_bytes(old_file))
            asset.current[platform] = revision.number
        self._writes |= {self.current_file(name, platform): data for platform in outdated}
        return bool(outdated)

    def forget(self, name: str, revision: Revision) -> None:
        self.assets[name].revisions.remove(revision)
        if revision.history_file and all(
            other.history_file != revision.history_file for other in self._all()
        ):
            self._deletions.append(self.workspace.history / revision.history_file)

    def commit(self) -> None:
        assert self._transaction is not None
        manifest = self.workspace.assets / FILE_NAME
        if self.assets != load_manifest(manifest):
            self._writes[manifest] = dump_manifest(self.assets)
        if self._writes:
            self._keep_out_of_git()
        for file, data in self._writes.items():
            self._transaction.write(file, data)
        for file in self._deletions:
            self._transaction.delete(file)
        self._transaction.commit()

    def _all(self) -> Iterator[Revision]:
        return (revision for asset in self.assets.values() for revision in asset.revisions)

    def _archive(self, name: str, revision: Revision, data: bytes) -> None:
        twins = (other.history_file for other in self._all() if other.sha256 == revision.sha256)
        revision.history_file = next(filter(None, twins), f"{name}@{revision.number}.ptl")
        if not holds(file := self.workspace.history / revision.history_file, revision):
            # A lost or merged manifest may have forgotten it. `verify` lists the copy as a stray.
            if file.is_file():
                found = read_bytes(file)
                self._writes[file.with_name(f"{name}-{hashlib.sha256(found).hexdigest()[:12]}.ptl")] = found
            self._writes[file] = data

    def _rescue_unknown_files(self, name: str, platforms: Sequence[str], replacement: bytes) -> None:
        """A file that the manifest does not know may be someone's only copy."""
        asset = self.assets[name]
        for file in (self.current_file(name, platform) for platform in platforms):
            if file.is_file() and (data := read_bytes(file)) != replacement:
                sha256 = hashlib.sha256(data).hexdigest()
                revision = next((each for each in reversed(asset.revisions) if each.sha256 == sha256), None)
                if revision is None:
                    asset.revisions.append(revision := _describe(asset, data, _FOUND_IN_PLACE))
                self._archive(name, revision, data)

    def _keep_out_of_git(self) -> None:
        ignore_in_git(self.workspace.assets, f"/{STAGING}/")
        for name, asset in self.assets.items():
            for revision in (each for each in asset.revisions if not each.is_in_git):
                for file in self.files_of(name, revision):
                    path = file.relative_to(self.workspace.assets).as_posix()
                    ignore_in_git(self.workspace.assets, "/" + re.sub(r"([\[*?])", r"\\\1", path))


@contextlib.contextmanager
def open_store(workspace: Workspace, *, create: bool = False) -> Iterator[Store]:
    """Other commands wait while the store is open."""
    if create:
        workspace.assets.mkdir(parents=True, exist_ok=True)
    if not workspace.assets.is_dir():
        yield Store(workspace, None)
        return
    with exclusively(workspace.assets) as transaction:
        yield Store(workspace, transaction)


def holds(file: Path, revision: Revision) -> bool:
    if not file.is_file() or file.stat().st_size != revision.size:
        return False
    return sha256_of(file) == revision.sha256


def _describe(asset: StoredAsset, data: bytes, reason: str) -> Revision:
    number = max((revision.number for revision in asset.revisions), default=0) + 1
    date = datetime.now(timezone.utc).isoformat(timespec="seconds")
    revision = Revision(number, hashlib.sha256(data).hexdigest(), len(data), date, reason)
    try:
        model = Model(data)
        ours, cases = AssetFile.of(model), cases_of(model)
    except FormatError:
        return revision
    return replace(
        revision,
        torch=ours.description.torch if ours else None,
        bytecode_version=model.bytecode_version,
        operator_version=model.operator_version,
        cases=list(cases),
        operators=sorted(operators_in(cases)),
    )
