"""Measures what a user named, with the evidence of the workspace's run records."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from assetgen.compatibility.runtimes import find_profile
from assetgen.compatibility.schema import parse_schema
from assetgen.coverage.comparison import CoverageComparison
from assetgen.coverage.contribution import Passes
from assetgen.coverage.measure import DESKTOP, Coverage, measure
from assetgen.coverage.production import ProductionList, load_production_list
from assetgen.devices.registry import ALL as ALL_DEVICES
from assetgen.errors import InputError
from assetgen.operations.selection import select_files
from assetgen.project.workspace import Workspace
from assetgen.runs.history import latest_passes, outdated_records, read_verdicts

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


def measure_targets(
    targets: Sequence[str],
    workspace: Workspace,
    *,
    production_file: Path | None = None,
    device_ids: Sequence[str] = (),
    against: Sequence[str] = (),
    runtime: str | None = None,
) -> CoverageResult:
    """Measure `targets`, and compare them with `against` if given. It starts no device."""
    production = _operators_of(runtime) if runtime else load_production_list(production_file)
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
        comparison, altered = (
            CoverageComparison(", ".join(against), baseline, coverage),
            altered + baseline.altered,
        )
    warnings += [
        f"{file} was changed after it was generated, so none of its cases counts as checked or passed."
        for file in dict.fromkeys(altered)
    ]
    return CoverageResult(coverage, comparison, tuple(warnings))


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
