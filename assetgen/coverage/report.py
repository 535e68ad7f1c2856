"""Coverage as a document: upstream's `coverage.yaml`, and the same keys with ours beside them."""

from typing import Any

import yaml

from assetgen.coverage.measure import Coverage, Level


def to_upstream_yaml(coverage: Coverage) -> str:
    # A comment names the list, since upstream's keys have no place for it.
    header = f"# Operators present in the bytecode, against {coverage.production.name!a}.\n"
    return header + yaml.safe_dump(_upstream_keys(coverage.present))


def to_document(coverage: Coverage) -> dict[str, Any]:
    return {
        **_upstream_keys(coverage.present),
        "production": {
            "name": coverage.production.name,
            "operators": len(coverage.production.counts),
            "weight": coverage.production.weight,
        },
        "files": [str(file) for file in coverage.files],
        "altered_files": [str(file) for file in coverage.altered],
        "present": _our_keys(coverage.present),
        "checked": _our_keys(coverage.checked),
    }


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


def _our_keys(level: Level) -> dict[str, Any]:
    return {
        "covered": len(level.covered),
        "percent": round(level.percent, 2),
        "weight": level.weight,
        "weighted_percent": round(level.weighted_percent, 2),
        "distinct_operators": len(level.users),
        "uncovered": level.uncovered,
        "cases": dict(sorted(level.users.items())),
    }
