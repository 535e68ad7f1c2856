"""A file's graphs as pages to browse, with check findings tied to their lines."""

import contextlib
import re
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from assetgen.compatibility.findings import Finding
from assetgen.errors import InputError
from assetgen.graphs.classes import signature
from assetgen.graphs.dependencies import Dependencies
from assetgen.graphs.graph import without_overload
from assetgen.graphs.lines import Line
from assetgen.graphs.listing import Choice, GraphKind, GraphListing, choose
from assetgen.jobs.coverage.operator_table import Place
from assetgen.jobs.graphs.reading import Query, compare, list_graphs
from assetgen.jobs.models.summary import check_model, find_profiles
from assetgen.ptl.full import read_either
from assetgen.ptl.model import open_model

INSTRUCTIONS, UNFOLDED = "instructions", "unfolded"
VIEWS = (
    GraphKind.BYTECODE.value,
    UNFOLDED,
    INSTRUCTIONS,
    GraphKind.INLINED.value,
    GraphKind.PROFILED.value,
    GraphKind.UNPROFILED.value,
)

_OPERATOR = re.compile(r"\w+::\w+")


@dataclass(frozen=True)
class Reading:
    file: Path
    view: str = VIEWS[0]
    of_methods: bool = False  # every method, in place of the cases
    against: Path | None = None  # an older file, to show differences from

    @property
    def kind(self) -> GraphKind:
        return GraphKind.BYTECODE if self.view in (INSTRUCTIONS, UNFOLDED) else GraphKind(self.view)

    @property
    def choice(self) -> Choice:
        return Choice(methods=["*"]) if self.of_methods else Choice()


@dataclass(frozen=True)
class GraphPage:
    name: str
    lines: Sequence[Line] = ()
    remark: str = ""  # why there are no lines
    is_pending: bool = False  # a page of the same name will replace it
    signature: str | None = None  # the class of its bytecode's graph
    findings: Mapping[int, Sequence[Finding]] = field(default_factory=dict)  # by line
    modules: Sequence[str] = ()  # of each line, where it can be folded by them
    method: str | None = None

    @cached_property
    def width(self) -> int:
        return max((len(line.text) for line in self.lines), default=0)

    def line_of(self, operator: str) -> int | None:
        return next((index for index, line in enumerate(self.lines) if line.operator == operator), None)


def read_pages(
    reading: Reading,
    findings: Sequence[Finding] | None = None,
    runtime: str | Sequence[str] | None = None,
    input_files: Sequence[Path] = (),
) -> Generator[GraphPage, None, None]:
    """Names come first, since torch takes seconds to start. Without `findings` the file is checked."""
    with open_model(reading.file, read_either) as model:
        methods = {subject.name: subject.method.name for subject in choose(model, reading.choice)}
        if findings is None:
            by_runtime = check_model(model, *find_profiles(runtime))
            findings = list(
                dict.fromkeys(finding for of_runtime in by_runtime.values() for finding in of_runtime)
            )

    def filled(page: GraphPage, listing: GraphListing) -> GraphPage:
        own = [finding for finding in findings if finding.method == methods[listing.name]]
        remark = f"There is no {reading.view} graph: {listing.skipped}." if listing.skipped else ""
        tied = _tie_to_lines(own, listing.lines)
        return GraphPage(
            page.name,
            listing.lines,
            remark,
            False,
            page.signature,
            tied,
            listing.modules,
            methods[listing.name],
        )

    is_plain = reading.view == GraphKind.BYTECODE and not reading.against
    blanks = {}
    for listing in list_graphs([reading.file], Query(choice=reading.choice, is_folded=is_plain)):
        graph_class = signature(listing.graph) if listing.graph else None
        blank = blanks[listing.name] = GraphPage(listing.name, is_pending=True, signature=graph_class)
        yield filled(blank, listing) if is_plain else blank

    query = Query(reading.kind, reading.choice, reading.view == INSTRUCTIONS, input_files)
    if reading.against:
        yield from _differences(reading.against, reading.file, query, blanks)
    elif not is_plain:
        with contextlib.closing(list_graphs([reading.file], query)) as listings:
            yield from (filled(blanks[listing.name], listing) for listing in listings)


def _differences(old: Path, new: Path, query: Query, blanks: Mapping[str, GraphPage]) -> Iterator[GraphPage]:
    comparison = compare(old, new, query)
    remarks = dict.fromkeys(comparison.unchanged, "This graph is the same in both.")
    remarks |= {listing.name: f"It cannot be compared: {listing.skipped}." for listing in comparison.skipped}
    lines = {difference.name: difference.lines for difference in comparison.differences}
    for name in {**blanks, **lines}:
        page = blanks.get(name, GraphPage(name))
        yield replace(page, lines=lines.get(name, ()), remark=remarks.get(name, ""), is_pending=False)


def _tie_to_lines(findings: Sequence[Finding], lines: Sequence[Line]) -> dict[int, list[Finding]]:
    """A finding records no instruction, so its line is found by the operator and source that it names."""
    located: dict[int, list[Finding]] = {}
    if not lines:
        return located
    for finding in findings:
        named = set(_OPERATOR.findall(finding.message))
        by_operator = {i for i, line in enumerate(lines) if without_overload(line.operator or "") in named}
        by_source = {i for i, line in enumerate(lines) if finding.source and line.source == finding.source}
        for index in sorted(by_operator & by_source or by_operator or by_source or {0}):
            located.setdefault(index, []).append(finding)
    return located


def locate(file: Path, name: str | None, operator: str | None) -> tuple[str | None, bool]:
    """The page that has this name, or else this operator, and whether it is only among the methods."""
    with open_model(file, read_either) as model:
        for of_methods in (False, True):
            for subject in choose(model, Reading(file, of_methods=of_methods).choice):
                is_named = name is None or name in (subject.name, subject.method.name)
                if is_named and (operator is None or operator in subject.method.operators):
                    return subject.name, of_methods
    return name, False


def index_classes(files: Iterable[Path]) -> dict[str, list[Place]]:
    """The graphs of each class, as `classify` groups them. A file that cannot be read adds none."""
    classes: dict[str, list[Place]] = {}
    for file in files:
        with contextlib.suppress(InputError):
            for listing in list_graphs([file], Query()):
                if listing.graph:
                    classes.setdefault(signature(listing.graph), []).append(Place(file, listing.name))
    return classes


def call_tree(graph: Dependencies, operator: str) -> list[tuple[int, str]]:
    """What an operator calls, depth first with each one's depth. Only a first mention is expanded."""
    callees: dict[str, dict[str, None]] = {}
    for caller, names in graph.items():
        callees.setdefault(without_overload(caller), {}).update(dict.fromkeys(map(without_overload, names)))
    rows, expanded = [], set()
    pending = [(0, without_overload(operator))]
    while pending:
        depth, name = pending.pop()
        rows.append((depth, name))
        if name not in expanded:
            expanded.add(name)
            pending += [(depth + 1, callee) for callee in reversed(callees.get(name, {})) if callee != name]
    return rows
