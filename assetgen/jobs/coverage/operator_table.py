"""Coverage as a row for each production operator, with the cases that cover it."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from assetgen.compatibility.check import platform_errors
from assetgen.compatibility.profile import FEATURES
from assetgen.compatibility.rules.features import library_by_name
from assetgen.coverage.contribution import Contribution, read_contribution
from assetgen.coverage.measure import Coverage, Scope
from assetgen.errors import InputError
from assetgen.graphs.operator_classes import class_of
from assetgen.jobs.arguments import open_project
from assetgen.jobs.coverage.kept_reports import OperatorReport, read_reports
from assetgen.jobs.coverage.measure import CoverageResult, measure_targets
from assetgen.jobs.runs.history import read_history
from assetgen.project.workspace import Workspace
from assetgen.ptl.model import open_model
from assetgen.runs.results import Outcome
from assetgen.system.files import sha256_of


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
    places: Sequence[Place]  # the cases that check it, and then those that only have it
    category: str = ""
    why_gap: str = ""  # empty if it is checked
    on_devices: Mapping[str, str] = field(default_factory=dict)  # why a checked one has not passed there

    @property
    def place(self) -> Place | None:
        return self.places[0] if self.places else None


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
    reports: Sequence[OperatorReport] = ()
    selected_ops: Path | None = None  # the project's selective build, which narrowed the list


def tabulate_operators(
    files: Sequence[Path], workspace: Workspace, production_file: Path | None, devices: Sequence[str]
) -> OperatorTables:
    """A file that cannot be read is left out, with a warning."""
    as_given, faults = {file.absolute(): file for file in files}, []

    selected_ops = open_project(workspace.root).selected_ops

    def measure() -> CoverageResult:
        targets = [str(file) for file in as_given]
        return measure_targets(
            targets, workspace, production_file=production_file, device_ids=devices, selected_ops=selected_ops
        )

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
    tables, explainer = {}, _Gaps(coverage, workspace)
    for scope in (coverage.headline, *coverage.scopes.values()):
        if scope.files and scope.name not in tables:
            members = set(scope.files)
            places: dict[str, dict[Place, None]] = {}
            for operator, file, name in _uses([c for c in coverage.contributions if c.file in members]):
                places.setdefault(operator, {})[Place(as_given[file], name)] = None
            tables[scope.name] = _table(scope, places, explainer)
    return OperatorTables(tables, [*faults, *result.warnings], list(read_reports(workspace)), selected_ops)


def _uses(contributions: Sequence[Contribution]) -> Iterator[tuple[str, Path, str]]:
    checked = [(contribution.file, contribution.checked) for contribution in contributions]
    for file, cases in [
        *checked,
        *((contribution.file, contribution.present) for contribution in contributions),
    ]:
        yield from ((operator, file, name) for name, operators in cases.items() for operator in operators)


class _Gaps:
    """Says why an operator is not covered."""

    def __init__(self, coverage: Coverage, workspace: Workspace) -> None:
        self._contributions = coverage.contributions
        self._latest = read_history(workspace).latest if coverage.devices else {}
        self._digest = functools.cache(sha256_of)

    def why(self, operator: str, scope: Scope) -> str:
        if operator in scope.checked.users:
            return ""
        if operator in scope.present.users:
            return "no case there checks it"
        for contribution in self._contributions:
            if any(operator in operators for operators in contribution.present.values()):
                name = contribution.file.stem
                if contribution.is_for_phones:
                    return f"only in `{name}`, which is for {' and '.join(sorted(contribution.platforms))}"
                return f"only in the desktop asset `{name}`: {_what_phones_lack(operator, contribution.file)}"
        return "no asset has it"

    def on_device(self, operator: str, scope: Scope, device: str) -> str:
        latest = (
            self._latest.get(self._digest(contribution.file), {}).get(device, {}).get(case)
            for contribution in self._contributions
            if contribution.file in scope.files
            for case, operators in contribution.checked.items()
            if operator in operators
        )
        outcomes = [result.outcome for result in latest if result]
        if not outcomes:
            return "not run yet"
        return "unsupported" if set(outcomes) == {Outcome.UNSUPPORTED} else "failed"


def _what_phones_lack(operator: str, file: Path) -> str:
    if library := library_by_name(operator.partition(".")[0]):
        return f"phones have no {FEATURES[library]}"
    with open_model(file) as model:
        lacked = [finding.feature for finding in platform_errors(model, "android") if finding.feature]
    return f"phones have no {FEATURES[lacked[0]]}" if lacked else "it is not built for phones"


def _category(operator: str) -> str:
    """An operator that has no class is filed under its namespace."""
    found = class_of(operator)
    return f"other {found.partition('::')[0]}" if "::" in found else found


def _table(scope: Scope, places: Mapping[str, Iterable[Place]], gaps: _Gaps) -> OperatorTable:
    production, levels = scope.present.production, scope.levels
    devices = {level.name: device for device, level in scope.passed.items()}
    return OperatorTable(
        [
            LevelFigures(
                level.name, devices.get(level.name), len(level.covered), level.percent, level.weighted_percent
            )
            for level in levels
        ],
        [
            OperatorRow(
                operator,
                weight,
                frozenset(level.name for level in levels if operator in level.users),
                list(places.get(operator, ())),
                _category(operator),
                gaps.why(operator, scope),
                {
                    device: gaps.on_device(operator, scope, device)
                    for device, level in scope.passed.items()
                    if operator in scope.checked.users and operator not in level.users
                },
            )
            for operator, weight in production.heaviest_first(production.counts).items()
        ],
    )
