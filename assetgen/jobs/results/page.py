"""A run as one HTML file, which needs no server and no network.

Jinja writes and escapes every row. The page shows the first rows of each list as they are, and holds all of
them compressed, for its script to filter. Its content security policy lets nothing else load or run.
"""

import base64
import gzip
import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from assetgen import __version__
from assetgen.documents.text import first_line, printable
from assetgen.jobs.results.overview import RunOverview, TrendPoint
from assetgen.jobs.runs.failure import repro_command
from assetgen.runs.changes import state_of
from assetgen.runs.results import Outcome, Result

_FOLDER = Path(__file__).parents[2] / "data" / "report"
_FIRST_ROWS = {"changes": 25, "matrix": 100, "cases": 50}
_PROBLEMS = "problems"  # a choice of the page's filter, beside the outcomes
# These keep a page of 50,000 results small and quick, even if all of them failed.
_DETAIL_CHARACTERS = 2_500_000
_LONGEST_MESSAGE = 4000
_PLOT_WIDTH, _PLOT_HEIGHT, _PLOT_MARGIN = 240, 56, 6


class _Row(NamedTuple):
    """A row of a list, after what the page's filter tests. The script takes them in this order."""

    asset: str
    text: str
    states: Mapping[str, Sequence[str]]  # by device or pool
    html: str


@dataclass(frozen=True)
class _Plot:
    name: str
    tone: str
    points: Sequence[tuple[float, float, str]]  # x, y and a title
    lines: Sequence[str]  # a run that lacks the device breaks the line
    last: str
    span: str


def to_html(overview: RunOverview) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    strict = overview.run.strict
    environment.globals.update(
        state_of=state_of,
        repro_command=repro_command,
        first_line=first_line,
        tone=lambda outcome: (
            "good" if outcome is Outcome.PASSED else "bad" if outcome.fails(strict) else "warn"
        ),
        longest_message=_LONGEST_MESSAGE,
    )
    macros: Any = environment.get_template("rows.html").module
    cases, without_details = _cases(overview, macros)
    lists = {"changes": _changes(overview, macros), "matrix": _matrix(overview, macros), "cases": cases}
    style, script = ((_FOLDER / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    counts = overview.trend[-1].outcomes
    places = [*counts, *(overview.changes.before.places if overview.changes else ())]
    problems = len(overview.problems)
    return environment.get_template("page.html").render(
        overview=overview,
        version=__version__,
        runtimes=overview.run.runtimes,
        counts=counts,
        places=list(dict.fromkeys(places)),
        outcomes=[outcome for outcome in Outcome if any(outcome in each for each in counts.values())],
        totals={name: len(rows) for name, rows in lists.items()} | {"cases": problems},
        first={
            name: [row.html for row in (rows[:problems] if name == "cases" else rows)[: _FIRST_ROWS[name]]]
            for name, rows in lists.items()
        },
        page_sizes=_FIRST_ROWS,
        without_details=without_details,
        plots=_plots(overview.trend) if len(overview.trend) > 1 else {},
        plot_box=f"0 0 {_PLOT_WIDTH} {_PLOT_HEIGHT}",
        data=base64.b64encode(gzip.compress(json.dumps(lists).encode(), mtime=0)).decode(),
        style=style,
        script=script,
        style_digest=_digest(style),
        script_digest=_digest(script),
    )


def _digest(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"


def _states(result: Result, strict: bool) -> list[str]:
    is_flaky = result.is_flaky
    is_problem = is_flaky or result.outcome.fails(strict)
    return [result.outcome.value, *[Outcome.FLAKY.value] * is_flaky, *[_PROBLEMS] * is_problem]


def _changes(overview: RunOverview, macros: Any) -> list[_Row]:
    return [
        _Row(
            printable(each.asset),
            printable(f"::{each.result.case} {each.kind.value}"),
            {printable(each.result.place): _states(each.result, overview.run.strict)},
            macros.change(each),
        )
        for each in (overview.changes.changes if overview.changes else ())
    ]


def _matrix(overview: RunOverview, macros: Any) -> list[_Row]:
    places, strict = overview.run.places, overview.run.strict
    cells: dict[str, dict[str, Counter[Outcome]]] = {}
    for result in overview.run.results:
        cells.setdefault(overview.names[result.file], {}).setdefault(result.place, Counter())[
            result.outcome
        ] += 1
    failing = {overview.names[result.file] for result in overview.problems}
    rows = []
    for name in sorted(cells, key=lambda name: (name not in failing, name)):
        states = {
            printable(place): [each.value for each in counts]
            + [_PROBLEMS] * any(each.fails(strict) for each in counts)
            for place, counts in cells[name].items()
        }
        rows.append(_Row(printable(name), "", states, macros.asset(name, places, cells[name])))
    return rows


def _cases(overview: RunOverview, macros: Any) -> tuple[list[_Row], int]:
    """The problems come first, and of those the regressions. Also how many had no room for their details."""
    strict = overview.run.strict
    regressions = {id(change.after) for change in overview.changes.regressions} if overview.changes else set()
    tagged = [(result, _states(result, strict)) for result in overview.run.results]
    tagged.sort(key=lambda pair: (_PROBLEMS not in pair[1], id(pair[0]) not in regressions, pair[0].not_run))
    rows, room, without_details = [], _DETAIL_CHARACTERS, 0
    for result, states in tagged:
        name, text = overview.names[result.file], f"::{result.case}"
        has_details = _PROBLEMS in states or bool(result.message)
        if has_details and room > 0:
            html = macros.failure(name, result, _PROBLEMS in states)
            text += f" {first_line(result.message)[:200]}"
            room -= len(html)
        else:
            html = macros.brief(name, result)
            without_details += has_details
        rows.append(_Row(printable(name), printable(text), {printable(result.place): states}, html))
    return rows, without_details


def _plots(trend: Sequence[TrendPoint]) -> dict[str, list[_Plot]]:
    def count(place: str, test: Callable[[Outcome], bool]) -> list[float | None]:
        counts = (point.outcomes.get(place) for point in trend)
        return [
            None if each is None else sum(n for outcome, n in each.items() if test(outcome))
            for each in counts
        ]

    plots = {
        place: [
            _plot("failed", "bad", count(place, Outcome.fails), trend),
            _plot("passed", "good", count(place, lambda outcome: outcome is Outcome.PASSED), trend),
        ]
        for place in dict.fromkeys(place for point in reversed(trend) for place in point.outcomes)
    }
    return plots | {"The whole run": [_plot("seconds", "plain", [point.seconds for point in trend], trend)]}


def _plot(name: str, tone: str, values: Sequence[float | None], trend: Sequence[TrendPoint]) -> _Plot:
    known = [value for value in values if value is not None]
    low, high = min(known), max(known)
    points = []
    lines: list[list[str]] = [[]]
    for index, (value, point) in enumerate(zip(values, trend, strict=True)):
        if value is None:
            lines.append([])
            continue
        height = (value - low) / (high - low) if high > low else 0.5
        x = round(_PLOT_MARGIN + index / (len(values) - 1) * (_PLOT_WIDTH - 2 * _PLOT_MARGIN), 1)
        y = round(_PLOT_MARGIN + (1 - height) * (_PLOT_HEIGHT - 2 * _PLOT_MARGIN), 1)
        points.append((x, y, f"{point.title}: {value:,.0f} {name}"))
        lines[-1].append(f"{x},{y}")
    last = "no result" if values[-1] is None else f"{values[-1]:,.0f} {name}"
    span = f"always {low:,.0f}" if round(low) == round(high) else f"between {low:,.0f} and {high:,.0f}"
    return _Plot(name, tone, points, [" ".join(line) for line in lines if line], last, span)
