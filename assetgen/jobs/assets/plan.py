"""Decides what to build and where it goes, and checks all that can be checked before a build."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from assetgen.asset.description import MOBILE_PLATFORMS
from assetgen.build.conformance import conformance_assets
from assetgen.build.messages import DEFAULT_BYTECODE, BuildRequest
from assetgen.cases import PRETRAINED
from assetgen.compatibility.profile import Profile
from assetgen.coverage.production import ProductionList, load_production_list
from assetgen.errors import InputError, did_you_mean
from assetgen.jobs.assets.destinations import Checkout, Destination, Folder
from assetgen.jobs.assets.target_runtimes import for_runtimes, for_selective_build, narrowed_profiles
from assetgen.project.catalogue import DeclaredAsset
from assetgen.project.provenance import source_digests
from assetgen.project.workspace import CONFORMANCE, SETS, AssetSet, Workspace
from assetgen.storage.manifest import FILE_NAME, Extraction, StoredAsset, load_manifest


@dataclass(frozen=True)
class Order:
    """An asset to build, and the file that it becomes in each set."""

    request: BuildRequest
    files: Mapping[AssetSet, Path]
    source_digest: str | None

    @property
    def name(self) -> str:
        return self.request.entry.name

    @property
    def stored_for(self) -> list[str]:
        return [asset_set.platform for asset_set in self.files if not asset_set.temporary]


@dataclass(frozen=True)
class ExtractionOrder:
    """A stored asset that is made from a model's calls."""

    name: str
    recipe: Extraction
    platforms: tuple[str, ...]


@dataclass(frozen=True)
class GenerationPlan:
    orders: tuple[Order, ...]
    destination: Destination
    production: ProductionList
    measures_coverage: bool
    coverage_file: Path | None
    selected_ops: Path | None = None
    selective_profiles: tuple[Profile, ...] = ()  # the runtimes, as that list narrows them
    extractions: tuple[ExtractionOrder, ...] = ()

    @property
    def is_conformance(self) -> bool:
        return any(order.request.is_conformance for order in self.orders)


def plan_generation(
    targets: Sequence[str],
    catalogue: Mapping[str, DeclaredAsset],
    destination: Destination,
    *,
    production_file: Path | None = None,
    weights: Mapping[str, str] | None = None,
    bytecode: int = DEFAULT_BYTECODE,
    runtimes: Sequence[str] = (),
    project_runtimes: Sequence[str] = (),
    selected_ops: Path | None = None,
) -> GenerationPlan:
    """With no target, every stored set is built. Cases that one of `runtimes` cannot run are left out.

    Without `runtimes`, the files are checked against `project_runtimes`. With `selected_ops`, the assets
    for phones keep the cases that the selective build can run, and the desktop set is built only if named.
    """
    narrowed = narrowed_profiles(selected_ops, runtimes or project_runtimes) if selected_ops else ()
    if not narrowed:
        selected_ops = None
    if runtimes and ((isinstance(destination, Workspace) and not selected_ops) or CONFORMANCE in targets):
        raise InputError(
            "--runtime leaves cases out, which a stored asset or the conformance set must not; "
            "name other assets, with --out or --pytorch-root."
        )
    if CONFORMANCE in targets and CONFORMANCE not in catalogue:
        if len(set(targets)) > 1 or weights or isinstance(destination, Checkout):
            raise InputError(
                f"{CONFORMANCE} is built on its own, into the workspace or --out, and takes no --weights."
            )
        return _plan_conformance(destination, production_file, bytecode)

    everything = [
        name for name, asset_set in SETS.items() if not asset_set.temporary and destination.folder(name)
    ]
    if selected_ops:
        everything = [name for name in everything if name in MOBILE_PLATFORMS]
    files: dict[str, dict[AssetSet, Path]] = {}
    stored_assets = functools.cache(lambda workspace: load_manifest(workspace.assets / FILE_NAME))
    extractions = _extractions(targets, destination, catalogue, stored_assets)
    for target in targets or everything:
        if target in (order.name for order in extractions):
            continue
        placed = _place(target, catalogue, destination)
        if targets and not placed and not any(target in order.platforms for order in extractions):
            raise InputError(f"{target} has no asset for a platform that the destination holds.")
        for name, asset_set, file in placed:
            files.setdefault(name, {})[asset_set] = file

    if not (files or extractions):
        raise InputError("No asset is declared; name a module with --module, or in assetgen.toml.")
    chosen = {name: _locate_weights(name, source, files) for name, source in (weights or {}).items()}
    digest = source_digests(catalogue)
    requests = [BuildRequest(catalogue[name], chosen.get(name), bytecode) for name in sorted(files)]
    if selected_ops:
        requests = [
            request
            if set(request.entry.platforms).isdisjoint(MOBILE_PLATFORMS)
            else for_selective_build(request, selected_ops, runtimes or project_runtimes)
            for request in requests
        ]
    else:
        requests = for_runtimes(requests, runtimes, project_runtimes)
    orders = tuple(
        Order(request, files[request.entry.name], digest(request.entry.name)) for request in requests
    )
    if isinstance(destination, Workspace) and any(order.stored_for for order in orders):
        stored_assets(destination)

    coverage_file = None
    if isinstance(destination, Checkout) and (not targets or any(target in SETS for target in targets)):
        production_file = production_file or destination.production_file
        coverage_file = destination.coverage_file
    production = load_production_list(production_file)
    return GenerationPlan(
        orders,
        destination,
        production,
        production_file is not None,
        coverage_file,
        selected_ops,
        narrowed,
        extractions,
    )


def _extractions(
    targets: Sequence[str],
    destination: Destination,
    catalogue: Mapping[str, DeclaredAsset],
    stored_assets: Callable[[Workspace], Mapping[str, StoredAsset]],
) -> tuple[ExtractionOrder, ...]:
    """Those that the targets name, or that are stored for a platform among them."""
    may_be_meant = not targets or any(
        target not in catalogue and not target.endswith("-test") for target in targets
    )
    if not (isinstance(destination, Workspace) and may_be_meant):
        return ()
    return tuple(
        ExtractionOrder(name, recipe, tuple(asset.current))
        for name, asset in stored_assets(destination).items()
        if name not in catalogue and asset.current and (recipe := asset.current_revisions[0].extraction)
        if not targets or name in targets or not asset.current.keys().isdisjoint(targets)
    )


def _plan_conformance(
    destination: Workspace | Folder, production_file: Path | None, bytecode: int
) -> GenerationPlan:
    folder = destination.local_folder(CONFORMANCE) if isinstance(destination, Workspace) else destination.path
    unstored = AssetSet("android", temporary=True)
    orders = tuple(
        Order(BuildRequest(entry, None, bytecode), {unstored: folder / f"{entry.name}.ptl"}, None)
        for entry in conformance_assets()
    )
    production = load_production_list(production_file)
    return GenerationPlan(orders, Folder(folder), production, production_file is not None, None)


def _place(
    target: str, catalogue: Mapping[str, DeclaredAsset], destination: Destination
) -> list[tuple[str, AssetSet, Path]]:
    if target in SETS:
        members = [
            (name, SETS[target])
            for name, entry in catalogue.items()
            if SETS[target].platform in entry.platforms
        ]
    elif target in catalogue:
        members = [(target, AssetSet(platform)) for platform in catalogue[target].platforms]
    else:
        advice = did_you_mean(target, [*catalogue, *SETS, CONFORMANCE]) or " `assetgen list` shows the names."
        raise InputError(f"There is no asset or set named {target!r}.{advice}")
    return [
        (name, asset_set, folder / asset_set.file_name(name))
        for name, asset_set in members
        if (folder := destination.folder(asset_set.platform))
    ]


def _locate_weights(name: str, source: str, chosen: Mapping[str, object]) -> str:
    if name not in chosen:
        raise InputError(
            f"Weights are given for {name}, which is not being built.{did_you_mean(name, chosen)}"
        )
    if source == PRETRAINED:
        return source
    file = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises for an unknown user)
    if not file.is_file():
        raise InputError(f"Cannot read the weights {file}: there is no such file.")
    return str(file.resolve())
