"""Coverage as a row for each production operator, with the cases that cover it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from assetgen.coverage.contribution import Contribution, read_contribution
from assetgen.coverage.measure import Scope
from assetgen.errors import InputError
from assetgen.operations.coverage import CoverageResult, measure_targets
from assetgen.project.workspace import Workspace


@dataclass(frozen=True)
class Place:
    file: Path
    name: str  # of a case or method

    @property
    def title(self) -> str:
        return f"{self.file.stem}::{self.name}"


@dataclass(frozen=True)
class LevelFigures:
    name: str
    device: str | None
    covered: int
    percent: float
    weighted_percent: float


@dataclass(frozen=True)
class OperatorRow:
    operator: str
    weight: int
    levels: frozenset[str]  # those at which it is covered
    place: Place | None  # a case that checks it, or else one that has it
    users: int


@dataclass(frozen=True)
class OperatorTable:
    levels: Sequence[LevelFigures]
    rows: Sequence[OperatorRow]  # heaviest first

    def gaps_first(self, level: str) -> list[OperatorRow]:
        return sorted(self.rows, key=lambda row: level in row.levels)


@dataclass(frozen=True)
class OperatorTables:
    by_platform: Mapping[str, OperatorTable]  # only those with files; the headline comes first
    warnings: Sequence[str]


def tabulate_operators(
    files: Sequence[Path], workspace: Workspace, production_file: Path | None, devices: Sequence[str]
) -> OperatorTables:
    """A file that cannot be read is left out, with a warning."""
    as_given, faults = {file.absolute(): file for file in files}, []

    def measure() -> CoverageResult:
        targets = [str(file) for file in as_given]
        return measure_targets(targets, workspace, production_file=production_file, device_ids=devices)

    try:
        result = measure()
    except InputError:
        for file in files:
            try:
                read_contribution(file, passes={})
            except InputError as error:
                del as_given[file.absolute()]
                faults.append(f"{error} It is left out of the coverage.")
        if not as_given:
            return OperatorTables({}, faults)
        result = measure()
    coverage = result.coverage
    tables = {}
    for scope in (coverage.headline, *coverage.scopes.values()):
        if scope.files and scope.name not in tables:
            members = set(scope.files)
            places: dict[str, Place] = {}
            for operator, file, name in _uses([c for c in coverage.contributions if c.file in members]):
                places.setdefault(operator, Place(as_given[file], name))
            tables[scope.name] = _table(scope, places)
    return OperatorTables(tables, [*faults, *result.warnings])


def _uses(contributions: Sequence[Contribution]) -> Iterator[tuple[str, Path, str]]:
    checked = [(each.file, each.checked) for each in contributions]
    for file, cases in [*checked, *((each.file, each.present) for each in contributions)]:
        yield from ((operator, file, name) for name, operators in cases.items() for operator in operators)


def _table(scope: Scope, places: Mapping[str, Place]) -> OperatorTable:
    production, levels = scope.present.production, scope.levels
    devices = {level.name: device for device, level in scope.passed.items()}
    return OperatorTable(
        [
            LevelFigures(
                each.name, devices.get(each.name), len(each.covered), each.percent, each.weighted_percent
            )
            for each in levels
        ],
        [
            OperatorRow(
                operator,
                weight,
                frozenset(level.name for level in levels if operator in level.users),
                places.get(operator),
                len(scope.present.users.get(operator, ())),
            )
            for operator, weight in production.heaviest_first(production.counts).items()
        ],
    )
