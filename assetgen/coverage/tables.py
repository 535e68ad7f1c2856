"""Coverage for people: the tables that the terminal and Markdown both show."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from assetgen.coverage.comparison import CoverageComparison, LevelChange
from assetgen.coverage.dtypes import DtypeGap
from assetgen.coverage.level import Level
from assetgen.coverage.measure import Coverage
from assetgen.documents.text import counted

Row = Sequence[str]


@dataclass(frozen=True)
class ReportTable:
    headings: Row  # one that starts with `>` aligns its column to the right
    rows: Sequence[Row]
    omitted: int = 0


@dataclass(frozen=True)
class CoveragePage:
    title: str  # with `{}` for each of `names`, which a format may have to quote
    names: tuple[str, ...]
    tables: Sequence[ReportTable]
    notes: Sequence[str] = ()

    def heading(self, quote: Callable[[str], str] = str) -> str:
        return self.title.format(*map(quote, self.names))

    @property
    def footnotes(self) -> list[str]:
        omitted = sum(table.omitted for table in self.tables)
        if omitted:
            return [f"{omitted:,} more not shown; --all lists them.", *self.notes]
        return list(self.notes)


def coverage_page(
    coverage: Coverage,
    gaps_of: Iterable[Level] = (),
    limit: int | None = None,
    dtype_gaps: Sequence[DtypeGap] = (),
) -> CoveragePage:
    """The figures of each level, then up to `limit` gaps of each of `gaps_of`."""
    scopes = coverage.breakdown or [coverage.headline]
    figures = ReportTable(
        ["assets", "level", ">operators", ">", ">weighted", ">", ">distinct in the files"],
        [[scope.name, level.name, *_figures(level)] for scope in scopes for level in scope.levels],
    )
    gaps = [_gaps(level, coverage.headline.name, limit) for level in gaps_of if level.uncovered]
    if dtype_gaps:
        headings = ["checked, but not on every dtype", ">weight", "also used on", "checked only on"]
        gaps.append(_cut(headings, list(map(_dtype_row, dtype_gaps)), limit))
    title = f"Coverage of {counted(len(coverage.files), 'file')} against {{}}"
    return CoveragePage(title, (coverage.production.name,), [figures, *gaps], _notes_on_altered(coverage))


def comparison_page(comparison: CoverageComparison, limit: int | None = None) -> CoveragePage:
    """How each level moved, then up to `limit` operators lost, and as many gained."""
    changes, after = comparison.changes, comparison.after
    figures = ReportTable(
        ["assets", "level", ">operators", ">", ">weighted", ">", ">distinct in the files", ">"],
        [[change.scope, change.after.name, *_moved_figures(change)] for change in changes],
    )
    moves = [
        _moves("lost", [(change, change.lost) for change in changes], limit),
        _moves("gained", [(change, change.gained) for change in changes], limit),
    ]
    moves = [table for table in moves if table.rows]
    notes = [] if moves else ["No operator was gained or lost."]
    notes += _notes_on_altered(after)
    title = f"Coverage of {counted(len(after.files), 'file')} against {{}}, compared with {{}}"
    return CoveragePage(title, (after.production.name, comparison.baseline_name), [figures, *moves], notes)


def _figures(level: Level) -> Row:
    return [
        f"{len(level.covered):,} of {len(level.production.counts):,}",
        f"{level.percent:.2f}%",
        f"{level.weight:,} of {level.production.weight:,}",
        f"{level.weighted_percent:.2f}%",
        f"{len(level.users):,}",
    ]


def _moved_figures(change: LevelChange) -> Row:
    before, after = change.before, change.after
    operators, _, weight, _, distinct = _figures(after)
    return [
        operators,
        f"{len(after.covered) - len(before.covered):+,}",
        weight,
        f"{after.weight - before.weight:+,}",
        distinct,
        f"{len(after.users) - len(before.users):+,}",
    ]


def _gaps(level: Level, scope: str, limit: int | None) -> ReportTable:
    rows = [[operator, f"{weight:,}"] for operator, weight in level.uncovered.items()]
    return _cut([f"not {level.name} ({scope})", ">weight"], rows, limit)


def _dtype_row(gap: DtypeGap) -> Row:
    checked = [*gap.checked, *([] if gap.is_certain else ["dtypes that the files do not show"])]
    return [gap.operator, f"{gap.weight:,}", ", ".join(gap.unchecked), ", ".join(checked)]


def _moves(
    direction: str, moved: Iterable[tuple[LevelChange, dict[str, int]]], limit: int | None
) -> ReportTable:
    """One row for an operator, unless its levels differ from scope to scope."""
    levels: dict[tuple[str, int, str], list[str]] = {}
    for change, operators in moved:
        for operator, weight in operators.items():
            levels.setdefault((operator, weight, change.scope), []).append(change.after.name)
    scopes: dict[tuple[str, int, str], list[str]] = {}
    for (operator, weight, scope), names in levels.items():
        scopes.setdefault((operator, weight, ", ".join(names)), []).append(scope)
    rows = [
        [operator, f"{weight:,}", names, ", ".join(scopes[operator, weight, names])]
        for operator, weight, names in sorted(scopes, key=lambda key: (-key[1], key[0]))
    ]
    return _cut([direction, ">weight", "level", "assets"], rows, limit)


def _cut(headings: Row, rows: Sequence[Row], limit: int | None) -> ReportTable:
    shown = rows[:limit]
    return ReportTable(headings, shown, omitted=len(rows) - len(shown))


def _notes_on_altered(coverage: Coverage) -> list[str]:
    altered = counted(len(coverage.altered), "altered asset")
    return [f"Only the present level counts the operators of {altered}."] if coverage.altered else []
