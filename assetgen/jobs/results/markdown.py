"""A run in brief as GitHub's Markdown, for a pull request or a CI job."""

from collections.abc import Sequence

from assetgen.documents.markdown import as_text, table
from assetgen.documents.text import first_line
from assetgen.jobs.results.overview import RunOverview
from assetgen.runs.changes import state_of
from assetgen.runs.results import Outcome

# GitHub takes 65,536 characters in a comment.
_ROWS_SHOWN = 40
_LONGEST_CELL = 160


def to_markdown(overview: RunOverview) -> str:
    blocks = [f"### {overview.verdict}", f"Run {as_text(overview.run.title)}"]
    blocks += (as_text(_cut(note)) for note in overview.notes[:_ROWS_SHOWN])
    if changes := overview.changes:
        blocks += [f"#### Changes since {as_text(changes.before.title)}", changes.verdict]
        blocks += map(as_text, changes.notes)
        blocks += _some_of(
            ["change", "case", "device", "outcome", "cause"],
            [
                [
                    each.kind.value,
                    f"{each.asset}::{each.result.case}",
                    each.result.place,
                    each.transition,
                    each.cause,
                ]
                for each in changes.changes
            ],
        )
    counts = overview.trend[-1].outcomes
    outcomes = [outcome for outcome in Outcome if any(outcome in each for each in counts.values())]
    blocks.append("#### Devices")
    blocks += _some_of(
        ["device", "runtime", *(f">{outcome.value}" for outcome in outcomes)],
        [
            [place, runtime, *(f"{counts[place].get(outcome, 0):,}" for outcome in outcomes)]
            for place, runtime in overview.run.runtimes.items()
        ],
    )
    if problems := overview.problems:
        blocks.append("#### Failures and flaky cases")
        blocks += _some_of(
            ["case", "device", "outcome", "message"],
            [
                [
                    f"{overview.names[each.file]}::{each.case}",
                    each.device,
                    state_of(each),
                    first_line(each.message),
                ]
                for each in problems
            ],
        )
    blocks += ["#### Coverage", as_text(overview.coverage_note)]
    blocks += _some_of(
        ["level", ">operators", ">share", ">weighted"],
        [
            [level.name, f"{len(level.covered):,}", f"{level.percent:.1f}%", f"{level.weighted_percent:.1f}%"]
            for level in overview.levels
        ],
    )
    return "\n\n".join(blocks) + "\n"


def _some_of(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    blocks = [table(headings, ([*map(_cut, row)] for row in rows[:_ROWS_SHOWN]))] if rows else []
    if len(rows) > _ROWS_SHOWN:
        blocks.append(f"There are {len(rows) - _ROWS_SHOWN:,} more, which the HTML report lists.")
    return blocks


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}..."
