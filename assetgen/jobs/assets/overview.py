"""Every asset with its declaration, files, revisions and latest results, joined by name."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import partial
from pathlib import Path
from typing import TypeVar

from assetgen.asset.layout import CASES_SUFFIX
from assetgen.errors import InputError
from assetgen.jobs.runs.history import PastRun, RunHistory, Tally, read_history
from assetgen.jobs.selection import select_with_platforms
from assetgen.project.catalogue import BUILT_IN_PACKAGE, DeclaredAsset, find_assets
from assetgen.project.provenance import source_digests
from assetgen.project.workspace import SETS, Workspace
from assetgen.runs.results import label_files
from assetgen.storage.manifest import StoredAsset
from assetgen.storage.store import open_store
from assetgen.storage.verify import StorageFinding, verify
from assetgen.system.files import sha256_of

_T = TypeVar("_T")


class Freshness(Enum):
    """Besides the first three, these are the kinds of `storage verify`'s findings."""

    FRESH = "fresh"
    NOT_BUILT = "not built"
    NOT_STORED = "not stored"
    MISSING = "missing"
    ALTERED = "altered"
    STRAY = "stray"
    STALE = "stale"
    NOT_IN_GIT = "not in git"
    NOT_PULLED = "not pulled"
    SOURCE_UNKNOWN = "source unknown"


@dataclass(frozen=True)
class ModelFile:
    path: Path
    sha256: str = ""  # empty if it cannot be read
    size: int = 0
    platforms: tuple[str, ...] = ()  # those that the workspace stores it for


@dataclass(frozen=True)
class AssetRow:
    name: str
    category: str
    freshness: Freshness
    files: tuple[ModelFile, ...] = ()  # several once its platforms differ
    entry: DeclaredAsset | None = None
    stored: StoredAsset | None = None
    storage_findings: tuple[StorageFinding, ...] = ()
    # For each device that it has run on; None if only earlier bytes have.
    results: Mapping[str, Tally | None] = field(default_factory=dict)

    @property
    def platforms(self) -> tuple[str, ...]:
        """Empty where only the file can say."""
        return tuple(self.stored.current) if self.stored else self.entry.platforms if self.entry else ()


@dataclass(frozen=True)
class Overview:
    assets: tuple[AssetRow, ...]
    runs: tuple[PastRun, ...]
    warnings: tuple[str, ...]

    @property
    def files(self) -> list[ModelFile]:
        return [file for asset in self.assets for file in asset.files]

    @property
    def devices(self) -> list[str]:
        return sorted({device for asset in self.assets for device in asset.results})

    def owner_of(self, path: Path) -> AssetRow | None:
        return next((asset for asset in self.assets if any(f.path == path for f in asset.files)), None)


def read_overview(
    targets: Sequence[str], workspace: Workspace, modules: Sequence[Path] = (), builtin: bool = True
) -> Overview:
    """With no target, all that is declared or stored. A part that cannot be read becomes a warning."""
    history = read_history(workspace)
    warnings = list(history.warnings)

    def attempt(read: Callable[[], _T]) -> _T | None:
        try:
            return read()
        except InputError as error:
            warnings.append(str(error))
            return None

    has_files = bool(targets) or any(map(workspace.files, SETS.values()))
    selected = attempt(lambda: select_with_platforms(targets, workspace)) if has_files else None
    own: dict[str, list[ModelFile]] = {}
    foreign: list[Path] = []
    for file, platforms in (selected or {}).items():
        if platforms:
            own.setdefault(file.stem, []).append(replace(_identify(file), platforms=platforms))
        else:
            foreign.append(file)

    assets = []
    if own or not targets:
        # One broken module must not hide what the others declare.
        sound = [module for module in modules if attempt(partial(find_assets, [module], builtin=False))]
        catalogue = attempt(lambda: find_assets(sound, builtin=builtin)) or {}
        stored, findings = attempt(lambda: _read_storage(workspace, catalogue)) or ({}, {})
        names = set(own) if targets else {*own, *catalogue, *stored}
        assets = [
            _own_row(name, own.get(name, []), catalogue.get(name), stored.get(name), findings.get(name, []))
            for name in names
        ]
    labels = label_files([*map(str, foreign), *own])
    assets += [
        AssetRow(labels[str(file)], _folder_name(file), Freshness.NOT_STORED, (_identify(file),))
        for file in foreign
    ]
    assets.sort(key=lambda asset: (asset.category, asset.name))
    joined = tuple(replace(asset, results=_results(asset, history)) for asset in assets)
    return Overview(joined, tuple(history.runs), tuple(warnings))


def _read_storage(
    workspace: Workspace, catalogue: Mapping[str, DeclaredAsset]
) -> tuple[dict[str, StoredAsset], dict[str, list[StorageFinding]]]:
    """The manifest, and what is wrong with each asset's current files."""
    findings: dict[str, list[StorageFinding]] = {}
    with open_store(workspace) as store:
        for finding in verify(store, source_digests(catalogue)):
            if finding.file.parent != workspace.history:
                name = finding.file.name.removesuffix(CASES_SUFFIX).removesuffix(".ptl")
                findings.setdefault(name, []).append(finding)
        return store.assets, findings


def _own_row(
    name: str,
    files: list[ModelFile],
    entry: DeclaredAsset | None,
    stored: StoredAsset | None,
    findings: list[StorageFinding],
) -> AssetRow:
    if findings:
        freshness = min((Freshness(finding.kind.value) for finding in findings), key=list(Freshness).index)
    elif stored:
        freshness = Freshness.FRESH
    else:
        freshness = Freshness.NOT_STORED if files else Freshness.NOT_BUILT
    return AssetRow(name, _category(entry, stored), freshness, tuple(files), entry, stored, tuple(findings))


def _category(entry: DeclaredAsset | None, stored: StoredAsset | None) -> str:
    if entry:
        return entry.module.removeprefix(f"{BUILT_IN_PACKAGE}.").partition(".")[0]
    is_added = stored and any(
        revision.cases_sha256 or revision.extraction for revision in stored.current_revisions
    )
    return "models" if is_added else "undeclared"


def _folder_name(file: Path) -> str:
    return f"{file.absolute().parent.name}/"


def _identify(path: Path) -> ModelFile:
    with contextlib.suppress(InputError, OSError):  # the file's summary will say why
        return ModelFile(path, sha256_of(path), path.stat().st_size)
    return ModelFile(path)


def _results(asset: AssetRow, history: RunHistory) -> dict[str, Tally | None]:
    latest = [history.latest.get(file.sha256, {}) for file in asset.files]
    current = {
        device: Tally.of(result for by_device in latest for result in by_device.get(device, {}).values())
        for device in set().union(*latest)
    }
    # Anyone else's file only shares the name of what ran.
    earlier = history.devices_by_asset.get(asset.name, set()) if asset.stored else set()
    return {device: current.get(device) for device in sorted({*current, *earlier})}
