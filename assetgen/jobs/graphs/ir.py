"""`assetgen ir`: shows the graphs of models, or compares those of two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assetgen.errors import InputError
from assetgen.graphs.host import DEFAULT_TIMEOUT
from assetgen.graphs.listing import Choice, GraphKind, GraphListing, summarize_skips
from assetgen.jobs.arguments import (
    AnyPath,
    Paths,
    Texts,
    as_targets,
    as_texts,
    as_values,
    open_project,
    require_timeout,
)
from assetgen.jobs.graphs.reading import (
    GraphComparison,
    Query,
    as_dot,
    as_text,
    compare,
    dump_paths,
    list_graphs,
    reasons_for_skips,
    require_kind,
)
from assetgen.jobs.report import Report
from assetgen.jobs.selection import select_files, select_one_file
from assetgen.system.files import write_atomically

RAW_STANDS_ALONE = "--raw lists the bytecode's instructions; leave out --dot, --diff and --kind."


@dataclass(frozen=True)
class IrReport(Report):
    graphs: tuple[GraphListing, ...]  # with those that were skipped
    written: tuple[Path, ...]
    is_dot: bool

    @property
    def shown(self) -> list[GraphListing]:
        """The graphs that were not skipped."""
        return [listing for listing in self.graphs if not listing.skipped]

    @property
    def text(self) -> str:
        """Those graphs as the command prints them."""
        return _spell(self.shown, self.is_dot)

    @property
    def warnings(self) -> list[str]:
        """A sentence for each reason why something was skipped."""
        return summarize_skips(reasons_for_skips(self.graphs))

    @property
    def exit_status(self) -> int:
        return 0 if self.shown else 1

    def to_dict(self) -> dict[str, Any]:
        return {
            "graphs": [_describe(listing, self.is_dot) for listing in self.graphs],
            "written": [str(path) for path in self.written],
        }


@dataclass(frozen=True)
class IrDiffReport(GraphComparison, Report):
    kind: GraphKind

    @property
    def compared(self) -> str:
        """What was compared, in words."""
        return f"the {self.kind.value} graphs, without weights, inputs or expected values"

    @property
    def warnings(self) -> list[str]:
        """A sentence for each reason why something was skipped."""
        return summarize_skips(reasons_for_skips(self.skipped))

    @property
    def exit_status(self) -> int:
        return 1 if self.differences or not self.unchanged else 0

    def to_dict(self) -> dict[str, Any]:
        return {
            "changed": {graph.name: [line.text for line in graph.lines] for graph in self.differences},
            "unchanged": self.unchanged,
            "skipped": reasons_for_skips(self.skipped),
            "compared": self.compared,
        }


def ir(
    *targets: Paths,
    kind: str = "bytecode",
    cases: Texts = (),
    methods: Texts = (),
    raw: bool = False,
    folded: bool = False,
    dot: bool = False,
    out: AnyPath | None = None,
    inputs: Paths = (),
    timeout: float = DEFAULT_TIMEOUT,
    workspace: AnyPath | None = None,
) -> IrReport:
    """Read the graphs of assets or other models.

    Returns an `IrReport` with the `graphs` and their `text`. The report is not `ok` if all were skipped.

    - `targets` are files, folders, or names of assets or sets. The default is the workspace's assets.
    - `kind` is "bytecode", which needs no torch, or TorchScript's "inlined", "profiled" or "unprofiled".
    - `cases` and `methods` are globs. The default is each asset's cases, and any other model's `forward`.
    - `raw` gives the bytecode's instructions in place of its graph, and `dot` gives Graphviz's DOT.
    - `folded` gives the bytecode's graph as the command shows it to people: with attributes by name in place
      of the lines that read them, and with known shapes and modules.
    - `out` is a folder that receives a file for each model.
    - `inputs` has one .npy, .npz or JSON file for each argument of a model that bundles no inputs. An added
      model is otherwise called with the inputs of its first case of that method.
    - `timeout` is the limit for each graph that torch makes, in seconds.
    """
    query = Query(
        require_kind(kind),
        Choice(as_texts(cases), as_texts(methods)),
        raw,
        as_values(inputs),
        require_timeout(timeout),
        folded,
    )
    if raw and (dot or query.kind is not GraphKind.BYTECODE):
        raise InputError(RAW_STANDS_ALONE)
    files = select_files(as_targets(targets), open_project(workspace).workspace)
    listings = tuple(list_graphs(files, query))
    written = _write(listings, dump_paths(files, Path(out), query, dot=dot), dot) if out else ()
    return IrReport(listings, written, dot)


def ir_diff(
    old: AnyPath,
    new: AnyPath,
    *,
    kind: str = "bytecode",
    cases: Texts = (),
    methods: Texts = (),
    inputs: Paths = (),
    timeout: float = DEFAULT_TIMEOUT,
    workspace: AnyPath | None = None,
) -> IrDiffReport:
    """Compare the graphs of two files, stored assets or revisions. `storage_diff` also compares their data.

    The options are those of `ir`.

    Returns an `IrDiffReport` with the `differences`, and the names of the graphs that are `unchanged`. The
    report is `ok` if some graph was compared and none differs.
    """
    query = Query(
        require_kind(kind),
        Choice(as_texts(cases), as_texts(methods)),
        input_files=as_values(inputs),
        timeout=require_timeout(timeout),
    )
    project = open_project(workspace)
    before, after = (select_one_file(target, project.workspace) for target in as_targets([old, new]))
    return IrDiffReport(**vars(compare(before, after, query)), kind=query.kind)


def _spell(listings: Sequence[GraphListing], dot: bool) -> str:
    return as_dot(listings) if dot else as_text(listings)


def _write(listings: Sequence[GraphListing], paths: Mapping[Path, Path], dot: bool) -> tuple[Path, ...]:
    written = []
    for file, path in paths.items():
        if own := [listing for listing in listings if listing.file == file and not listing.skipped]:
            write_atomically(path, _spell(own, dot))
            written.append(path)
    return tuple(written)


def _describe(listing: GraphListing, dot: bool) -> dict[str, Any]:
    return {
        "file": str(listing.file),
        "name": listing.name,
        "kind": listing.kind.value,
        "skipped": listing.skipped,
        "notes": list(listing.graph.notes) if listing.graph else [],
        "lines": [line._asdict() for line in listing.lines],
        **({"dot": as_dot([listing])} if dot and listing.graph else {}),
    }
