"""Ported cases for people, and for CI systems."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timezone

from assetgen.coverage.tables import CoveragePage, ReportTable
from assetgen.documents.text import counted
from assetgen.porting.messages import PortOutcome
from assetgen.porting.results import Migration, PortResult
from assetgen.runs.results import Outcome, Result, Run

SOURCE_NEEDED = "A finished file cannot be exported again, so its source is needed."
_AS_IN_A_RUN = {
    PortOutcome.PASSED: Outcome.PASSED,
    PortOutcome.NOT_APPLICABLE: Outcome.UNSUPPORTED,
    PortOutcome.WRONG_VALUE: Outcome.WRONG_VALUE,
}


def cases_page(results: Sequence[PortResult], limit: int | None) -> CoveragePage:
    counts = Counter((each.asset, each.outcome) for each in results)
    assets = list(dict.fromkeys(each.asset for each in results))
    rows = [
        [asset, *(f"{counts[asset, each]:,}" if counts[asset, each] else "" for each in PortOutcome)]
        for asset in assets
    ]
    totals = [f"{sum(counts[asset, each] for asset in assets):,}" for each in PortOutcome]
    tables = [ReportTable(["asset", *(f">{each.value}" for each in PortOutcome)], [*rows, ["all", *totals]])]
    # A wrong value comes first, since nothing else would tell an app of it.
    failures = sorted(
        (each for each in results if each.outcome.fails),
        key=lambda each: each.outcome is not PortOutcome.WRONG_VALUE,
    )
    if failures:
        shown = [[f"{each.asset}::{each.case}", each.outcome.value, each.cause] for each in failures[:limit]]
        tables.append(ReportTable(["case", "stage", "cause"], shown, len(failures) - len(shown)))
    backends = Counter(each.backend for each in results if each.outcome is PortOutcome.PASSED)
    notes = [f"{count:,} passed with the back end {backend}." for backend, count in backends.most_common()]
    return CoveragePage(f"{counted(len(results), 'case')} on {{}}", (results[0].runtime,), tables, notes)


def migration_page(migration: Migration, limit: int | None, *, is_model: bool = False) -> CoveragePage:
    total = len(migration.operators) or 1, sum(each.weight for each in migration.operators) or 1
    shares = [
        [
            each.rating.value,
            f"{each.operators:,}",
            f"{each.operators / total[0]:.1%}",
            f"{each.weight:,}",
            f"{each.weight / total[1]:.1%}",
        ]
        for each in migration.shares
    ]
    weight = ">calls" if is_model else ">weighted"
    tables = [ReportTable(["", ">operators", ">", weight, ">"], shares)]
    blockers = [
        [each.name, f"{each.weight:,}", each.rating.value, each.example.outcome.value, each.example.cause]
        for each in migration.blockers
        if each.example
    ]
    if blockers:
        shown = blockers[:limit]
        tables.append(
            ReportTable(["blocker", weight, "rating", "stage", "cause"], shown, len(blockers) - len(shown))
        )
    if is_model:
        note = (
            f"{SOURCE_NEEDED} Its operators are rated by the built-in cases, which is no pass for the model."
        )
        return CoveragePage("Not ported: {}", (migration.name,), tables, [note])
    return CoveragePage("What carries over of {}", (migration.name,), tables)


def as_run(results: Sequence[PortResult], models: Sequence[Migration], target: str, seconds: float) -> Run:
    """In the form that JUnit is written from."""
    rows = [
        Result(
            each.asset, each.case, _AS_IN_A_RUN.get(each.outcome, Outcome.ERROR), target, each.runtime,
            each.backend or "none", each.file, "", each.cause and f"{each.outcome.value}: {each.cause}",
            each.source,
        )
        for each in results
    ]  # fmt: skip
    rows += [
        Result(each.name, "forward", Outcome.ERROR, target, target, "none", each.name, "", SOURCE_NEEDED)
        for each in models
    ]
    return Run(datetime.now(timezone.utc), seconds, False, tuple(rows))
