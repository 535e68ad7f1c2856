"""States as a sign and a word, so that none is told by colour alone."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.content import Content

from assetgen.documents.text import counted
from assetgen.tui.content import BAD, GOOD, NONE, QUIET, WAITING, WARN, cell

if TYPE_CHECKING:  # these import NumPy, which the first screen does not wait for
    from assetgen.compatibility.findings import Finding
    from assetgen.jobs.assets.overview import Freshness
    from assetgen.jobs.models.summary import FileSummary
    from assetgen.jobs.runs.history import Tally
    from assetgen.runs.results import Outcome

_FRESHNESS_STYLES = {
    "fresh": GOOD,
    "stale": WARN,
    "stray": WARN,
    "missing": BAD,
    "altered": BAD,
    "not pulled": BAD,
    "source unknown": WARN,
}


def freshness(state: Freshness) -> Content:
    return cell(state.value, _FRESHNESS_STYLES.get(state.value, QUIET))


def verdict(summaries: list[FileSummary | None]) -> Content:
    """Of an asset's files. None stands for one that is still being read."""
    known = [summary for summary in summaries if summary]
    if len(known) < len(summaries):
        return WAITING
    if any(summary.unreadable for summary in known):
        return cell("✗ bad file", BAD)
    findings = [finding for summary in known for finding in summary.all_findings]
    if errors := sum(finding.is_error for finding in findings):
        return cell(f"✗ {counted(errors, 'error')}", BAD)
    if findings:
        return cell(f"! {len(findings)} warn", WARN)
    return cell("✓ fits", GOOD) if known else NONE


def severity(finding: Finding) -> Content:
    return cell("✗ error", BAD) if finding.is_error else cell("! warning", WARN)


def outcome(state: Outcome, count: int | None = None) -> Content:
    if state.fails():
        sign, style = "✗", BAD
    elif state.value == "passed":
        sign, style = "✓", GOOD
    else:
        sign, style = "~", WARN
    return cell(f"{sign} {state.value}" if count is None else f"{sign} {count:,} {state.value}", style)


def tally_in_brief(tally: Tally) -> Content:
    """Failures if there are any, or else passes."""
    if tally.failed:
        return cell(f"✗ {tally.failed}", BAD)
    if tally.passed == tally.total:
        return cell(f"✓ {tally.passed}", GOOD)
    return cell(f"~ {tally.passed}/{tally.total}", WARN)


def tally_in_full(tally: Tally) -> Content:
    counts = sorted(tally.counts.items(), key=lambda item: not item[0].fails())
    return Content("  ").join(outcome(state, count) for state, count in counts)


def search_words(tally: Tally) -> str:
    """Its outcomes, and "failed" if any of them is a failure."""
    return " ".join([*(state.value for state in tally.counts), *["failed"] * bool(tally.failed)])
