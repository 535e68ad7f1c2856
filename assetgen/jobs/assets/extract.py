"""`assetgen extract`: makes an asset from the calls that a finished model really makes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assetgen.asset.description import MOBILE_PLATFORMS
from assetgen.build.pool import DEFAULT_STEP_TIMEOUT
from assetgen.coverage.production import load_production_list
from assetgen.errors import AssetgenError, InputError
from assetgen.jobs.arguments import (
    AnyPath,
    Paths,
    Texts,
    as_targets,
    as_values,
    open_project,
    require_platforms,
    require_timeout,
)
from assetgen.jobs.assets.add import require_names
from assetgen.jobs.assets.building import Generated, publish
from assetgen.jobs.assets.extracting import build_extraction, recipe_for
from assetgen.jobs.assets.generate import asset_keys
from assetgen.jobs.assets.plan import ExtractionOrder, GenerationPlan
from assetgen.jobs.report import Report
from assetgen.project.catalogue import find_assets
from assetgen.project.settings import Project
from assetgen.storage.manifest import FILE_NAME, StoredAsset, load_manifest
from assetgen.system.files import require_distinct_name

DEFAULT_MEGABYTES = 4.8  # git takes a stored file of up to 5 MB as it is
NOTICE = (
    "The asset holds the model's weights, and values computed from its inputs. "
    "Share it only where you would share both."
)


@dataclass(frozen=True)
class ExtractReport(Report):
    asset: Generated

    def to_dict(self) -> dict[str, Any]:
        return asset_keys(self.asset) | {"notice": NOTICE}


def extract(
    model: AnyPath,
    name: str,
    *,
    inputs: Paths = (),
    case: str | None = None,
    method: str | None = None,
    layers: Iterable[int] = (),
    max_size: float | None = None,
    platforms: Texts = (),
    reason: str = "",
    timeout: float = DEFAULT_STEP_TIMEOUT,
    workspace: AnyPath | None = None,
) -> ExtractReport:
    """Store an asset with one case for each distinct call that a model makes, with its real values.

    Calls are distinct if they differ in operator, dtypes, shapes or other arguments. The asset needs only the
    model's own operators, and does not check itself. It holds the model's weights, and values computed from
    the inputs. `generate` makes it again when the model or the inputs change.

    Returns an `ExtractReport`, whose `asset` has the stored `files` and what was `left_out`.

    - `model` is a file, a stored asset or a revision, and `name` is the new asset's name.
    - `inputs` and `method` say how to call the model, as for `run`. `case` chooses one of its own.
    - `layers` takes only these layers, as `layers` numbers them.
    - `max_size` is the limit in megabytes. The default is 4.8, or no limit with `layers`.
    - `platforms` defaults to those that the asset already has, or else to android and ios.
    - `reason` is kept in the manifest with the new revision.
    - `timeout` is the limit for the extraction, in seconds.
    """
    project, indices = open_project(workspace), sorted(set(layers))
    if max_size is not None and not 0 < max_size < math.inf:
        raise InputError(f"--max-size takes a number of megabytes above 0, not {max_size}.")
    megabytes = max_size or (None if indices else DEFAULT_MEGABYTES)
    stored = _asset_to_replace(name, project)
    [target] = as_targets([model])
    recipe = recipe_for(target, as_values(inputs), project.workspace)
    recipe.case, recipe.method, recipe.layers = case or recipe.case, method, indices
    recipe.most_bytes = None if megabytes is None else round(megabytes * 1e6)
    if recipe.model.partition("@")[0] == name:
        raise InputError(f"{name} cannot be extracted from itself; choose another name with --name.")
    order = ExtractionOrder(
        name, recipe, require_platforms(platforms) or tuple(stored.current) or MOBILE_PLATFORMS
    )

    built = build_extraction(order, project.workspace, require_timeout(timeout))
    if built.content is None:
        reasons = (f"\n  {each.case}: {each.reason}. {each.detail}".rstrip() for each in built.left_out[:10])
        raise AssetgenError(
            f"Nothing was stored, since no call of {Path(target).name} became a case.{''.join(reasons)}"
        )
    production = load_production_list(project.production)
    plan = GenerationPlan((), project.workspace, production, False, None, extractions=(order,))
    [asset] = publish(plan, {name: built}, reason=reason or "Extracted.").assets
    return ExtractReport(asset)


def _asset_to_replace(name: str, project: Project) -> StoredAsset:
    require_names(name, None)
    declared = find_assets(project.modules, builtin=project.builtin)
    stored = load_manifest(project.workspace.assets / FILE_NAME).get(name, StoredAsset())
    if name in declared or any(revision.extraction is None for revision in stored.current_revisions):
        raise InputError(f"Another asset is named {name}; choose another name with --name.")
    require_distinct_name(name, declared)
    return stored
