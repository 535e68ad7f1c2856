"""What changes from one revision to the next, in words and as a diff."""

from collections.abc import Iterator, Sequence

from assetgen.documents.text import counted
from assetgen.graphs.diff import GraphDifference
from assetgen.jobs.assets.building import Generated
from assetgen.jobs.assets.review import Proposal
from assetgen.storage.difference import AssetDifference
from assetgen.storage.update import State
from assetgen.tui.content import BAD, GOOD, HEADING, QUIET, WARN, size, text
from assetgen.tui.panes.graphs.listing import diff_line
from assetgen.tui.widgets.notes import Note

_DIFF_LINES = 400
_MEANINGS = {
    State.NEW: "It has no stored revision yet.",
    State.WRITTEN: "Its files will be written again. It needs no new revision.",
    State.UNCHANGED: "No change in bytecode, inputs or expected values. It needs no new revision.",
    State.WITHDRAWN: "The selective build can run none of its cases, so its files move to the history.",
    State.SKIPPED: "This machine's torch cannot build it, so it stays as it is stored.",
}


def of_difference(difference: AssetDifference, graphs: Sequence[GraphDifference]) -> Iterator[Note]:
    if not difference:
        yield "No change in bytecode, inputs or expected values."
    for sign, style, noun, names in (
        ("+", GOOD, "cases", difference.added_cases),
        ("-", BAD, "cases", difference.removed_cases),
        ("+", GOOD, "operators", difference.added_operators),
        ("-", BAD, "operators", difference.removed_operators),
        ("~", WARN, "file", difference.other),
        *(("~", WARN, case, changes) for case, changes in difference.changed_cases.items()),
    ):
        if names:
            yield text(f"{sign} {noun}: ", style) + text(", ".join(names))
    room = _DIFF_LINES
    for graph in graphs:
        yield ""
        yield text(graph.name, HEADING)
        yield from map(diff_line, graph.lines[:room])
        room -= len(graph.lines)
        if room < 0:
            yield text("The rest is left out. Graphs shows all of a stored revision's diff.", QUIET)
            return


def of_generated(asset: Generated, proposal: Proposal) -> Iterator[Note]:
    for failure in asset.failures:
        step = failure.step
        yield text(f"✗ {step.case or asset.name} failed at stage {step.stage.value}", BAD)
        yield text(f"{step.file}:{step.line}", QUIET)
        yield from [*failure.message.splitlines(), ""]
    if asset.failures:
        yield "Its stored files stay as they are."
        return
    yield f"{counted(asset.case_count, 'case')}, {size(asset.size)}. {_MEANINGS.get(asset.state, '')}"
    for change in proposal.preview.coverage_changes:
        lost = f", losing {', '.join(change.lost)}" if change.lost else ""
        words = f"In all, {change.platform} goes from {change.before} to {change.after} production operators"
        yield text(f"{words}{lost}.", WARN if lost else "")
    if asset.update and asset.update.previous:
        if asset.update.difference is None:
            yield f"The bytes of revision {asset.update.previous.number} are not here to compare."
        else:
            yield from of_difference(asset.update.difference, proposal.graphs.get(asset.name, ()))
