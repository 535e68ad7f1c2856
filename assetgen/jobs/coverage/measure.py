"""`assetgen coverage`: measures models against an operator list, with the workspace's run records."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from assetgen.compatibility.runtimes import DEFAULT_RUNTIME, find_profile
from assetgen.compatibility.schema import parse_schema
from assetgen.coverage.comparison import CoverageComparison
from assetgen.coverage.contribution import Passes
from assetgen.coverage.dtypes import DtypeGap, find_dtype_gaps
from assetgen.coverage.level import CHECKED, PASSED, PRESENT
from assetgen.coverage.measure import DESKTOP, Coverage, Scope, measure
from assetgen.coverage.production import ProductionList, load_production_list
from assetgen.coverage.report import comparison_document, to_document, to_upstream_yaml, usage_document
from assetgen.coverage.usage import Usage, find_usage
from assetgen.devices.registry import ALL as ALL_DEVICES
from assetgen.errors import InputError
from assetgen.jobs.arguments import AnyPath, Paths, Texts, as_path, as_targets, as_texts, open_project
from assetgen.jobs.report import Report
from assetgen.jobs.runtimes.profiles import choose_profile
from assetgen.jobs.selection import select_files
from assetgen.project.workspace import Workspace
from assetgen.runs.history import latest_passes, outdated_records, read_verdicts
from assetgen.system.files import refuse_to_overwrite, write_atomically

_MANY_RUNS = 200


@dataclass(frozen=True)
class CoverageResult:
    coverage: Coverage
    comparison: CoverageComparison | None
    warnings: tuple[str, ...]

    @property
    def files(self) -> list[Path]:
        """The models on both sides."""
        return [*self.coverage.files, *(self.comparison.before.files if self.comparison else [])]


@dataclass(frozen=True)
class CoverageReport(CoverageResult, Report):
    usages: tuple[Usage, ...]  # of the operators that were asked about
    shortfalls: tuple[str, ...]  # a sentence for each level that is under `fail_under`
    dtype_gaps: tuple[DtypeGap, ...] = ()  # where the list says which dtypes reach an operator

    @property
    def exit_status(self) -> int:
        return 1 if self.shortfalls else 0

    def to_dict(self) -> dict[str, Any]:
        if self.usages:
            return usage_document(self.usages, self.coverage.production)
        document = comparison_document(self.comparison) if self.comparison else to_document(self.coverage)
        return document | {"dtype_gaps": [asdict(gap) for gap in self.dtype_gaps]}


def measure_coverage(
    *targets: Paths,
    production: AnyPath | None = None,
    runtime: str | None = None,
    selected_ops: AnyPath | None = None,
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
    operators are covered at `level`, the report's `shortfalls` say so, and it is not `ok`. Its
    `dtype_gaps` are the operators that are used on a dtype that no case checks.

    - `targets` are files, folders, or names of assets or sets. The default is the workspace's assets.
    - `level` is "present" (a file contains the operator), "checked" (a case would notice a wrong result) or
      "passed" (such a case has passed on a device).
    - `runtime` replaces the `production` list with every operator for which that runtime has a kernel.
    - `selected_ops` is the operator list of a selective build, which narrows `production` or `runtime`. With
      neither, the build's operators are the list. The default is the project file's.
    - `devices` adds what has passed on each of these devices, according to the workspace's run records.
    - `against` names other targets. The report's `comparison` shows what was gained and lost since those.
    - `operators` are globs. The report's `usages` list the cases that cover each matching operator.
    - `output` is a file to write in the format of PyTorch's coverage.yaml.
    """
    project = open_project(workspace, production=production, devices=devices, selected_ops=selected_ops)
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
        selected_ops=project.selected_ops,
        device_ids=project.devices,
        against=as_targets([against]),
    )
    usages = tuple(find_usage(result.coverage, as_texts(operators)))
    if file := as_path(output):
        refuse_to_overwrite(file, [project.production, *result.files])
        write_atomically(file, to_upstream_yaml(result.coverage))
    shortfalls = () if fail_under is None else _shortfalls(result.coverage.headline, level, fail_under)
    gaps = () if usages else tuple(find_dtype_gaps(result.coverage))
    return CoverageReport(**vars(result), usages=usages, shortfalls=shortfalls, dtype_gaps=gaps)


def _shortfalls(scope: Scope, level_kind: str, percent: float) -> tuple[str, ...]:
    return tuple(
        f"Under {percent:g}%: the {scope.name} assets have {len(level.covered):,} of the "
        f"{len(level.production.counts):,} operators of {level.production.name} {level.name} "
        f"({level.percent:.2f}%)."
        for level in scope.levels_of(level_kind)
        if not level.percent >= percent  # written so that a threshold of NaN fails
    )


def measure_targets(
    targets: Sequence[str],
    workspace: Workspace,
    *,
    production_file: Path | None = None,
    device_ids: Sequence[str] = (),
    against: Sequence[str] = (),
    runtime: str | None = None,
    selected_ops: Path | None = None,
) -> CoverageResult:
    """Measure `targets`, and compare them with `against` if given. It starts no device."""
    production = operators_to_cover(production_file, runtime, selected_ops)
    passes, warnings = _latest_passes(workspace)
    devices = _expand(device_ids, passes)
    warnings += [_explain_no_runs(device, passes) for device in devices if device not in passes]

    coverage = measure(select_files(targets, workspace), production, passes, devices)
    if not targets and coverage.headline.name == DESKTOP:
        raise InputError(
            "The workspace has no asset for a phone; run `assetgen generate`, or `assetgen coverage desktop`."
        )
    comparison, altered = None, coverage.altered
    if against:
        baseline = measure(select_files(against, workspace), production, passes, devices)
        comparison = CoverageComparison(", ".join(against), baseline, coverage)
        altered = altered + baseline.altered
    warnings += [
        f"{file} was changed after it was generated, so none of its cases counts as checked or passed."
        for file in dict.fromkeys(altered)
    ]
    return CoverageResult(coverage, comparison, tuple(warnings))


def operators_to_cover(
    production_file: Path | None, runtime: str | None = None, selected_ops: Path | None = None
) -> ProductionList:
    build = choose_profile(runtime or DEFAULT_RUNTIME, selected_ops, exactly=True) if selected_ops else None
    if build is None or build.selection is None:
        return _operators_of(runtime) if runtime else load_production_list(production_file)
    dtypes: Mapping[str, Sequence[str]] = {}
    if production_file and not runtime:
        whole = load_production_list(production_file)
        name, counts, dtypes = f"{whole.name} within {selected_ops}", whole.counts, whole.dtypes
    else:
        own = (operator for operator in build.selection if not operator.endswith(".*"))  # perhaps a team's
        name, counts = (
            str(selected_ops),
            {**_operators_of(runtime or DEFAULT_RUNTIME).counts, **dict.fromkeys(own, 1)},
        )
    kept = {operator: count for operator, count in counts.items() if build.selects(operator)}
    if not any(kept.values()):
        raise InputError(f"{selected_ops} keeps no operator of {production_file or build.name}.")
    return ProductionList(name, kept, {operator: dtypes[operator] for operator in kept if operator in dtypes})


def _operators_of(runtime: str) -> ProductionList:
    """Those that it has a kernel for, each with a weight of one."""
    profile = find_profile(runtime)
    if not profile.is_complete:
        raise InputError(
            f"The operators of {profile.name} are not known; `assetgen runtime` lists the others."
        )
    runnable = (name for name, text in profile.operators.items() if parse_schema(text).has_kernel)
    return ProductionList(profile.name, dict.fromkeys(runnable, 1))


def _latest_passes(workspace: Workspace) -> tuple[Passes, list[str]]:
    runs, warnings = read_verdicts(workspace)
    if len(runs) > _MANY_RUNS and (count := len(outdated_records(runs))) > _MANY_RUNS:
        warnings.append(
            f"{count:,} old run records slow this down; `assetgen storage prune --runs` deletes them."
        )
    return latest_passes(runs), warnings


def _expand(device_ids: Sequence[str], passes: Passes) -> list[str]:
    # With nothing recorded, `all` stays as a level at zero, which --fail-under can fail.
    recorded = sorted(passes) or [ALL_DEVICES]
    expanded = (recorded if device_id == ALL_DEVICES else [device_id] for device_id in device_ids)
    return list(dict.fromkeys(device for devices in expanded for device in devices))


def _explain_no_runs(device: str, passes: Passes) -> str:
    others = f" It has runs on {', '.join(sorted(passes))}." if passes else ""
    return f"The workspace has no run on {device}; try `assetgen run --device {device}`.{others}"
