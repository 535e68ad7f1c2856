"""Tells, without reading anything, that a workspace or some models have been written to."""

from collections.abc import Sequence
from pathlib import Path

from assetgen.asset.description import PLATFORMS
from assetgen.project.workspace import Workspace
from assetgen.system.stamps import Stamp, stamp_of

_MOST_TARGETS = 200


def activity_stamp(workspace: Workspace, targets: Sequence[str] = ()) -> list[Stamp]:
    """assetgen replaces each file that it writes, which changes the stamp of the file's folder."""
    paths: list[Path | str] = [workspace.runs, workspace.reports, workspace.assets / "manifest.json"]
    paths += map(workspace.folder, PLATFORMS)
    paths += targets[:_MOST_TARGETS]
    return [stamp_of(path) for path in paths]
