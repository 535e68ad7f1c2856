"""Reads the stored assets as they were in a commit."""

import subprocess
from pathlib import Path

from assetgen.asset.description import PLATFORMS
from assetgen.errors import InputError
from assetgen.project.workspace import Workspace
from assetgen.system.processes import running


def ask_git(folder: Path, *arguments: str) -> bytes | None:
    """Its output, or None if it fails."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with running(["git", "-C", folder, *arguments], **options) as process:  # type: ignore[arg-type]
        output = process.communicate()[0]
    return None if process.returncode else output


def find_commit(workspace: Workspace, revision: str) -> str | None:
    found = ask_git(
        workspace.root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
    )
    return found.decode().strip() if found else None


def check_out_sets(workspace: Workspace, commit: str, folder: Path) -> Workspace:
    """Copy each platform's files into a workspace at `folder`. Git's filters apply, as for LFS."""
    copy = Workspace(folder)
    places = [workspace.folder(platform).relative_to(workspace.root).as_posix() for platform in PLATFORMS]
    listing = ask_git(workspace.root, "ls-tree", "-r", "-z", "--name-only", commit, "--", *places) or b""
    prefix = (ask_git(workspace.root, "rev-parse", "--show-prefix") or b"").decode().rstrip("\n")
    for name in filter(None, listing.decode().split("\0")):
        if ".." in Path(name).parts:
            continue
        data = ask_git(workspace.root, "cat-file", "--filters", f"{commit}:{prefix}{name}")
        if data is None:
            raise InputError(
                f"git cannot read {name} of {commit[:12]}; if it is in Git LFS, run `git lfs fetch --all`."
            )
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return copy
