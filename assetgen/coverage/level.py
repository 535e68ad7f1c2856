"""One meaning of "covered", and its figures against a production list."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from assetgen.coverage.production import ProductionList

PRESENT, CHECKED, PASSED = "present", "checked", "passed"


def passed_on(device: str) -> str:
    return f"{PASSED} on {device}"


@dataclass(frozen=True)
class Level:
    name: str
    users: Mapping[str, list[str]]  # from an operator to the `FILE::CASE` names that cover it
    production: ProductionList

    @cached_property
    def covered(self) -> dict[str, int]:
        """The list's covered operators and their weights, heaviest first."""
        return self.production.heaviest_first(self.production.counts.keys() & self.users.keys())

    @cached_property
    def uncovered(self) -> dict[str, int]:
        """The gaps and their weights, heaviest first."""
        return self.production.heaviest_first(self.production.counts.keys() - self.users.keys())

    @property
    def percent(self) -> float:
        return 100 * len(self.covered) / len(self.production.counts)

    @property
    def weight(self) -> int:
        return sum(self.covered.values())

    @property
    def weighted_percent(self) -> float:
        return 100 * self.weight / self.production.weight
