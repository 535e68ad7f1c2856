"""Compares two whole sets of assets, either of which may be in a commit."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from assetgen.asset.description import PLATFORMS
from assetgen.asset.file import AssetFile
from assetgen.errors import InputError
from assetgen.jobs.selection import is_workspace_name, select_files
from assetgen.project.workspace import SETS, Workspace
from assetgen.ptl.full import read_either
from assetgen.ptl.model import open_model
from assetgen.storage.commits import check_out_sets, find_commit
from assetgen.storage.contents import case_methods
from assetgen.storage.difference import AssetDifference, compare_models
from assetgen.storage.manifest import FILE_NAME, load_manifest
from assetgen.storage.store import Payload

GIT = "git:"
EVERYTHING = "@current"


@dataclass(frozen=True)
class AssetChange:
    name: str
    old_size: int | None  # None on the side that lacks it
    new_size: int | None
    difference: AssetDifference | None = None


@dataclass(frozen=True)
class SetFacts:
    size: int
    torch: tuple[str, ...]  # the releases that built its assets
    cases: frozenset[str]  # as ASSET::CASE
    operators: frozenset[str]


def is_a_set(target: str, workspace: Workspace) -> bool:
    subject = target.partition("@")[0]
    if subject in SETS or target.startswith("@") or commit_of(target, workspace):
        return True
    return os.path.isdir(target) and not is_workspace_name(target, workspace)  # noqa: PTH112 (it never raises)


def commit_of(target: str, workspace: Workspace) -> str | None:
    """Without `git:`, a word is a revision of git's only if it means nothing else."""
    if target.startswith(GIT):
        if commit := find_commit(workspace, target.removeprefix(GIT)):
            return commit
        raise InputError(f"git knows no commit {target.removeprefix(GIT)!r} in {workspace.root.absolute()}.")
    subject = target.partition("@")[0]
    is_ours = not subject or subject in SETS or subject in load_manifest(workspace.assets / FILE_NAME)
    if is_ours or os.path.exists(target) or is_workspace_name(target, workspace) or not shutil.which("git"):  # noqa: PTH110
        return None
    return find_commit(workspace, target)


def files_of(target: str, other: str, workspace: Workspace, scratch: Path) -> dict[str, Path]:
    """By the asset's name. A commit stands for as much as the `other` side names: a set, an asset or all."""
    if commit := commit_of(target, workspace):
        copy, subject = check_out_sets(workspace, commit, scratch), other.partition("@")[0]
        files = [file for platform in PLATFORMS for file in copy.files(SETS[platform])]
        if not files:
            raise InputError(f"There are no stored assets in {target}.")
        if subject in PLATFORMS:
            files = [file for file in files if file.parent.name == subject]
        elif subject and is_workspace_name(subject, workspace):
            files = [file for file in files if file.stem == subject]
        files = select_files([str(file) for file in files], copy) if files else []
    else:
        files = select_files([] if target == EVERYTHING else [target], workspace)
    named: dict[str, Path] = {}
    for file in files:
        name = file.stem.partition("@")[0]
        named[f"{file.parent.name}/{name}" if name in named else name] = file  # its platforms differ
    return named


def facts_of(files: Mapping[str, Path]) -> SetFacts:
    releases, cases, operators = set(), set(), set()
    for name, file in files.items():
        with open_model(file, read_either) as model:
            if asset := AssetFile.of(model):
                releases.add(asset.description.torch)
            for case, method in case_methods(model).items():
                cases.add(f"{name}::{case}")
                operators |= set(method.operators)
    size = sum(file.stat().st_size for file in files.values())
    return SetFacts(size, tuple(sorted(releases)), frozenset(cases), frozenset(operators))


def changes_between(old: Mapping[str, Path], new: Mapping[str, Path]) -> list[AssetChange]:
    """One for every asset. The last bits of numbers differ between builds, and do not count."""
    changes = []
    for name in sorted({*old, *new}):
        sizes = [side[name].stat().st_size if name in side else None for side in (old, new)]
        difference = _difference(old[name], new[name]) if name in old and name in new else None
        changes.append(AssetChange(name, sizes[0], sizes[1], difference))
    return changes


def _difference(old: Path, new: Path) -> AssetDifference:
    before, after = Payload.read(old), Payload.read(new)
    if before == after:
        return AssetDifference([], [], {}, [], [], [])
    difference = compare_models(read_either(before.model), read_either(after.model))
    beside = ["the cases beside it"] * (before.cases != after.cases)
    return replace(difference, other=[*difference.other, *beside])
