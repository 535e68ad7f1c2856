"""Which operators a set of files has *present* in its bytecode, and which it has *checked*."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from assetgen.asset.file import AssetFile
from assetgen.coverage.production import ProductionList
from assetgen.ptl.model import Model, open_model

# From an operator to the `FILE::CASE` names that cover it. A method stands in for anyone else's case.
Users = dict[str, list[str]]


@dataclass(frozen=True)
class Level:
    """One meaning of "covered", against a production list."""

    users: Mapping[str, list[str]]
    production: ProductionList

    @property
    def covered(self) -> list[str]:
        return sorted(self.users.keys() & self.production.counts.keys())

    @property
    def uncovered(self) -> dict[str, int]:
        """The gaps and their weights, heaviest first."""
        gaps = (item for item in self.production.counts.items() if item[0] not in self.users)
        return dict(sorted(gaps, key=lambda item: (-item[1], item[0])))

    @property
    def percent(self) -> float:
        return 100 * len(self.covered) / len(self.production.counts)

    @property
    def weight(self) -> int:
        return sum(self.production.counts[operator] for operator in self.covered)

    @property
    def weighted_percent(self) -> float:
        return 100 * self.weight / self.production.weight


@dataclass(frozen=True)
class Coverage:
    files: tuple[Path, ...]
    production: ProductionList
    present: Level
    checked: Level
    altered: tuple[
        Path, ...
    ]  # assets that changed after their build, so that none of their cases counts as checked


def measure(files: Iterable[Path], production: ProductionList) -> Coverage:
    files = tuple(files)
    present: Users = {}
    checked: Users = {}
    altered = []
    for file in files:
        with open_model(file) as model:
            asset = AssetFile.of(model)
            for name, operators in operators_by_case(model).items():
                _note(present, operators, f"{file.stem}::{name}")
            if asset and not asset.is_sealed:
                altered.append(file)
            elif asset:
                for case in asset.description.proven_cases:
                    _note(checked, case.targets, f"{file.stem}::{case.name}")
    return Coverage(files, production, Level(present, production), Level(checked, production), tuple(altered))


def operators_by_case(model: Model) -> dict[str, frozenset[str]]:
    """An asset's operators without those of its checking code; for any other model, each method's."""
    asset = AssetFile.of(model)
    found = {case.name: asset.method_of(case).operators for case in asset.description.cases} if asset else {}
    for method in model.methods:
        if asset is None or method.name == "__setstate__":  # which runs while a case's module is loaded
            found[method.name] = found.get(method.name, frozenset()) | method.operators
    return found


def _note(users: Users, operators: Iterable[str], user: str) -> None:
    for operator in operators:
        users.setdefault(operator, []).append(user)
