"""Coverage on a terminal."""

from collections.abc import Iterable

from assetgen.cli.output import print_table, say
from assetgen.coverage.measure import Coverage
from assetgen.coverage.production import ProductionList
from assetgen.coverage.tables import CoveragePage, coverage_page
from assetgen.coverage.usage import Usage


def print_levels(coverage: Coverage) -> None:
    print_page(coverage_page(coverage))


def print_page(page: CoveragePage) -> None:
    say(page.heading(), "bold")
    for index, table in enumerate(page.tables):
        if index:
            say()
        print_table(table.headings, table.rows)
    for note in page.footnotes:
        say(note)


def print_usage(usages: Iterable[Usage], production: ProductionList) -> None:
    for usage in usages:
        weight = "not" if usage.weight is None else f"weight {usage.weight:,}"
        say(f"{usage.operator} ({weight} in {production.name})", "bold")
        for user in usage.users:
            place = " (desktop only)" if user.is_desktop_only else ""
            say(f"    {user.case}{place}: {', '.join(user.levels)}")
        if not usage.users:
            say("    not covered")
