"""The panels beside a graph: the line under the cursor, and the graphs of the same class."""

from collections.abc import Iterator, Sequence

from assetgen.compatibility.findings import Finding
from assetgen.diagnosis.results import LayerResult
from assetgen.documents.text import counted
from assetgen.graphs.dependencies import Dependencies
from assetgen.graphs.lines import Line
from assetgen.graphs.operator_classes import class_of
from assetgen.jobs.assets.overview import ModelFile
from assetgen.jobs.background import background_reader
from assetgen.jobs.coverage.operator_table import Place
from assetgen.jobs.graphs.deps import deps
from assetgen.jobs.graphs.pages import call_tree, index_classes
from assetgen.tui import marks
from assetgen.tui.content import GOOD, HEADING, QUIET, cell, text
from assetgen.tui.jobs import Job
from assetgen.tui.widgets.notes import Note, Notes
from assetgen.tui.widgets.table import Column, Table
from assetgen.tui.workbench import Workbench

_CALLS_SHOWN = 300
_LAYERS_SHOWN = 3


def _describe_layer(layer: LayerResult) -> str:
    result = layer.shape is not None and f"{layer.dtype} {list(layer.shape)}"
    time = layer.milliseconds is not None and f"{layer.milliseconds:.3f} ms"
    return "; ".join(part for part in (result, time, layer.verdict, layer.message) if part)


class LineNotes(Notes):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__("Line", name_in_css="line", placeholder="Move to a line with an operator.")
        self._workbench = workbench
        self._calls: dict[ModelFile | None, Dependencies] = {}
        self._trees: dict[tuple[ModelFile | None, str], list[tuple[int, str]]] = {}
        self._file: ModelFile | None = None  # None where a dependency file speaks for every model
        self._subject: tuple[Line | None, int | None, Sequence[Finding]] = (None, None, ())
        self._layers: Sequence[LayerResult] = ()

    def describe(
        self,
        file: ModelFile | None,
        line: Line | None,
        weight: int | None,
        findings: Sequence[Finding],
        layers: Sequence[LayerResult],
    ) -> None:
        self._layers = layers
        self._file = None if self._workbench.options.dependency_file else file
        self._subject = line, weight, findings
        self.show(self._notes_on(*self._subject))

    def find_calls(self) -> None:
        options, file = self._workbench.options, self._file

        def find(job: Job) -> Dependencies:
            root = options.workspace.root
            if file:
                return deps(file.path, inputs=options.input_files, workspace=root).graph
            with background_reader() as reader:
                return reader.call(deps, op_dependency=options.dependency_file, workspace=root).graph

        def keep(graph: Dependencies) -> None:
            self._calls[file] = graph
            self.show(self._notes_on(*self._subject))

        if (file or options.dependency_file) and file not in self._calls:
            self._workbench.jobs.start("dependencies", "Finding what operators call", find, keep)

    def _notes_on(self, line: Line | None, weight: int | None, findings: Sequence[Finding]) -> Iterator[Note]:
        for finding in findings:
            yield marks.severity(finding) + text(f" {finding}")
        for layer in self._layers[:_LAYERS_SHOWN]:
            yield f"layer {layer.index}", _describe_layer(layer)
        if not (line and line.operator):
            return
        use = text("not in the list", QUIET) if weight is None else text(f"◆ weight {weight:,}", GOOD)
        yield "operator", text(line.operator, HEADING) + "  " + use
        yield "class", class_of(line.operator)
        if line.source:
            yield "source", line.source
        if self._file not in self._calls:
            yield "calls", text("w finds them", QUIET)
            return
        key = self._file, line.operator
        if key not in self._trees:
            self._trees[key] = call_tree(self._calls[self._file], line.operator)[1:]
        rows = self._trees[key]
        yield (
            "calls",
            text(f"{len(rows) or 'none'}, {'seen on this host' if self._file else 'as listed'}", QUIET),
        )
        yield from (("", "  " * (depth - 1) + f"└ {name}") for depth, name in rows[:_CALLS_SHOWN])
        if len(rows) > _CALLS_SHOWN:
            yield "", f"and {len(rows) - _CALLS_SHOWN:,} more"


class Siblings(Table[Place]):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__("Class", [], name_in_css="siblings", identity=lambda p: p, words=lambda p: p.title)
        self._workbench = workbench
        self._files: list[ModelFile] | None = None
        self._members: dict[str, list[Place]] | None = None
        self._signature: str | None = None

    def index(self, files: list[ModelFile]) -> None:
        def classify(job: Job) -> dict[str, list[Place]]:
            with background_reader() as reader:
                return reader.call(index_classes, [file.path for file in files])

        def keep(classes: dict[str, list[Place]]) -> None:
            self._members = classes
            self.describe(self._signature)

        if files and files != self._files:
            self._files, self._members = files, None
            self._workbench.jobs.start("classes", None, classify, keep)

    def describe(self, signature: str | None) -> None:
        self._signature = signature
        members = (self._members or {}).get(signature, []) if signature is not None else []
        name = (signature or "no operators")[:500]
        self.set_title(f"Class: {counted(len(members), 'graph')}" if members else "Class")
        waiting = "Finding its siblings…" if self._members is None else "No case is of this class."
        self.set_placeholder("" if signature is None else f"{name[:120]}\n{waiting}")
        self.show(members, [Column(name, 10, lambda place: cell(place.title), grows_to=500)])
