"""What porting found for each case, and what that says of each operator."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum

from assetgen.coverage.production import ProductionList
from assetgen.porting.messages import PortOutcome


@dataclass(frozen=True)
class PortResult:
    asset: str
    case: str
    outcome: PortOutcome
    cause: str
    runtime: str
    backend: str | None  # None where nothing was compiled
    file: str
    source: str
    operators: tuple[str, ...]  # the case's targets, less those whose wrong kernel would pass


class Rating(str, Enum):
    CARRIES_OVER = "carries over"  # every case of it that applies passes
    PARTLY = "partly"
    BLOCKED = "blocked"
    NOT_APPLICABLE = "not applicable"
    NO_CASE = "no case"


@dataclass(frozen=True)
class RatedOperator:
    name: str
    rating: Rating
    weight: int
    example: PortResult | None = None  # a case of it that fails


@dataclass(frozen=True)
class Share:
    rating: Rating
    operators: int
    weight: int


@dataclass(frozen=True)
class Migration:
    name: str  # of the production list, or of a finished model
    operators: tuple[RatedOperator, ...]  # heaviest first

    @property
    def shares(self) -> list[Share]:
        shares = []
        for rating in Rating:
            weights = [operator.weight for operator in self.operators if operator.rating is rating]
            shares.append(Share(rating, len(weights), sum(weights)))
        return shares

    @property
    def blockers(self) -> list[RatedOperator]:
        return [operator for operator in self.operators if operator.rating in (Rating.BLOCKED, Rating.PARTLY)]


def rate(
    production: ProductionList,
    results: Iterable[PortResult],
    never_matters: Callable[[str], bool] = lambda operator: False,
) -> Migration:
    cases: dict[str, list[PortResult]] = {}
    for result in results:
        for operator in result.operators:
            cases.setdefault(operator, []).append(result)
    weights = production.heaviest_first(production.counts)
    rated = (
        RatedOperator(name, Rating.NOT_APPLICABLE, weight)
        if never_matters(name)
        else _rate(name, weight, cases)
        for name, weight in weights.items()
    )
    return Migration(production.name, tuple(rated))


def _rate(operator: str, weight: int, cases: Mapping[str, list[PortResult]]) -> RatedOperator:
    own = cases.get(operator, [])
    has_passed = any(case.outcome is PortOutcome.PASSED for case in own)
    # A case of several operators may have failed for another, so it does not count against one that passed.
    failed = [case for case in own if case.outcome.fails and not (has_passed and len(case.operators) > 1)]
    if failed:
        example = min(failed, key=lambda case: len(case.operators))
        return RatedOperator(operator, Rating.PARTLY if has_passed else Rating.BLOCKED, weight, example)
    if has_passed:
        return RatedOperator(operator, Rating.CARRIES_OVER, weight)
    return RatedOperator(operator, Rating.NOT_APPLICABLE if own else Rating.NO_CASE, weight)
