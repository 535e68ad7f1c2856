"""Builds assets and puts their files in place."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from assetgen.build.messages import Built, Failure, Request
from assetgen.build.pool import DEFAULT_STEP_TIMEOUT, build
from assetgen.cases import PRETRAINED
from assetgen.catalogue import Entry
from assetgen.coverage.measure import Coverage, measure
from assetgen.coverage.production import ProductionList, load_production_list
from assetgen.coverage.report import to_upstream_yaml
from assetgen.errors import InputError, did_you_mean
from assetgen.files import read_bytes, write_atomically
from assetgen.operations.destinations import Destination, InCheckout
from assetgen.workspace import SETS, AssetSet


@dataclass(frozen=True)
class Order:
    """An asset to build, and the file that it becomes in each set."""

    request: Request
    files: Mapping[AssetSet, Path]


@dataclass(frozen=True)
class GenerationPlan:
    orders: tuple[Order, ...]
    destination: Destination
    production: ProductionList | None  # what the result is measured against, if anything
    coverage_file: Path | None


@dataclass(frozen=True)
class Generated:
    name: str
    files: tuple[Path, ...]  # none if the asset failed
    case_count: int = 0
    size: int = 0
    changed: bool = False
    failures: tuple[Failure, ...] = ()


@dataclass(frozen=True)
class Generation:
    assets: tuple[Generated, ...]
    coverage: Coverage | None  # measured only when every asset was built

    @property
    def failed(self) -> list[Generated]:
        return [asset for asset in self.assets if asset.failures]


def plan_generation(
    targets: Sequence[str],
    catalogue: Mapping[str, Entry],
    destination: Destination,
    *,
    production_file: Path | None = None,
    weights: Mapping[str, str] | None = None,
) -> GenerationPlan:
    """Check all that can be checked before a build. With no target, every stored set is built."""
    everything = [name for name, each in SETS.items() if not each.temporary and destination.folder(name)]
    files: dict[str, dict[AssetSet, Path]] = {}
    for target in targets or everything:
        placed = _place(target, catalogue, destination)
        if targets and not placed:
            raise InputError(f"{target} has no asset for a platform that the destination holds.")
        for name, asset_set, file in placed:
            files.setdefault(name, {})[asset_set] = file

    chosen_weights = {name: _locate_weights(name, source, files) for name, source in (weights or {}).items()}
    orders = tuple(
        Order(Request(catalogue[name], chosen_weights.get(name)), files[name]) for name in sorted(files)
    )
    is_full_set = not targets or any(target in SETS for target in targets)
    coverage_file = None
    if is_full_set and isinstance(destination, InCheckout):
        production_file, coverage_file = (
            production_file or destination.production_file,
            destination.coverage_file,
        )
    production = load_production_list(production_file) if is_full_set or production_file else None
    return GenerationPlan(orders, destination, production, coverage_file)


def generate(
    plan: GenerationPlan,
    *,
    jobs: int | None = None,
    step_timeout: float = DEFAULT_STEP_TIMEOUT,
    on_asset: Callable[[Generated], None] = lambda asset: None,
) -> Generation:
    """An asset that fails keeps its old files, and stops no other."""
    orders = {order.request.entry.name: order for order in plan.orders}
    assets = []
    requests = [order.request for order in plan.orders]
    with contextlib.closing(build(requests, jobs=jobs, step_timeout=step_timeout)) as results:
        for built in results:
            assets.append(_publish(built, orders[built.name], plan.destination))
            on_asset(assets[-1])
    assets.sort(key=lambda asset: asset.name)

    coverage = None
    if plan.production and all(asset.files for asset in assets):
        coverage = measure([asset.files[0] for asset in assets], plan.production)
        if plan.coverage_file:
            write_atomically(plan.coverage_file, to_upstream_yaml(coverage))
    return Generation(tuple(assets), coverage)


def _place(
    target: str, catalogue: Mapping[str, Entry], destination: Destination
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
        advice = did_you_mean(target, [*catalogue, *SETS]) or " `assetgen list` shows the names."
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
    file = Path(source).expanduser()
    if not file.is_file():
        raise InputError(f"Cannot read the weights {file}: there is no such file.")
    return str(file.resolve())


def _publish(built: Built, order: Order, destination: Destination) -> Generated:
    if built.file is None:
        return Generated(built.name, (), failures=built.failures)
    data = read_bytes(built.file)
    for asset_set in order.files:
        destination.prepare(asset_set)
    files = tuple(dict.fromkeys(order.files.values()))
    outdated = [file for file in files if not file.is_file() or read_bytes(file) != data]
    for file in outdated:
        write_atomically(file, data)
    return Generated(built.name, files, built.case_count, len(data), changed=bool(outdated))
