"""`assetgen.measure_coverage`"""

from dataclasses import dataclass
from typing import Any

from assetgen.api.arguments import AnyPath, Paths, Texts, as_path, as_targets, as_texts, open_project
from assetgen.api.report import Report
from assetgen.coverage.level import CHECKED, PASSED, PRESENT
from assetgen.coverage.measure import Scope
from assetgen.coverage.report import comparison_document, to_document, to_upstream_yaml, usage_document
from assetgen.coverage.usage import Usage, find_usage
from assetgen.errors import InputError
from assetgen.operations.coverage import CoverageResult, measure_targets
from assetgen.system.files import refuse_to_overwrite, write_atomically


@dataclass(frozen=True)
class CoverageReport(CoverageResult, Report):
    usages: tuple[Usage, ...]  # of the operators that were asked about
    shortfalls: tuple[str, ...]  # a sentence for each level that is under `fail_under`

    @property
    def exit_status(self) -> int:
        return 1 if self.shortfalls else 0

    def to_dict(self) -> dict[str, Any]:
        if self.usages:
            return usage_document(self.usages, self.coverage.production)
        return comparison_document(self.comparison) if self.comparison else to_document(self.coverage)


def measure_coverage(
    *targets: Paths,
    production: AnyPath | None = None,
    runtime: str | None = None,
    devices: Texts = (),
    against: Paths = (),
    operators: Texts = (),
    level: str = PRESENT,
    fail_under: float | None = None,
    output: AnyPath | None = None,
    workspace: AnyPath | None = None,
) -> CoverageReport:
    """Measure how many production operators are covered by assets or other models. No device is started.

    Returns a `CoverageReport` with the figures in `coverage`. If fewer than `fail_under` percent of the
    operators are covered at `level`, the report's `shortfalls` say so, and it is not `ok`.

    - `targets` are files, folders, or names of assets or sets. The default is the workspace's assets.
    - `level` is "present" (a file contains the operator), "checked" (a case would notice a wrong result) or
      "passed" (such a case has passed on a device).
    - `runtime` replaces the `production` list with every operator for which that runtime has a kernel.
    - `devices` adds what has passed on each of these devices, according to the workspace's run records.
    - `against` names other targets. The report's `comparison` shows what was gained and lost since those.
    - `operators` are globs. The report's `usages` list the cases that cover each matching operator.
    - `output` is a file to write in the format of PyTorch's coverage.yaml.
    """
    project = open_project(workspace, production=production, devices=devices)
    if runtime and production:
        raise InputError("Give either --production or --runtime, not both.")
    if level not in (PRESENT, CHECKED, PASSED):
        raise InputError(f"There is no level {level!r}; choose {PRESENT}, {CHECKED} or {PASSED}.")
    if level == PASSED and not project.devices:
        raise InputError("--level passed needs a device; add --device ID.")
    result = measure_targets(
        as_targets(targets),
        project.workspace,
        production_file=project.production,
        runtime=runtime,
        device_ids=project.devices,
        against=as_targets([against]),
    )
    usages = tuple(find_usage(result.coverage, as_texts(operators)))
    if file := as_path(output):
        refuse_to_overwrite(file, [project.production, *result.files])
        write_atomically(file, to_upstream_yaml(result.coverage))
    shortfalls = () if fail_under is None else _shortfalls(result.coverage.headline, level, fail_under)
    return CoverageReport(**vars(result), usages=usages, shortfalls=shortfalls)


def _shortfalls(scope: Scope, level_kind: str, percent: float) -> tuple[str, ...]:
    return tuple(
        f"Under {percent:g}%: the {scope.name} assets have {len(level.covered):,} of the "
        f"{len(level.production.counts):,} operators of {level.production.name} {level.name} "
        f"({level.percent:.2f}%)."
        for level in scope.levels_of(level_kind)
        if not level.percent >= percent  # so that NaN opens no gate
    )
