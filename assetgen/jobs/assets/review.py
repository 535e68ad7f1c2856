"""Changes to the stored assets in full: one that waits to be confirmed, or one in the history."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from assetgen.build.messages import Built
from assetgen.errors import InputError
from assetgen.graphs.diff import GraphDifference
from assetgen.jobs.arguments import open_project
from assetgen.jobs.assets.building import Generation, build_assets, publish
from assetgen.jobs.assets.plan import GenerationPlan, plan_generation
from assetgen.jobs.graphs.reading import Query, compare
from assetgen.jobs.selection import select_one_file
from assetgen.jobs.storage.diff import diff_files
from assetgen.project.catalogue import find_assets
from assetgen.project.workspace import Workspace
from assetgen.storage.difference import AssetDifference
from assetgen.system.cancellation import pause
from assetgen.system.processes import scratch_folder


@dataclass(frozen=True)
class Proposal:
    """Assets that are built and not yet stored."""

    plan: GenerationPlan
    builds: Mapping[str, Built]
    preview: Generation
    graphs: Mapping[str, Sequence[GraphDifference]]  # of each asset that would be revised

    def accept(self, reason: str) -> Generation:
        return publish(self.plan, self.builds, reason=reason)

    def write_drafts(self, names: Sequence[str], folder: Path) -> dict[str, Path]:
        """Files that can be run before they are stored."""
        files = {}
        for name in names:
            if content := self.builds[name].content:
                files[name] = folder / f"{name}.ptl"
                files[name].write_bytes(content.read())
        return files


@dataclass(frozen=True)
class RevisionChange:
    difference: AssetDifference
    graphs: Sequence[GraphDifference]


def propose(
    names: Sequence[str],
    workspace: Workspace,
    modules: Sequence[Path],
    production_file: Path | None,
    on_built: Callable[[Built], None],
    builtin: bool = True,
) -> Proposal:
    """Build, and work out what storing would change. Nothing in the workspace is written."""
    project = open_project(workspace.root)
    plan = plan_generation(
        names,
        find_assets(modules, builtin=builtin),
        workspace,
        production_file=production_file,
        project_runtimes=project.runtimes,
        selected_ops=project.selected_ops,
    )
    builds = build_assets(plan, on_built=on_built)
    preview, graphs = publish(plan, builds, dry_run=True), {}
    with scratch_folder("review") as folder:
        for asset in preview.assets:
            pause()
            content = builds[asset.name].content
            if content and asset.update and asset.update.previous:
                new = folder / f"{asset.name}.ptl"
                new.write_bytes(content.read())
                with contextlib.suppress(InputError):  # the update says that the old bytes are not here
                    old = revision_file(workspace, asset.name, asset.update.previous.number)
                    graphs[asset.name] = compare(old, new, Query()).differences
    return Proposal(plan, builds, preview, graphs)


def revision_file(workspace: Workspace, name: str, number: int) -> Path:
    return select_one_file(f"{name}@{number}", workspace)


def compare_revisions(workspace: Workspace, name: str, old: int, new: int) -> RevisionChange:
    before, after = (revision_file(workspace, name, number) for number in (old, new))
    return RevisionChange(diff_files(before, after), compare(before, after, Query()).differences)
