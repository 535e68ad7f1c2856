"""`assetgen.port`"""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from assetgen.api.arguments import (
    AnyPath,
    Paths,
    Texts,
    as_path,
    as_targets,
    as_texts,
    open_project,
    require_timeout,
)
from assetgen.api.report import Report, keeping_errors
from assetgen.build.pool import default_jobs
from assetgen.coverage.production import load_production_list
from assetgen.errors import AssetgenError, InputError, UnavailableError
from assetgen.operations.port import DEFAULT_TIMEOUT, PortSettings, port_files
from assetgen.operations.selection import select_files
from assetgen.porting.environments import find_python, runtime_of
from assetgen.porting.messages import PortOutcome
from assetgen.porting.report import SOURCE_NEEDED, as_run
from assetgen.porting.results import Migration, PortResult, rate
from assetgen.project.catalogue import find_assets
from assetgen.project.reports import keep_report
from assetgen.runs.junit import to_junit
from assetgen.system.files import refuse_to_overwrite, write_atomically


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
        return int(bool(self.models) or any(each.outcome.fails for each in self.results))

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "results": [asdict(each) for each in self.results],
            "migration": _keys(self.migration),
            "not_ported": [{**_keys(each), "reason": SOURCE_NEEDED} for each in self.models],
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
    files, listed = (
        select_files(as_targets(targets), project.workspace),
        load_production_list(project.production),
    )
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
    if not models and all(each.outcome is PortOutcome.NOT_APPLICABLE for each in results):
        errors.append(UnavailableError("Nothing was ported: no case has a meaning on that runtime."))
    migration = rate(listed, results)
    if results:
        keep_report(project.workspace, f"port to {to}", _keys(migration))
    return PortReport(to, tuple(results), migration, tuple(models), tuple(errors))


def _keys(migration: Migration) -> dict[str, Any]:
    return {
        "name": migration.name,
        "shares": [asdict(each) for each in migration.shares],
        "operators": [
            {"name": each.name, "rating": each.rating, "weight": each.weight}
            | {"case": each.example and f"{each.example.asset}::{each.example.case}"}
            | {"stage": each.example and each.example.outcome, "cause": each.example and each.example.cause}
            for each in migration.operators
        ],
    }
