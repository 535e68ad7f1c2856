"""Builds an extracted asset from the recipe that the manifest keeps for it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from assetgen.asset.layout import cases_file, has_cases_file
from assetgen.build.messages import Built, Content, ExtractRequest, Failure, Stage, Step
from assetgen.errors import AssetgenError
from assetgen.jobs.assets.plan import ExtractionOrder
from assetgen.jobs.call_options import read_given
from assetgen.jobs.models.one_case import plan_one_case, split_off_case
from assetgen.jobs.selection import is_workspace_name
from assetgen.project.provenance import changed_data_files
from assetgen.project.workspace import Workspace
from assetgen.storage.manifest import Extraction
from assetgen.storage.store import open_store
from assetgen.system.files import read_bytes
from assetgen.system.processes import scratch_folder
from assetgen.system.workers import start_warm_worker

_WORKER = "assetgen.build.worker.extraction:serve"
_PATH_STARTS = ("./", "../")


def recipe_for(target: str, inputs: Sequence[Path], workspace: Workspace) -> Extraction:
    """Files are named from the workspace's root, so that the recipe holds in any clone."""

    def from_root(file: str | Path) -> str:
        path = Path(os.path.relpath(file, workspace.root)).as_posix()
        return path if path.startswith("../") else f"./{path}"

    target, case = split_off_case(target)
    is_a_file = os.path.isfile(target) and not is_workspace_name(target, workspace)  # noqa: PTH113
    values = [from_root(each) if os.path.isfile(each) else str(each) for each in inputs]  # noqa: PTH113
    return Extraction(from_root(target) if is_a_file else target, values, case)


def build_extraction(order: ExtractionOrder, workspace: Workspace, timeout: float) -> Built:
    """Its `dependencies` are the files of the model and of the inputs."""
    recipe = order.recipe
    inputs = [_located(value, workspace) for value in recipe.inputs]
    model = _located(recipe.model, workspace)
    with scratch_folder("extract") as folder, start_warm_worker(_WORKER) as worker:
        given = read_given(inputs, (), recipe.method, None, ())
        file, plan = plan_one_case(model, recipe.case, given, workspace, folder)
        origin, method = Path(recipe.model).name, plan.planned_calls[0].own_method
        worker.send(
            ExtractRequest(
                order.name,
                origin,
                order.platforms,
                plan.load,
                method,
                recipe.layers,
                recipe.most_bytes,
                folder,
            )
        )
        built: Built = worker.receive(timeout)
    read = [
        file,
        *[cases_file(file)] * has_cases_file(file),
        *(each for each in inputs if isinstance(each, Path)),
    ]
    return replace(built, dependencies=tuple(map(str, read)))


def refresh_extraction(
    order: ExtractionOrder, workspace: Workspace, timeout: float, *, use_cache: bool
) -> Built:
    """For `generate`. The stored file stands until the model or an input changes."""
    recipe = order.recipe
    named = (_located(value, workspace) for value in (recipe.model, *recipe.inputs))
    if absent := [file for file in named if isinstance(file, Path) and not file.is_file()]:
        return Built(order.name, skipped=f"{absent[0]} is not on this machine")
    with open_store(workspace) as store:
        revision = store.asset(order.name).current_revisions[0]
        file = store.locate(order.name, revision)
    if use_cache and file and not changed_data_files(revision.data_files, workspace.root):
        data = read_bytes(file)
        read = tuple(str(workspace.root / name) for name in revision.data_files)
        return Built(order.name, Content.of(data), len(revision.cases), dependencies=read)
    try:
        built = build_extraction(order, workspace, timeout)
    except AssetgenError as error:
        problem = str(error)
    else:
        if built.content:
            return built
        problem = "No call of the model became a case."
    return Built(order.name, failures=(Failure(Step(Stage.PREPARE, None, recipe.model, 1), problem),))


def _located(value: str, workspace: Workspace) -> Path | str:
    """A recipe's file as a path. The name of a stored model, and JSON, stay text."""
    return workspace.root / value if value.startswith(_PATH_STARTS) else value
