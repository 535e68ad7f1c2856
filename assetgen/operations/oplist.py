"""Makes the operator list of a selective build from the models that it must run."""

from collections.abc import Sequence
from pathlib import Path

from assetgen.graphs.dependency_file import read_dependencies
from assetgen.graphs.operator_list import OperatorList, close_over
from assetgen.ptl.model import open_model


def list_operators(files: Sequence[Path], dependency_file: Path | None = None) -> OperatorList:
    """The roots are the operator tables of all methods, which a runtime resolves when it loads a file."""
    roots: dict[str, list[str]] = {}
    for file in files:
        with open_model(file) as model:
            for operator in {str(entry) for method in model.methods for entry in method.operator_table}:
                roots.setdefault(operator, []).append(file.name)
    graph = read_dependencies(dependency_file) if dependency_file else {}
    return close_over(dict(sorted(roots.items())), graph)
