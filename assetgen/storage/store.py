"""The stored assets, opened for reading or for one atomic change."""

import contextlib
import copy
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from functools import cached_property
from pathlib import Path

from assetgen.asset.file import AssetFile
from assetgen.asset.layout import cases_file
from assetgen.asset.model_cases import load_model_cases
from assetgen.errors import FormatError, InputError, did_you_mean
from assetgen.project.settings import LargeFiles
from assetgen.project.workspace import Workspace, ignore_in_git
from assetgen.ptl.formats import LFS_POINTER
from assetgen.ptl.full import read_either
from assetgen.storage.contents import case_methods
from assetgen.storage.large_files import apply_policy, is_not_pulled, is_pointer, policy_of
from assetgen.storage.manifest import FILE_NAME, Revision, StoredAsset, dump_manifest, load_manifest
from assetgen.storage.transaction import STAGING, Transaction, exclusively
from assetgen.system.files import read_bytes, require_distinct_name, sha256_of

_FOUND_IN_PLACE = "Found in place of a stored file, and kept when that was replaced."


@dataclass(frozen=True)
class Payload:
    """A revision's bytes."""

    model: bytes
    cases: bytes | None = None  # of a model that was added as a finished file
    known_sha256: str | None = field(default=None, compare=False)  # of the model; it saves hashing it again

    @classmethod
    def read(cls, file: Path) -> "Payload":
        beside = cases_file(file)
        return cls(read_bytes(file), read_bytes(beside) if beside.is_file() else None)

    @cached_property
    def sha256(self) -> str:
        return self.known_sha256 or _sha256(self.model)

    def belongs_to(self, revision: Revision) -> bool:
        return (self.sha256, self.cases and _sha256(self.cases)) == revision.digests


class Store:
    """Files are read as they were when the store was opened; changes appear with `commit`."""

    def __init__(
        self,
        workspace: Workspace,
        transaction: Transaction | None,
        assets: dict[str, StoredAsset] | None = None,
    ) -> None:
        """`assets` takes the place of a manifest that cannot be read."""
        self.workspace = workspace
        self.assets = load_manifest(workspace.assets / FILE_NAME) if assets is None else assets
        self._as_opened = copy.deepcopy(self.assets) if assets is None else None
        self._transaction = transaction
        self._writes: dict[Path, bytes] = {}
        self._deletions: list[Path] = []

    @cached_property
    def large_files(self) -> LargeFiles:
        return policy_of(self.workspace)

    def asset(self, name: str) -> StoredAsset:
        if name not in self.assets:
            advice = did_you_mean(name, self.assets) or " `assetgen storage list` shows what is."
            raise InputError(f"No asset named {name!r} is stored.{advice}")
        return self.assets[name]

    def asset_to_extend(self, name: str) -> StoredAsset:
        """The asset, which is made if it is new."""
        if name not in self.assets:
            require_distinct_name(name, self.assets)
        return self.assets.setdefault(name, StoredAsset())

    def revision(self, name: str, number: int) -> Revision:
        asset = self.asset(name)
        if revision := asset.find(number):
            return revision
        known = ", ".join(str(revision.number) for revision in asset.revisions)
        raise InputError(f"{name} has no revision {number}; it has {known}.")

    def current_file(self, name: str, platform: str) -> Path:
        return self.workspace.folder(platform) / f"{name}.ptl"

    def files_of(self, name: str, revision: Revision) -> list[Path]:
        """Everywhere that the revision's model should be."""
        files = [self.current_file(name, platform) for platform in self.assets[name].platforms_of(revision)]
        if revision.history_file:
            files.append(self.workspace.history / revision.history_file)
        return files

    def locate(self, name: str, revision: Revision) -> Path | None:
        """A file that really holds the revision's bytes."""
        return next((file for file in self.files_of(name, revision) if holds(file, revision)), None)

    def is_whole(self, name: str, revision: Revision) -> bool:
        files = self.files_of(name, revision)
        return bool(files) and all(holds(file, revision) for file in files)

    def is_in_git(self, revision: Revision) -> bool:
        return revision.is_in_git or self.large_files != "ignore"

    def require_file(self, name: str, revision: Revision) -> Path:
        if file := self.locate(name, revision):
            return file
        raise InputError(self.explain_absence(name, revision))

    def explain_absence(self, name: str, revision: Revision) -> str:
        if any(map(is_not_pulled, self.files_of(name, revision))):
            cause = "not here, only a Git LFS pointer; fetch them with `git lfs pull`"
        elif not self.is_in_git(revision):
            command = "add" if revision.cases_sha256 else f"generate {name}"
            cause = f"over 5 MB, so git does not hold them; `assetgen {command}` makes current ones"
        else:
            cause = "missing or altered; see `assetgen storage verify`"
        return f"The bytes of {name}@{revision.number} are {cause}."

    def add(self, name: str, data: bytes | Payload, reason: str, platforms: Sequence[str]) -> Revision:
        """Make `data` a new revision, and the current one for the platforms."""
        payload = as_payload(data)
        self.asset_to_extend(name)
        self._rescue_unknown_files(name, platforms, payload)
        revision = self.record(name, payload, reason)
        self.make_current(name, revision, payload, platforms)
        return revision

    def record(self, name: str, payload: Payload, reason: str) -> Revision:
        """Enter a new revision in the manifest, without placing its files."""
        revision = _new_revision(self.assets[name], payload, reason)
        self.assets[name].revisions.append(revision)
        return revision

    def make_current(
        self, name: str, revision: Revision, data: bytes | Payload, platforms: Sequence[str]
    ) -> bool:
        """Move what `revision` replaces into the history. Returns whether any file has to be written."""
        asset, payload = self.assets[name], as_payload(data)
        outdated = [
            platform for platform in platforms if not holds(self.current_file(name, platform), revision)
        ]
        self._rescue_unknown_files(name, outdated, payload)
        for platform in platforms:
            old = asset.current_for(platform)
            if old and old is not revision:
                self._retire(name, old)
            asset.current[platform] = revision.number
        revision.replaced = None
        for platform in outdated:
            self._write(self.current_file(name, platform), payload)
        return bool(outdated)

    def withdraw(self, name: str, platforms: Sequence[str]) -> Revision | None:
        """Move the platforms' current files into the history. Returns what was current, if anything was."""
        asset, revision = self.assets.get(name, StoredAsset()), None
        for platform in [platform for platform in platforms if platform in asset.current]:
            self._rescue_unknown_files(name, [platform], Payload(b""))
            revision = self.revision(name, asset.current[platform])
            self._retire(name, revision)
            del asset.current[platform]
            self._deletions.append(self.current_file(name, platform))
        return revision

    def put_back(self, name: str, revision: Revision, payload: Payload) -> None:
        """Write bytes that were found elsewhere to where they belong."""
        platforms = self.assets[name].platforms_of(revision)
        for platform in platforms:
            file = self.current_file(name, platform)
            if file.is_file() and not is_pointer(file):
                found = Payload.read(file)
                if found != payload:
                    self._set_aside(name, found)
            self._write(file, payload)
        if revision.history_file or not platforms:
            self._archive(name, revision, payload)

    def forget(self, name: str, revision: Revision) -> None:
        self.assets[name].revisions.remove(revision)
        still_used = {other.history_file for other in self._all_revisions()}
        if revision.history_file and revision.history_file not in still_used:
            file = self.workspace.history / revision.history_file
            self._deletions += [file, cases_file(file)]

    def drop_unused_copy(self, twin: Revision) -> None:
        """Delete the history file of another manifest's revision, if its bytes are written elsewhere."""
        if twin.history_file in (None, *(revision.history_file for revision in self._all_revisions())):
            return
        file = self.workspace.history / str(twin.history_file)
        if holds(file, twin):
            found = Payload.read(file)
            if all(part in self._writes.values() for part in (found.model, found.cases) if part):
                self._deletions += [file, cases_file(file)]

    def commit(self) -> None:
        assert self._transaction is not None
        if self.assets != self._as_opened:
            self._writes[self.workspace.assets / FILE_NAME] = dump_manifest(self.assets)
        if self._writes:
            ignore_in_git(self.workspace.assets, f"/{STAGING}/")
        apply_policy(self.workspace, self.large_files, self._large_files())
        for file, data in self._writes.items():
            self._transaction.write(file, data)
        for file in self._deletions:
            self._transaction.delete(file)
        self._transaction.commit()

    def _all_revisions(self) -> Iterator[Revision]:
        return (revision for asset in self.assets.values() for revision in asset.revisions)

    def _write(self, file: Path, payload: Payload) -> None:
        self._writes[file] = payload.model
        if payload.cases:
            self._writes[cases_file(file)] = payload.cases
        elif cases_file(file).exists():
            self._deletions.append(cases_file(file))

    def _retire(self, name: str, revision: Revision) -> None:
        if file := self.locate(name, revision):
            self._archive(name, revision, Payload.read(file))
        elif any(map(is_not_pulled, self.files_of(name, revision))):
            raise InputError(
                f"{self.explain_absence(name, revision)} They have to be kept before they are replaced."
            )
        revision.replaced = now()

    def _archive(self, name: str, revision: Revision, payload: Payload) -> None:
        twins = (other.history_file for other in self._all_revisions() if other.digests == revision.digests)
        revision.history_file = next(filter(None, twins), f"{name}@{revision.number}.ptl")
        file = self.workspace.history / revision.history_file
        if not holds(file, revision):
            if file.is_file() and not is_pointer(file):
                self._set_aside(name, Payload.read(file))
            self._write(file, payload)

    def _set_aside(self, name: str, found: Payload) -> None:
        """Copy bytes that no revision has into the history, where `verify` lists them as a stray.

        They may belong to a revision that a lost or badly merged manifest has forgotten.
        git may pair one revision's model with another's cases, so each part is looked for on its own.
        """
        known = {digest for revision in self.assets[name].revisions for digest in revision.digests}
        parts = [part for part in (found.model, found.cases) if part and not part.startswith(LFS_POINTER)]
        if not known.issuperset(map(_sha256, parts)):
            self._write(self.workspace.history / f"{name}-{found.sha256[:12]}.ptl", found)

    def _rescue_unknown_files(self, name: str, platforms: Sequence[str], replacement: Payload) -> None:
        """A file that the manifest does not know may be someone's only copy. A pointer is no copy."""
        asset = self.assets[name]
        for platform in platforms:
            file = self.current_file(name, platform)
            if not file.is_file() or is_not_pulled(file):
                continue
            found = Payload.read(file)
            if found in (replacement, Payload(replacement.model)):
                continue
            revision = next((known for known in reversed(asset.revisions) if found.belongs_to(known)), None)
            self._archive(name, revision or self.record(name, found, _FOUND_IN_PLACE), found)

    def _large_files(self) -> Iterator[Path]:
        for name, asset in self.assets.items():
            for revision in asset.revisions:
                if revision.is_in_git:
                    continue
                for file in self.files_of(name, revision):
                    yield file
                    if revision.cases_sha256:
                        yield cases_file(file)


@contextlib.contextmanager
def open_store(
    workspace: Workspace, *, create: bool = False, assets: dict[str, StoredAsset] | None = None
) -> Iterator[Store]:
    """Other commands wait while the store is open."""
    if create:
        workspace.assets.mkdir(parents=True, exist_ok=True)
    if not workspace.assets.is_dir():
        yield Store(workspace, None)
        return
    with exclusively(workspace.assets) as transaction:
        yield Store(workspace, transaction, assets)


def as_payload(data: bytes | Payload) -> Payload:
    return data if isinstance(data, Payload) else Payload(data)


def holds(file: Path, revision: Revision) -> bool:
    if not file.is_file() or file.stat().st_size != revision.size:
        return False
    beside = cases_file(file)
    return (sha256_of(file), sha256_of(beside) if beside.is_file() else None) == revision.digests


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def _new_revision(asset: StoredAsset, payload: Payload, reason: str) -> Revision:
    revision = Revision(asset.next_number, payload.sha256, len(payload.model), now(), reason)
    if payload.cases:
        revision.cases_sha256, revision.cases_size = _sha256(payload.cases), len(payload.cases)
    try:
        model = read_either(payload.model)
        asset_file, cases = AssetFile.of(model), case_methods(model)
        names = [case.name for case in load_model_cases(payload.cases)] if payload.cases else list(cases)
    except FormatError:
        return revision
    return replace(
        revision,
        torch=asset_file.description.torch if asset_file else None,
        bytecode_version=model.bytecode_version,
        operator_version=model.operator_version,
        cases=names,
        operators=sorted({operator for method in cases.values() for operator in method.operators}),
    )
