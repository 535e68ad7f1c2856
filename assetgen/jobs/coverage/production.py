"""`assetgen production`: makes a production list from a team's models, or from its operator lists."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from assetgen.coverage.contribution import read_contribution
from assetgen.coverage.importing import Occurrences, read_occurrences
from assetgen.coverage.production import OperatorCounts, ProductionList, load_production_list
from assetgen.errors import InputError
from assetgen.jobs.arguments import (
    AnyPath,
    Paths,
    Texts,
    as_path,
    as_paths,
    as_targets,
    as_texts,
    as_values,
    open_project,
)
from assetgen.jobs.coverage.scanned_dtypes import scan_dtypes
from assetgen.jobs.report import Report
from assetgen.jobs.selection import select_files
from assetgen.ptl.model import open_model
from assetgen.system.files import refuse_to_overwrite, write_atomically

# PyTorch's own operators for the CPU: no asset can cover a team's custom ones.
DEFAULT_NAMESPACES = ("aten", "prepacked", "prim", "quantized")


@dataclass(frozen=True)
class ProductionReport(Report):
    counts: OperatorCounts
    left_out: tuple[str, ...] = ()  # the operators outside the chosen namespaces
    warnings: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return self.counts.to_document()


def production_scan(
    *targets: Paths, inputs: Paths = (), output: AnyPath | None = None, workspace: AnyPath | None = None
) -> ProductionReport:
    """Make a production list that counts, for each operator, the models that use it.

    `targets` are files, folders, or names of assets or sets. `output` is a file to write the list to.

    The list also has the dtypes that reach each operator. To see them, a model is run on its stored or
    bundled inputs, or on `inputs` if it is the only one. Any other model adds those that its file shows.

    Returns a `ProductionReport` with the `counts`, and `warnings` that name each model that was not run.
    """
    files = select_files(as_targets(targets), open_project(workspace).workspace)
    refuse_to_overwrite(as_path(output), [*files, *as_values(inputs)])
    counts = scan_models(files)
    dtypes, warnings = scan_dtypes(files, as_values(inputs))
    counts = replace(counts, dtypes={name: dtypes[name] for name in counts.root if name in dtypes})
    if output:
        write_atomically(Path(output), counts.to_yaml())
    return ProductionReport(counts, warnings=tuple(warnings))


def production_import(
    *files: Paths, namespaces: Texts = (), output: AnyPath | None = None
) -> ProductionReport:
    """Make a production list from model configs, selective-build YAML or plain text.

    Only operators in `namespaces` are kept, which are aten, prepacked, prim and quantized by default.
    `output` is a file to write the list to.

    Returns a `ProductionReport` with the `counts`, and the operators that were `left_out`.
    """
    paths = as_paths(as_targets(files))
    if not paths:
        raise InputError("Name at least one list of operators.")
    refuse_to_overwrite(as_path(output), paths)
    counts, left_out = import_lists(paths, as_texts(namespaces) or DEFAULT_NAMESPACES)
    if output:
        write_atomically(Path(output), counts.to_yaml())
    return ProductionReport(counts, tuple(left_out))


def scan_models(files: Sequence[Path]) -> OperatorCounts:
    """For each operator, the number of models that have it."""
    counts: Counter[str] = Counter()
    for file in files:
        with open_model(file):
            pass  # it refuses full TorchScript, whose source does not show the overloads
        counts.update(frozenset().union(*read_contribution(file, passes={}).present.values()))
    if not counts:
        raise InputError("These models use no operator, so they make no list; give others.")
    return OperatorCounts("model", tuple(file.stem for file in files), counts)


def import_lists(
    files: Sequence[Path], namespaces: Collection[str] = DEFAULT_NAMESPACES
) -> tuple[OperatorCounts, list[str]]:
    """The sum of the lists within `namespaces`, and the root operators that were left out."""
    distinct = list({file.absolute(): file for file in files}.values())
    found = Occurrences()
    for file in distinct:
        found.add(read_occurrences(file))
    root, traced = _within(namespaces, found.root), _within(namespaces, found.traced)
    if not any(root.values()):
        raise InputError(
            f"No operator is in {', '.join(namespaces)}; "
            f"give --namespace one of {', '.join(namespaces_of(found.root))}."
        )
    counts = OperatorCounts("list", tuple(file.name for file in distinct), root, traced)
    return counts, sorted(found.root.keys() - root.keys())


def namespaces_of(operators: Collection[str]) -> list[str]:
    return sorted(set(map(_namespace, operators)))


def _within(namespaces: Collection[str], counts: Mapping[str, int]) -> dict[str, int]:
    return {operator: count for operator, count in counts.items() if _namespace(operator) in namespaces}


def _namespace(operator: str) -> str:
    return operator.partition("::")[0]


def open_production(file: Path | None) -> ProductionList:
    """The list in `file`, or else assetgen's own."""
    return load_production_list(file)
