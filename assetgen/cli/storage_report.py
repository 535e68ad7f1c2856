"""What changed in the stored assets, for a person or as JSON."""

from collections.abc import Iterator, Sequence

from assetgen.cli.output import say
from assetgen.coverage.production import ProductionList
from assetgen.jobs.storage.coverage_changes import CoverageChange
from assetgen.storage.difference import AssetDifference
from assetgen.storage.update import Update

_NAMES_SHOWN = 12


def print_update(name: str, update: Update) -> None:
    """Only a revision that follows another has anything to show."""
    if update.previous is None:
        return
    say(f"\n{name}: revision {update.previous.number} to {update.revision.number}", "bold")
    if update.difference is None:
        say(f"    The bytes of revision {update.previous.number} are not here, so nothing could be compared.")
    else:
        print_difference(update.difference)


def print_difference(difference: AssetDifference) -> None:
    if not difference:
        say("    No change in bytecode, inputs or expected values.")
    for line in _lines(difference):
        say(f"    {line}")


def print_coverage_changes(changes: Sequence[CoverageChange], production: ProductionList) -> None:
    for change in changes:
        total = f"{len(production.counts)} in {production.name}"
        say(f"\n{change.platform}: {change.before} to {change.after} operators present, of {total}", "bold")
        for heading, operators in (("gained", change.gained), ("lost", change.lost)):
            if operators:
                say(f"    {heading}: {some_of(operators)}")


def _lines(difference: AssetDifference) -> Iterator[str]:
    for heading, names in (
        ("cases added", difference.added_cases),
        ("cases removed", difference.removed_cases),
        ("operators added", difference.added_operators),
        ("operators removed", difference.removed_operators),
        ("changed", difference.other),
    ):
        if names:
            yield f"{heading}: {some_of(names)}"
    cases_by_change: dict[str, list[str]] = {}
    for case, changes in difference.changed_cases.items():
        cases_by_change.setdefault(", ".join(changes), []).append(case)
    yield from (f"{some_of(cases)} changed: {changes}" for changes, cases in cases_by_change.items())


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
