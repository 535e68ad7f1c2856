"""`assetgen port`: runs cases on other runtimes, and rates finished models by the catalogue's cases."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from assetgen.asset.description import CaseDescription
from assetgen.asset.expected import Expected
from assetgen.asset.file import AssetFile
from assetgen.build.messages import BuildRequest
from assetgen.build.pool import build, default_jobs
from assetgen.compatibility.messages import Failed
from assetgen.compatibility.repair import export_request
from assetgen.coverage.production import ProductionList, load_production_list
from assetgen.errors import AssetgenError, InputError, UnavailableError
from assetgen.jobs.arguments import (
    AnyPath,
    Paths,
    Texts,
    as_path,
    as_targets,
    as_texts,
    open_project,
    require_timeout,
)
from assetgen.jobs.models.torch_on_demand import torch_on_demand
from assetgen.jobs.report import Report, keeping_errors
from assetgen.jobs.selection import select_files
from assetgen.porting.environments import find_python, runtime_of
from assetgen.porting.messages import PortOutcome, PortRequest
from assetgen.porting.pool import PortJob, port_each
from assetgen.porting.relevance import ModelNeeds, is_part_of_the_language
from assetgen.porting.report import SOURCE_NEEDED, as_run
from assetgen.porting.results import Migration, PortResult, rate
from assetgen.project.catalogue import BUILT_IN_PACKAGE, DeclaredAsset, find_assets
from assetgen.project.provenance import source_digests
from assetgen.project.reports import keep_report
from assetgen.ptl.full import has_source, read_either
from assetgen.ptl.model import Model, open_model
from assetgen.runs.junit import to_junit
from assetgen.runs.plan import CaseFilter, is_wanted
from assetgen.runs.results import label_files
from assetgen.system.files import refuse_to_overwrite, write_atomically

DEFAULT_TIMEOUT = 300.0


@dataclass(frozen=True)
class PortSettings:
    target: str
    jobs: int
    timeout: float = DEFAULT_TIMEOUT
    use_cache: bool = True
    out: Path | None = None


@dataclass(frozen=True)
class _Chosen:
    file: Path
    label: str
    asset: AssetFile
    entry: DeclaredAsset
    case: CaseDescription


@dataclass(frozen=True)
class PortReport(Report):
    target: str
    results: tuple[PortResult, ...]
    migration: Migration  # of the production list, going by `results`
    models: tuple[Migration, ...]  # the finished files, which were rated and not ported
    errors: tuple[AssetgenError, ...] = ()

    @property
    def exit_status(self) -> int:
        if self.errors:
            return self.errors[0].exit_status
        return int(bool(self.models) or any(result.outcome.fails for result in self.results))

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "results": [asdict(result) for result in self.results],
            "migration": _keys(self.migration),
            "not_ported": [{**_keys(model), "reason": SOURCE_NEEDED} for model in self.models],
        }


def port(
    *targets: Paths,
    to: str,
    cases: Texts = (),
    out: AnyPath | None = None,
    junit: AnyPath | None = None,
    production: AnyPath | None = None,
    modules: Paths = (),
    builtin: bool | None = None,
    workspace: AnyPath | None = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    use_cache: bool = True,
    on_result: Callable[[PortResult, int], None] = lambda result, total: None,
) -> PortReport:
    """Export each case from its source, run it on ExecuTorch or IREE, and compare with the asset's outputs.

    Returns a `PortReport`. Its `results` have each case's outcome, and `migration` rates each production
    operator by whether it carries over. The report is not `ok` if a case fails, or if nothing was ported.

    A finished model has no source to export, so it cannot be ported. Its operators are rated by porting the
    built-in cases that test them. The ratings are in the report's `models`, and the report is not `ok`.

    - `targets` and `cases` (as globs) choose the cases, as they do for `run`.
    - `to` is "executorch", "executorch:portable", "executorch:xnnpack", "iree" or "iree:vulkan".
    - `out` is a folder in which to keep each case's exported program, inputs and expected outputs.
    - `junit` is a file to write the results to, as JUnit XML.
    - `jobs` is the number of worker processes.
    - `timeout` is the limit for each stage of each case, in seconds.
    - `use_cache=False` ports again even if nothing has changed.
    - `on_result` is called with each result and the total number of cases being ported.
    """
    find_python(runtime_of(to))
    folder, junit_file = as_path(out), as_path(junit)
    if (jobs is not None and jobs < 1) or (folder and folder.is_file()):
        raise InputError("The number of jobs must be at least 1, and --out takes a folder.")
    project = open_project(workspace, modules=modules, builtin=builtin, production=production)
    files = select_files(as_targets(targets), project.workspace)
    listed = load_production_list(project.production)
    refuse_to_overwrite(junit_file, files)
    settings = PortSettings(
        to, jobs or default_jobs(), require_timeout(timeout), use_cache, folder and folder.absolute()
    )
    sources, start = find_assets(project.modules, builtin=project.builtin), time.monotonic()
    results, models = port_files(files, sources, settings, as_texts(cases), on_result)
    if not (results or models):
        raise InputError(f"No case matches {' or '.join(map(repr, as_texts(cases)))}.")
    errors: list[AssetgenError] = []
    if junit_file:
        with keeping_errors(errors):
            write_atomically(junit_file, to_junit(as_run(results, models, to, time.monotonic() - start)))
    if not models and all(result.outcome is PortOutcome.NOT_APPLICABLE for result in results):
        errors.append(UnavailableError("Nothing was ported: no case has a meaning on that runtime."))
    migration = rate(listed, results)
    if results:
        keep_report(project.workspace, f"port to {to}", _keys(migration))
    return PortReport(to, tuple(results), migration, tuple(models), tuple(errors))


def _keys(migration: Migration) -> dict[str, Any]:
    return {
        "name": migration.name,
        "shares": [asdict(share) for share in migration.shares],
        "operators": [
            {"name": operator.name, "rating": operator.rating, "weight": operator.weight}
            | {"case": operator.example and f"{operator.example.asset}::{operator.example.case}"}
            | {
                "stage": operator.example and operator.example.outcome,
                "cause": operator.example and operator.example.cause,
            }
            for operator in migration.operators
        ],
    }


def port_files(
    files: Sequence[Path],
    sources: Mapping[str, DeclaredAsset],
    settings: PortSettings,
    pattern: CaseFilter = "",
    on_result: Callable[[PortResult, int], None] = lambda result, total: None,
) -> tuple[list[PortResult], list[Migration]]:
    """The results of the cases that have a source, and a rating of each file that has none."""
    chosen, finished, labels = [], {}, label_files(map(str, files))
    for file in files:
        with open_model(file, read_either) as model:
            asset = AssetFile.of(model)
            if asset and (entry := sources.get(asset.description.name)):
                cases = (case for case in asset.description.cases if is_wanted(pattern, file, case.name))
                chosen += [_Chosen(file, labels[str(file)], asset, entry, case) for case in cases]
            else:
                finished[file] = _needs_of(model)
    results = _port(chosen, sources, settings, on_result)
    if not finished:
        return results, []
    catalogue = find_assets()
    evidence = list(_catalogue_cases(catalogue, list(finished.values()), settings))
    ported = _port(evidence, catalogue, replace(settings, out=None), on_result)
    migrations = []
    for file, needs in finished.items():
        pairs = zip(evidence, ported, strict=True)
        own = [result for choice, result in pairs if needs.is_borne_on_by(choice.asset, choice.case)]
        migrations.append(rate(ProductionList(str(file), needs.calls), own, is_part_of_the_language))
    return results, migrations


def _needs_of(model: Model) -> ModelNeeds:
    """Freezing drops what an app never runs, such as the branches for training."""
    if has_source(model) and not AssetFile.of(model):
        with torch_on_demand() as ask:
            frozen = ask(export_request(model.data, freeze=True))
        if not isinstance(frozen, Failed):
            return ModelNeeds.of(Model(frozen))
    return ModelNeeds.of(model)


def _catalogue_cases(
    catalogue: Mapping[str, DeclaredAsset], models: Sequence[ModelNeeds], settings: PortSettings
) -> Iterator[_Chosen]:
    """Built in memory, since the workspace need not hold the built-in assets."""
    entries = [
        entry
        for entry in catalogue.values()
        if entry.module.startswith(BUILT_IN_PACKAGE) and "vulkan" not in entry.needs
    ]
    with contextlib.closing(build([BuildRequest(entry) for entry in entries], jobs=settings.jobs)) as builds:
        for built in builds:
            if built.content is None:
                raise AssetgenError(
                    f"The built-in asset {built.name} does not build; `assetgen generate` says why."
                )
            asset = AssetFile.of(Model(built.content.read()))
            assert asset is not None
            cases = (
                case
                for case in asset.description.cases
                if any(needs.is_borne_on_by(asset, case) for needs in models)
            )
            yield from (
                _Chosen(Path(built.name), built.name, asset, catalogue[built.name], case) for case in cases
            )


def _port(
    chosen: Sequence[_Chosen],
    sources: Mapping[str, DeclaredAsset],
    settings: PortSettings,
    on_result: Callable[[PortResult, int], None],
) -> list[PortResult]:
    digest, jobs = source_digests(sources), []
    for choice in chosen:
        if not choice.asset.description.checks_itself:
            raise InputError(
                f"{choice.label} was made for a selective build, and its expected outputs cannot be ported; "
                "generate it without the list."
            )
        expected = Expected([], [], []) if choice.case.raises else choice.asset.expected(choice.case)
        folder = settings.out and settings.out / choice.label.strip("/.").replace("/", "_") / choice.case.name
        request = PortRequest(
            choice.entry, choice.case.name, expected, settings.target, settings.timeout, folder
        )
        identity = f"{choice.asset.model.sha256} {digest(choice.entry.name)}"
        jobs.append(PortJob(request, identity if settings.use_cache and not folder else None))
    places = {id(job): index for index, job in enumerate(jobs)}
    results = {}
    with contextlib.closing(port_each(jobs, settings.jobs)) as arrivals:
        for job, runtime, ported in arrivals:
            index = places[id(job)]
            choice = chosen[index]
            operators = tuple(name for name in choice.case.targets if name not in choice.case.unchecked)
            results[index] = PortResult(
                choice.label, choice.case.name, ported.outcome, ported.cause, runtime, ported.backend,
                str(choice.file), choice.case.source, operators,
            )  # fmt: skip
            on_result(results[index], len(jobs))
    return [results[index] for index in sorted(results)]
