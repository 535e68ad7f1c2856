"""Makes a production list from a team's models."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from assetgen.coverage.measure import operators_by_case
from assetgen.ptl.model import open_model


def count_operators(files: Iterable[Path]) -> dict[str, int]:
    """For each operator, the number of models that have it."""
    counts: Counter[str] = Counter()
    for file in files:
        with open_model(file) as model:
            counts.update(frozenset().union(*operators_by_case(model).values()))
    return dict(sorted(counts.items()))
