"""One graph of one file, ready to show, and the ways of choosing which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path

from assetgen.asset.file import AssetFile
from assetgen.graphs.graph import Graph
from assetgen.graphs.lines import Line, to_text
from assetgen.ptl.bytecode import Method
from assetgen.ptl.model import Model


class GraphKind(str, Enum):
    BYTECODE = "bytecode"
    INLINED = "inlined"
    PROFILED = "profiled"
    UNPROFILED = "unprofiled"


@dataclass(frozen=True)
class ChosenMethod:
    """A method, under the name of its case if it holds one."""

    name: str
    method: Method
    arguments_method: str | None = None  # returns a case's stored inputs


@dataclass(frozen=True)
class Choice:
    """Globs over the names of cases and methods. With none: an asset's cases, or a model's `forward`."""

    cases: Sequence[str] = ()
    methods: Sequence[str] = ()


@dataclass(frozen=True)
class GraphListing:
    file: Path
    name: str  # of the case or method
    kind: GraphKind
    lines: Sequence[Line] = ()
    graph: Graph | None = None  # raw instructions have none
    skipped: str | None = None  # why there are no lines
    modules: Sequence[str] = ()  # of each line, in a folded graph

    @property
    def title(self) -> str:
        return f"{self.file.stem}::{self.name}"

    @property
    def text(self) -> str:
        return to_text(self.lines)


def cases_of(model: Model) -> list[ChosenMethod]:
    asset = AssetFile.of(model)
    if asset is None:
        return []
    return [
        ChosenMethod(
            case.name,
            asset.method_of(case),
            case.arguments_method if model.method(case.arguments_method) else None,
        )
        for case in asset.description.cases
    ]


def methods_of(model: Model) -> list[ChosenMethod]:
    """A name that several classes define, such as `__setstate__`, is qualified from its second use."""
    stored_inputs = {case.method.qualified_name: case.arguments_method for case in cases_of(model)[::-1]}
    return [
        ChosenMethod(
            method.name if model.method(method.name) is method else method.qualified_name,
            method,
            stored_inputs.get(method.qualified_name),
        )
        for method in model.methods
    ]


def choose(model: Model, choice: Choice) -> list[ChosenMethod]:
    cases, methods = cases_of(model), methods_of(model)
    if choice.cases or choice.methods:
        return _matching(cases, choice.cases) + _matching(methods, choice.methods)
    return cases or _matching(methods, ["forward"]) or methods


def _matching(subjects: list[ChosenMethod], globs: Sequence[str]) -> list[ChosenMethod]:
    return [subject for subject in subjects if any(fnmatchcase(subject.name, glob) for glob in globs)]


def summarize_skips(reasons: Mapping[str, str]) -> list[str]:
    """A sentence for each distinct reason, since a file that does not load gives every case the same."""
    titles: dict[str, list[str]] = {}
    for title, reason in reasons.items():
        titles.setdefault(reason, []).append(title)
    sentences = []
    for reason, (first, *others) in titles.items():
        more = f" and {len(others):,} more" if others else ""
        sentences.append(f"Skipped {first}{more}: {reason}.")
    return sentences
