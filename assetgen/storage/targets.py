"""The files that a target such as `pointwise_ops@3` or `android@all` means."""

from pathlib import Path

from assetgen.asset.description import PLATFORMS
from assetgen.errors import InputError
from assetgen.storage.manifest import Revision, StoredAsset
from assetgen.storage.store import Store


def revision_files(store: Store, target: str) -> list[Path]:
    """Before the `@` stands an asset, a platform, or nothing for every asset."""
    subject, _, which = target.partition("@")
    if which.isdecimal():
        return [store.require_file(subject, store.revision(subject, int(which)))]
    if which not in ("all", "current", "previous"):
        raise InputError(f"After the @ of {target} comes a revision's number, all, current or previous.")
    is_set = subject in ("", *PLATFORMS)
    names = (
        [name for name, asset in store.assets.items() if subject in ("", *asset.current)]
        if is_set
        else [subject]
    )
    chosen = [(name, each) for name in names for each in _choose(store.asset(name), which, is_set)]
    if len(chosen) > 1:
        chosen = [(name, revision) for name, revision in chosen if _should_be_here(store, name, revision)]
    if not chosen:
        raise InputError(f"No stored revision matches {target}; `assetgen storage list` shows them.")
    return [store.require_file(name, revision) for name, revision in chosen]


def _choose(asset: StoredAsset, which: str, is_set: bool) -> list[Revision]:
    if which == "all":
        return asset.revisions
    current = asset.current_revisions[:1]
    earlier = [revision for revision in asset.revisions if current and revision.number < current[0].number]
    # In a set, an asset that never changed stands for itself.
    return earlier[-1:] if which == "previous" and (earlier or not is_set) else current


def _should_be_here(store: Store, name: str, revision: Revision) -> bool:
    """A large file may never have reached this machine, and a rescued one may be no model."""
    files = store.files_of(name, revision)
    is_kept = bool(files) if revision.is_in_git else any(file.exists() for file in files)
    return is_kept and revision.bytecode_version is not None
