"""Coverage for programs: upstream's `coverage.yaml`, and JSON with the same keys and ours beside them."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from assetgen.coverage.comparison import CoverageComparison, LevelChange
from assetgen.coverage.level import Level
from assetgen.coverage.measure import Coverage, Scope
from assetgen.coverage.production import ProductionList
from assetgen.coverage.usage import Usage


def to_upstream_yaml(coverage: Coverage) -> str:
    # A comment names the list, since upstream's keys have no place for it.
    scope = coverage.headline
    against = Path(coverage.production.name).name
    header = f"# Operators present in the bytecode of {scope.name} files, against {against!a}.\n"
    return header + yaml.safe_dump(_upstream_keys(scope.present))


def to_document(coverage: Coverage) -> dict[str, Any]:
    return {
        **_upstream_keys(coverage.headline.present),
        "production": _production(coverage.production),
        "files": [str(file) for file in coverage.files],
        "altered_files": [str(file) for file in coverage.altered],
        "scope": coverage.headline.name,
        **_levels(coverage.headline),
        "platforms": {
            scope.name: {"files": [str(file) for file in scope.files], **_levels(scope)}
            for scope in coverage.breakdown
        },
    }


def comparison_document(comparison: CoverageComparison) -> dict[str, Any]:
    against = {
        "name": comparison.baseline_name,
        "files": [str(file) for file in comparison.before.files],
        "changes": [_change(change) for change in comparison.changes],
    }
    return {**to_document(comparison.after), "against": against}


def usage_document(usages: Iterable[Usage], production: ProductionList) -> dict[str, Any]:
    return {"production": _production(production), "operators": [asdict(usage) for usage in usages]}


def _upstream_keys(level: Level) -> dict[str, Any]:
    return {
        "_coverage": round(level.percent, 2),
        "_covered_ops": len(level.covered),
        "_generated_ops": len(level.users),
        "_production_ops": len(level.production.counts),
        "_uncovered_ops": len(level.uncovered),
        "all_generated_ops": sorted(level.users),
        "covered_ops": level.covered,
        "uncovered_ops": level.uncovered,
    }


def _production(production: ProductionList) -> dict[str, Any]:
    return {"name": production.name, "operators": len(production.counts), "weight": production.weight}


def _levels(scope: Scope) -> dict[str, Any]:
    return {
        "present": _level(scope.present),
        "checked": _level(scope.checked),
        "passed": {device: _level(level) for device, level in scope.passed.items()},
    }


def _level(level: Level) -> dict[str, Any]:
    return {**_figures(level), "uncovered": level.uncovered, "cases": dict(level.users)}


def _figures(level: Level) -> dict[str, Any]:
    return {
        "covered": len(level.covered),
        "percent": round(level.percent, 2),
        "weight": level.weight,
        "weighted_percent": round(level.weighted_percent, 2),
        "distinct_operators": len(level.users),
    }


def _change(change: LevelChange) -> dict[str, Any]:
    return {
        "scope": change.scope,
        "level": change.after.name,
        "before": _figures(change.before),
        "after": _figures(change.after),
        "gained": change.gained,
        "lost": change.lost,
    }
