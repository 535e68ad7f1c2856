"""Reads the stored assets of the commits that git is bringing together."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from assetgen.asset.layout import cases_file
from assetgen.errors import InputError
from assetgen.project.workspace import Workspace
from assetgen.storage.commits import ask_git
from assetgen.storage.manifest import FILE_NAME, Revision, StoredAsset, load_manifest
from assetgen.storage.store import Payload, Store
from assetgen.system.processes import scratch_folder

Manifest = dict[str, StoredAsset]


class Branches:
    """Those of a merge, rebase or cherry-pick that has stopped, or else those of the last merge."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._prefix = self._line("rev-parse", "--show-prefix")
        stopped = self._stopped_at()
        self.is_under_way = stopped is not None
        if stopped:
            commits = ["HEAD", stopped]
        else:
            commits = self._line("log", "--merges", "--max-count=1", "--format=%P").split()
        if not commits:
            raise InputError(f"git knows of no merge, rebase or cherry-pick in {workspace.root.absolute()}.")
        is_one_commit = stopped not in (None, "MERGE_HEAD")
        base = self._commit(f"{stopped}^") if is_one_commit else self._line("merge-base", *commits)
        self._manifests = {commit: self._manifest(commit) for commit in (*commits, base)}
        self.sides = [self._manifests[commit] for commit in commits]  # ours comes first
        self.common = self._manifests[base]

    def payload(self, name: str, revision: Revision) -> Payload | None:
        return next((found for found in self._candidates(name, revision) if found.belongs_to(revision)), None)

    def _stopped_at(self) -> str | None:
        heads = ["MERGE_HEAD", "CHERRY_PICK_HEAD"]
        # REBASE_HEAD can outlast its rebase.
        folders = (self._line("rev-parse", "--git-path", name) for name in ("rebase-merge", "rebase-apply"))
        if any(folder and (self._workspace.assets / folder).is_dir() for folder in folders):
            heads.append("REBASE_HEAD")
        return next(filter(self._commit, heads), None)

    def _candidates(self, name: str, revision: Revision) -> Iterator[Payload]:
        """From each commit, or from the disk if git ignores the files."""
        for commit, manifest in self._manifests.items():
            store = Store(self._workspace, None, manifest)
            revisions = manifest.get(name, StoredAsset()).revisions
            twins = [other for other in revisions if other.digests == revision.digests]
            for file in (file for twin in twins for file in store.files_of(name, twin)):
                if model := self._read(commit, file):
                    yield Payload(model, self._read(commit, cases_file(file)))
                with contextlib.suppress(InputError):
                    yield Payload.read(file)

    def _manifest(self, commit: str) -> Manifest:
        data = self._read(commit, self._workspace.assets / FILE_NAME) if commit else None
        with scratch_folder("merge") as folder:
            if data:
                (folder / FILE_NAME).write_bytes(data)
            return load_manifest(folder / FILE_NAME)

    def _read(self, commit: str, file: Path) -> bytes | None:
        """A file as it was in a commit. Git's filters apply, so that LFS gives the file, not its pointer."""
        path = self._prefix + file.relative_to(self._workspace.assets).as_posix()
        return self._ask("cat-file", "--filters", f"{commit}:{path}")

    def _commit(self, name: str) -> str:
        return self._line("rev-parse", "--verify", "--quiet", name)

    def _line(self, *arguments: str) -> str:
        return (self._ask(*arguments) or b"").decode().rstrip("\n")

    def _ask(self, *arguments: str) -> bytes | None:
        return ask_git(self._workspace.assets, *arguments)
