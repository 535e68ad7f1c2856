"""Gets the graphs of model files, spells them out and compares them."""

from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from assetgen.errors import FormatError, InputError, did_you_mean
from assetgen.graphs.bytecode.reader import BytecodeReader
from assetgen.graphs.diff import GraphDifference, diff_lines
from assetgen.graphs.dot import graphs_to_dot
from assetgen.graphs.folding import GraphFolder
from assetgen.graphs.host import DEFAULT_TIMEOUT, HostTorch, NoAnswerError, request_for
from assetgen.graphs.lines import graph_lines, one_line
from assetgen.graphs.listing import (
    Choice,
    ChosenMethod,
    GraphKind,
    GraphListing,
    cases_of,
    choose,
    methods_of,
)
from assetgen.graphs.parser import GraphSyntaxError, annotate, parse_graph
from assetgen.jobs.arguments import require_choice
from assetgen.jobs.graphs.inputs import request_with_inputs
from assetgen.ptl.full import FullModel, read_either
from assetgen.ptl.model import Model, open_model
from assetgen.runs.inputs import read_value
from assetgen.system.processes import scratch_folder

_NO_BYTECODE = "it is full TorchScript, with no bytecode; --kind inlined shows its source's graph"
_FILE_ENDINGS = {
    GraphKind.BYTECODE: "bytecode",
    GraphKind.INLINED: "cpu.inlined_graph",
    GraphKind.PROFILED: "cpu.last_executed_graph",
    GraphKind.UNPROFILED: "cpu.last_executed_graph.noprofile",
}


@dataclass(frozen=True)
class Query:
    kind: GraphKind = GraphKind.BYTECODE
    choice: Choice = field(default_factory=Choice)
    raw: bool = False  # the instructions in place of the bytecode's graph
    input_files: Sequence[Path] = ()  # for methods that have no stored or bundled inputs
    timeout: float = DEFAULT_TIMEOUT
    is_folded: bool = False  # the bytecode's graph as people read it


@dataclass(frozen=True)
class GraphComparison:
    differences: Sequence[GraphDifference]
    unchanged: Sequence[str]
    skipped: Sequence[GraphListing]


def list_graphs(files: Sequence[Path], query: Query) -> Generator[GraphListing, None, None]:
    """A listing for each chosen case or method. One that cannot be had says why."""
    known: set[str] = set()
    found = False
    inputs = [read_value(file) for file in query.input_files]
    with HostTorch(query.kind, query.timeout) as torch:
        for file in files:
            with open_model(file, read_either) as model:
                reader, folder = BytecodeReader(model), GraphFolder(model) if query.is_folded else None
                for subject in choose(model, query.choice):
                    found = True
                    if query.kind is GraphKind.BYTECODE and isinstance(model, FullModel):
                        yield GraphListing(file, subject.name, query.kind, skipped=_NO_BYTECODE)
                    elif query.kind is GraphKind.BYTECODE:
                        yield _from_bytecode(file, reader, folder, subject, raw=query.raw)
                    else:
                        yield _from_torch(file, model, subject, query.kind, torch, inputs)
                if not found:
                    subjects = cases_of(model) if query.choice.cases else methods_of(model)
                    known.update(subject.name for subject in subjects)
    if not found:
        raise _nothing_chosen(query.choice, known)


def as_text(listings: Sequence[GraphListing]) -> str:
    """One graph stands alone, as in TorchBench's dumps. Several each get a title."""
    if len(listings) == 1:
        return listings[0].text
    return "\n".join(f"# {one_line(listing.title)}\n{listing.text}" for listing in listings)


def as_dot(listings: Sequence[GraphListing]) -> str:
    return graphs_to_dot((listing.title, listing.graph) for listing in listings if listing.graph)


def dump_paths(files: Sequence[Path], folder: Path, query: Query, *, dot: bool) -> dict[Path, Path]:
    """Where each file's graphs go. Files that share a name are numbered from the second."""
    ending = f"{'instructions' if query.raw else _FILE_ENDINGS[query.kind]}.{'dot' if dot else 'log'}"
    uses: Counter[str] = Counter()
    paths = {}
    for file in files:
        name = file.stem
        while uses[name.casefold()]:
            uses[file.stem.casefold()] += 1
            name = f"{file.stem}-{uses[file.stem.casefold()]}"
        uses[name.casefold()] += 1
        paths[file] = folder / f"{name}.{ending}"
    return paths


def compare(old: Path, new: Path, query: Query) -> GraphComparison:
    """Graphs are paired by name. One that only one file has is wholly added or removed."""
    listings = list(list_graphs(list(dict.fromkeys([old, new])), query))
    before, after = (
        {listing.name: listing.lines for listing in listings if listing.file == file} for file in (old, new)
    )
    skipped = [listing for listing in listings if listing.skipped]
    unavailable = {listing.name for listing in skipped}
    differences = [
        GraphDifference(name, diff_lines(before.get(name, ()), after.get(name, ())))
        for name in before | after
        if name not in unavailable
    ]
    unchanged = [difference.name for difference in differences if not difference.lines]
    return GraphComparison([difference for difference in differences if difference.lines], unchanged, skipped)


def _from_bytecode(
    file: Path, reader: BytecodeReader, folder: GraphFolder | None, subject: ChosenMethod, *, raw: bool
) -> GraphListing:
    if raw:
        return GraphListing(file, subject.name, GraphKind.BYTECODE, reader.instructions(subject.method))
    try:
        graph = reader.graph(subject.method)
    except FormatError as error:
        return GraphListing(
            file, subject.name, GraphKind.BYTECODE, skipped=f"{error}; --raw shows its instructions"
        )
    lines, modules = folder.fold(graph, subject.method) if folder else (graph_lines(graph), [])
    return GraphListing(file, subject.name, GraphKind.BYTECODE, lines, graph, modules=modules)


def _from_torch(
    file: Path,
    model: Model,
    subject: ChosenMethod,
    kind: GraphKind,
    torch: HostTorch,
    inputs: Sequence[Any],
) -> GraphListing:
    try:
        if kind is GraphKind.INLINED:  # nothing is called, so inputs that do not fit are no obstacle
            text = torch.ask(request_for(file, model, subject))
        else:
            with scratch_folder("inputs") as scratch:
                text = torch.ask(request_with_inputs(file, model, subject, inputs, scratch))
        return GraphListing(file, subject.name, kind, annotate(text), parse_graph(text))
    except NoAnswerError as error:
        return GraphListing(file, subject.name, kind, skipped=str(error))
    except GraphSyntaxError as error:
        return GraphListing(file, subject.name, kind, skipped=f"in torch's text of it, {error}")


def _nothing_chosen(choice: Choice, known: set[str]) -> InputError:
    if not choice.cases and not choice.methods:
        return InputError("There is no method in these files; export them again.")
    noun, glob = ("case", choice.cases[0]) if choice.cases else ("method", choice.methods[0])
    advice = did_you_mean(glob, known) if known else " Only assetgen's assets have cases; use --method."
    return InputError(f"No {noun} matches {glob!r}.{advice}")


def require_kind(kind: str) -> GraphKind:
    require_choice("kind of graph", kind, [known.value for known in GraphKind])
    return GraphKind(kind)


def reasons_for_skips(listings: Sequence[GraphListing]) -> dict[str, str]:
    return {listing.title: listing.skipped for listing in listings if listing.skipped}
