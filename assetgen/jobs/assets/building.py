"""Builds assets, then puts their files in place. The steps are separate, so that a person can confirm."""

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from assetgen.build.messages import Built, Content, Failure, LeftOut
from assetgen.build.pool import DEFAULT_STEP_TIMEOUT, build
from assetgen.coverage.measure import Coverage, measure
from assetgen.coverage.report import to_upstream_yaml
from assetgen.jobs.assets.plan import ExtractionOrder, GenerationPlan, Order
from assetgen.jobs.assets.selected import SelectionSummary, summarize_selection
from assetgen.jobs.assets.target_runtimes import runtimes_that_it_fits
from assetgen.jobs.storage.coverage_changes import CoverageChange, coverage_changes, stored_operators
from assetgen.project.provenance import data_files, is_same_source, stored_form
from assetgen.project.workspace import TEMPORARY_SUFFIX, Workspace, ignore_in_git
from assetgen.storage.manifest import Revision
from assetgen.storage.store import Payload, Store, open_store
from assetgen.storage.update import State, Update, update
from assetgen.system.files import require_distinct_name, sha256_of, write_atomically


@dataclass(frozen=True)
class Generated:
    name: str
    state: State
    files: tuple[Path, ...] = ()
    case_count: int = 0
    size: int = 0
    update: Update | None = None  # for a stored asset
    failures: tuple[Failure, ...] = ()
    warnings: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()  # of the conformance set, or for the runtimes that were named


@dataclass(frozen=True)
class Generation:
    assets: tuple[Generated, ...]
    coverage_changes: Sequence[CoverageChange] = ()  # of the stored sets
    coverage: Coverage | None = None  # measured only when every asset was built and written
    selection: SelectionSummary | None = None  # for a selective build

    @property
    def failed(self) -> list[Generated]:
        return [asset for asset in self.assets if asset.failures]

    @property
    def skipped(self) -> list[Generated]:
        """The assets that need something which this machine's torch lacks."""
        return [asset for asset in self.assets if asset.state is State.SKIPPED]


def build_assets(
    plan: GenerationPlan,
    *,
    jobs: int | None = None,
    step_timeout: float = DEFAULT_STEP_TIMEOUT,
    use_cache: bool = True,
    on_built: Callable[[Built], None] = lambda built: None,
) -> dict[str, Built]:
    """Build in memory. An asset that fails stops no other."""
    requests, builds = [order.request for order in plan.orders], {}
    with contextlib.closing(
        build(requests, jobs=jobs, step_timeout=step_timeout, use_cache=use_cache)
    ) as results:
        for built in results:
            builds[built.name] = built
            on_built(built)
    for extraction in plan.extractions:
        from assetgen.jobs.assets.extracting import refresh_extraction  # a plain `generate` starts without it

        assert isinstance(plan.destination, Workspace)
        builds[extraction.name] = refresh_extraction(
            extraction, plan.destination, step_timeout, use_cache=use_cache
        )
        on_built(builds[extraction.name])
    return builds


def publish(
    plan: GenerationPlan, builds: Mapping[str, Built], *, reason: str = "", dry_run: bool = False
) -> Generation:
    """An asset that failed keeps its old files. The stored sets change as one."""
    names = [order.name for order in plan.orders]
    for order in plan.orders:
        if not order.stored_for:  # the store checks its own
            require_distinct_name(order.name, names)
    updates, changes = _store(plan, builds, reason, dry_run)
    assets = tuple(
        _write(plan, order, builds[order.name], updates.get(order.name), dry_run) for order in plan.orders
    )
    assets += tuple(
        _extracted(plan, order, builds[order.name], updates.get(order.name)) for order in plan.extractions
    )
    generation = Generation(assets, changes, selection=_summarize_selection(plan, builds))
    if dry_run or generation.failed or not plan.measures_coverage:
        return generation
    coverage = measure([asset.files[0] for asset in assets if asset.files], plan.production)
    if plan.coverage_file:
        write_atomically(plan.coverage_file, to_upstream_yaml(coverage))
    return replace(generation, coverage=coverage)


def _summarize_selection(plan: GenerationPlan, builds: Mapping[str, Built]) -> SelectionSummary | None:
    if plan.selected_ops is None:
        return None
    built = [builds[order.name] for order in plan.orders if order.request.selected_ops]
    built += [builds[order.name] for order in plan.extractions]
    return summarize_selection(str(plan.selected_ops), plan.selective_profiles, built)


def _store(
    plan: GenerationPlan, builds: Mapping[str, Built], reason: str, dry_run: bool
) -> tuple[dict[str, Update], list[CoverageChange]]:
    stored = [
        (order, built)
        for order in plan.orders
        if order.stored_for and not ((built := builds[order.name]).failures or built.skipped)
    ]
    extracted = [(order, content) for order in plan.extractions if (content := builds[order.name].content)]
    if not (stored or extracted) or not isinstance(plan.destination, Workspace):
        return {}, []
    with open_store(plan.destination, create=not dry_run) as store:
        before, updates = stored_operators(store), {}
        for order, built in stored:
            if built.content:
                updates[order.name] = _update(store, order, built.content, built, reason)
            elif revision := store.withdraw(order.name, order.stored_for):
                updates[order.name] = Update(State.WITHDRAWN, revision)
        for extraction, content in extracted:
            updates[extraction.name] = _update_extracted(
                store, extraction, content, builds[extraction.name], reason
            )
        if not dry_run:
            store.commit()
        return updates, coverage_changes(before, stored_operators(store), plan.production)


def _update(store: Store, order: Order, content: Content, built: Built, reason: str) -> Update:
    digest = order.source_digest or ""
    read = data_files(built.dependencies[built.preloaded_count :], store.workspace.root)

    def is_edited(revision: Revision) -> bool:
        return not is_same_source(digest, revision.source_digest or "") or read != revision.data_files

    payload = Payload(content.read(), known_sha256=content.sha256)
    result = update(store, order.name, payload, order.stored_for, reason, is_edited=is_edited)
    result.revision.source_digest, result.revision.data_files = stored_form(digest) or None, read
    result.revision.runtimes = runtimes_that_it_fits(order.request)
    return result


def _update_extracted(
    store: Store, order: ExtractionOrder, content: Content, built: Built, reason: str
) -> Update:
    read = {
        Path(os.path.relpath(file, store.workspace.root)).as_posix(): sha256_of(Path(file))
        for file in built.dependencies
        if Path(file).is_file()
    }
    payload = Payload(content.read(), known_sha256=content.sha256)
    result = update(
        store, order.name, payload, order.platforms, reason, is_edited=lambda old: old.data_files != read
    )
    result.revision.extraction, result.revision.data_files = order.recipe, read
    return result


def _extracted(
    plan: GenerationPlan, order: ExtractionOrder, built: Built, stored: Update | None
) -> Generated:
    if not (built.content and stored and isinstance(plan.destination, Workspace)):
        return _not_built(built)
    files = tuple(plan.destination.folder(platform) / f"{order.name}.ptl" for platform in order.platforms)
    return Generated(
        built.name,
        stored.state,
        files,
        built.case_count,
        built.content.size,
        stored,
        (),
        built.warnings,
        built.left_out,
    )


def _not_built(built: Built) -> Generated:
    if built.failures:
        return Generated(built.name, State.FAILED, failures=built.failures)
    note = f"{built.name} was not built, and is left as it was: {built.skipped}."
    return Generated(built.name, State.SKIPPED, warnings=(note,))


def _write(
    plan: GenerationPlan, order: Order, built: Built, stored: Update | None, dry_run: bool
) -> Generated:
    """Write the files that are not the store's."""
    content, is_kept = built.content, isinstance(plan.destination, Workspace)
    plain = {file for asset_set, file in order.files.items() if asset_set.temporary or not is_kept}
    if content is None:
        if built.failures or built.skipped:
            return _not_built(built)
        if not dry_run:  # every case was left out, so an earlier file must not stay
            for file in plain:
                file.unlink(missing_ok=True)
        state = stored.state if stored else State.UNCHANGED
        return Generated(built.name, state, update=stored, left_out=built.left_out)
    outdated = [file for file in sorted(plain) if not (file.is_file() and sha256_of(file) == content.sha256)]
    if plain and not dry_run:
        if isinstance(plan.destination, Workspace):
            ignore_in_git(plan.destination.assets, f"*{TEMPORARY_SUFFIX}.ptl")
        for file in outdated:
            write_atomically(file, content.read())
    state = stored.state if stored else State.UNCHANGED
    if outdated and state is State.UNCHANGED:
        state = State.WRITTEN
    files = tuple(dict.fromkeys(order.files.values()))
    return Generated(
        built.name, state, files, built.case_count, content.size, stored, (), built.warnings, built.left_out
    )
