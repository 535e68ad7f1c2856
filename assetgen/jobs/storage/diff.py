"""`assetgen storage diff`: says what changed between two revisions or files."""

import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from assetgen.jobs.arguments import AnyPath, as_targets, open_project
from assetgen.jobs.report import Report
from assetgen.jobs.selection import select_one_file
from assetgen.jobs.storage.set_diff import (
    EVERYTHING,
    AssetChange,
    SetFacts,
    changes_between,
    commit_of,
    facts_of,
    files_of,
    is_a_set,
)
from assetgen.project.workspace import Workspace
from assetgen.ptl.full import read_either
from assetgen.ptl.model import open_model
from assetgen.storage.contents import cases_of
from assetgen.storage.difference import AssetDifference, compare_models
from assetgen.storage.store import Payload
from assetgen.system.processes import scratch_folder


@dataclass(frozen=True)
class StorageDiffReport(Report):
    old: str
    new: str
    difference: AssetDifference

    @property
    def compared(self) -> str:
        """What was compared, in words."""
        return "each case's code, weights, inputs and expected values, and the files' versions"

    def to_dict(self) -> dict[str, Any]:
        return {"old": self.old, "new": self.new, "compared": self.compared, **asdict(self.difference)}


@dataclass(frozen=True)
class SetDiffReport(StorageDiffReport):
    """Its `difference` is that of the sets as wholes, and names each case as ASSET::CASE."""

    assets: tuple[AssetChange, ...]
    before: SetFacts
    after: SetFacts

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "assets": [asdict(change) for change in self.assets],
            "old_size": self.before.size,
            "new_size": self.after.size,
            "old_torch": self.before.torch,
            "new_torch": self.after.torch,
        }


def storage_diff(
    old: AnyPath, new: AnyPath | None = None, *, workspace: AnyPath | None = None
) -> StorageDiffReport:
    """Say what changed between two revisions or files, in their code and in their data.

    `old` and `new` are files, stored assets, or revisions such as "my_ops@1". Without `new`, a name compares
    its current revision with the one before, and a revision is compared with the current one.

    Either may also be a whole set: "android", "android@previous", a folder, or a commit such as "git:HEAD~1".
    A commit alone is compared with the workspace's assets.

    Returns a `StorageDiffReport`, whose `difference` is false if nothing changed. It is `ok` either way. For
    sets it is a `SetDiffReport`, which also has each of the `assets`, and the sizes `before` and `after`.
    """
    project = open_project(workspace)
    if new is None and commit_of(os.fspath(old), project.workspace):
        new = EVERYTHING
    elif new is None:
        name, _, revision = os.fspath(old).partition("@")
        old, new = f"{name}@{revision or 'previous'}", f"{name}@current"
    if any(is_a_set(target, project.workspace) for target in as_targets([old, new])):
        return replace(
            _diff_sets(*as_targets([old, new]), workspace=project.workspace),
            old=os.fspath(old),
            new=os.fspath(new),
        )
    before, after = (select_one_file(target, project.workspace) for target in as_targets([old, new]))
    return StorageDiffReport(os.fspath(old), os.fspath(new), diff_files(before, after))


def _diff_sets(*targets: str, workspace: Workspace) -> SetDiffReport:
    old, new = targets
    with scratch_folder("commits") as folder:
        old_files = files_of(old, new, workspace, folder / "old")
        new_files = files_of(new, old, workspace, folder / "new")
        before, after = facts_of(old_files), facts_of(new_files)
        changes = changes_between(old_files, new_files)
    shared = {change.name: change.difference for change in changes if change.difference}
    whole = AssetDifference(
        added_cases=sorted(after.cases - before.cases),
        removed_cases=sorted(before.cases - after.cases),
        changed_cases={
            f"{name}::{case}": parts
            for name, each in shared.items()
            for case, parts in each.changed_cases.items()
        },
        added_operators=sorted(after.operators - before.operators),
        removed_operators=sorted(before.operators - after.operators),
        other=[f"{name}: {part}" for name, each in shared.items() for part in each.other],
    )
    return SetDiffReport(old, new, whole, tuple(changes), before, after)


def diff_files(old: Path, new: Path) -> AssetDifference:
    with open_model(old, read_either) as old_model:
        cases_of(old_model)  # so that a fault in it is reported under its own name
    with open_model(new, read_either) as new_model:
        # Two revisions differ for a reason, however small, so no difference is put down to noise.
        difference = compare_models(old_model, new_model) or compare_models(
            old_model, new_model, to_the_bit=True
        )
    if Payload.read(old).cases != Payload.read(new).cases:
        return replace(difference, other=[*difference.other, "the cases beside it"])
    return difference
