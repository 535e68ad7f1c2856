"""Ported cases for people, and for CI systems."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timezone

from assetgen.coverage.tables import CoveragePage, ReportTable
from assetgen.documents.text import counted
from assetgen.porting.messages import PortOutcome
from assetgen.porting.results import Migration, PortResult, Rating
from assetgen.runs.results import Outcome, Result, Run

SOURCE_NEEDED = "A finished file cannot be exported again, so its source is needed."
_AS_IN_A_RUN = {
    PortOutcome.PASSED: Outcome.PASSED,
    PortOutcome.NOT_APPLICABLE: Outcome.UNSUPPORTED,
    PortOutcome.WRONG_VALUE: Outcome.WRONG_VALUE,
}


def cases_page(results: Sequence[PortResult], limit: int | None) -> CoveragePage:
    tables = [_outcomes_table(results)]
    # A wrong value comes first, since nothing else would tell an app of it.
    failures = sorted(
        (result for result in results if result.outcome.fails),
        key=lambda result: result.outcome is not PortOutcome.WRONG_VALUE,
    )
    if failures:
        shown = [
            [f"{result.asset}::{result.case}", result.outcome.value, result.cause]
            for result in failures[:limit]
        ]
        tables.append(ReportTable(["case", "stage", "cause"], shown, len(failures) - len(shown)))
    backends = Counter(result.backend for result in results if result.outcome is PortOutcome.PASSED)
    notes = [f"{count:,} passed with the back end {backend}." for backend, count in backends.most_common()]
    return CoveragePage(f"{counted(len(results), 'case')} on {{}}", (results[0].runtime,), tables, notes)


def _outcomes_table(results: Sequence[PortResult]) -> ReportTable:
    rows = []
    for asset in dict.fromkeys(result.asset for result in results):
        counts = Counter(result.outcome for result in results if result.asset == asset)
        rows.append([asset, *(f"{counts[outcome]:,}" if counts[outcome] else "" for outcome in PortOutcome)])
    totals = Counter(result.outcome for result in results)
    rows.append(["all", *(f"{totals[outcome]:,}" for outcome in PortOutcome)])
    return ReportTable(["asset", *(f">{outcome.value}" for outcome in PortOutcome)], rows)


def migration_page(migration: Migration, limit: int | None, *, is_model: bool = False) -> CoveragePage:
    operator_count = len(migration.operators) or 1
    total_weight = sum(operator.weight for operator in migration.operators) or 1
    shares = [
        [
            share.rating.value,
            f"{share.operators:,}",
            f"{share.operators / operator_count:.1%}",
            f"{share.weight:,}",
            f"{share.weight / total_weight:.1%}",
        ]
        for share in migration.shares
    ]
    weight = ">calls" if is_model else ">weighted"
    tables = [ReportTable(["", ">operators", ">", weight, ">"], shares)]
    blockers = [
        [
            rated.name,
            f"{rated.weight:,}",
            rated.rating.value,
            rated.example.outcome.value,
            rated.example.cause,
        ]
        for rated in migration.blockers
        if rated.example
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
        return CoveragePage("Not ported: {}", (migration.name,), tables, [*_what_is_left(migration), note])
    return CoveragePage("What carries over of {}", (migration.name,), tables)


def _what_is_left(model: Migration) -> list[str]:
    notes = [] if model.blockers else ["The cases show nothing in the way."]
    unknown = [operator.name for operator in model.operators if operator.rating is Rating.NO_CASE]
    return [*notes, f"No case tells of {', '.join(unknown)}."] if unknown else notes


def as_run(results: Sequence[PortResult], models: Sequence[Migration], target: str, seconds: float) -> Run:
    """In the form that JUnit is written from."""
    rows = [_as_result(result, target) for result in results]
    rows += [
        Result(model.name, "forward", Outcome.ERROR, target, target, "none", model.name, "", SOURCE_NEEDED)
        for model in models
    ]
    return Run(datetime.now(timezone.utc), seconds, False, tuple(rows))


def _as_result(ported: PortResult, target: str) -> Result:
    return Result(
        asset=ported.asset,
        case=ported.case,
        outcome=_AS_IN_A_RUN.get(ported.outcome, Outcome.ERROR),
        device=target,
        runtime=ported.runtime,
        backend=ported.backend or "none",
        file=ported.file,
        sha256="",
        message=f"{ported.outcome.value}: {ported.cause}" if ported.cause else "",
        source=ported.source,
    )
