"""The keys of an asset's `assetgen.json`, and of a finished model's cases. See docs/formats.md."""

import os
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

CASES_SUFFIX = ".cases.npz"

FailingOutcome = Literal["wrong value", "error", "crashed", "timed out"]


def cases_file(model_file: Path) -> Path:
    return model_file.with_name(model_file.stem + CASES_SUFFIX)


def has_cases_file(model_file: Path) -> bool:
    return os.path.exists(cases_file(model_file))  # noqa: PTH110 (its name may be too long for a file)


class ExpectedFailureLayout(Struct, omit_defaults=True):
    reason: str
    on: str
    outcome: FailingOutcome | None = None


class CaseLayout(Struct, omit_defaults=True):
    name: str
    method: str
    targets: list[str]
    source: str
    expected_failure: ExpectedFailureLayout | None
    changes_inputs: bool
    raises: str | None
    unchecked: list[str] = []
    not_in_source: list[str] = []


class AssetLayout(Struct, omit_defaults=True):
    name: str
    platforms: list[str]
    needs: list[str]
    engine: str
    torch: str
    cases: list[CaseLayout]
    seal: str
    checks_itself: bool = True


class ModelCallLayout(Struct):
    method: str
    arguments: list[Any]


class ModelCaseLayout(Struct, omit_defaults=True):
    name: str
    method: str
    arguments: list[Any]
    outputs: Any
    recorded_on: str | None
    rule: dict[str, float] | None
    later_calls: list[ModelCallLayout] = []


class ModelCasesLayout(Struct):
    format: int
    cases: list[ModelCaseLayout]
