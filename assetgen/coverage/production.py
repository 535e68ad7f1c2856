"""Production lists: the operators that real models use, and how many models use each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from assetgen.documents import yaml_files
from assetgen.documents.text import counted
from assetgen.documents.yaml_files import ContentError

DEFAULT_NAME = "assetgen's default list"
ROOT_KEY = "root_operators"
TRACED_KEY = "traced_operators"

_DEFAULT_FILE = Path(__file__).parent.parent / "data" / "production_ops.yaml"
_COUNT = re.compile(r"[0-9]{1,18}")


@dataclass(frozen=True)
class ProductionList:
    name: str
    counts: Mapping[str, int]

    @property
    def weight(self) -> int:
        return sum(self.counts.values())

    def heaviest_first(self, operators: Iterable[str]) -> dict[str, int]:
        """The operators with their weights. One that is not in the list weighs nothing."""
        weights = {operator: self.counts.get(operator, 0) for operator in operators}
        return dict(sorted(weights.items(), key=lambda item: (-item[1], item[0])))


@dataclass(frozen=True)
class OperatorCounts:
    """A production list in the making: what was counted, and in which models or lists."""

    source_kind: str  # a noun, such as "model"
    sources: tuple[str, ...]
    root: Mapping[str, int]
    traced: Mapping[str, int] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        return f"{counted(len(self.root), 'operator')} of {counted(len(self.sources), self.source_kind)}"

    def to_document(self) -> dict[str, Any]:
        sections = {ROOT_KEY: self.root, TRACED_KEY: self.traced}
        counts = {key: dict(sorted(section.items())) for key, section in sections.items() if section}
        return {f"{self.source_kind}s": list(self.sources), **counts}

    def to_yaml(self) -> str:
        return "# Each operator, and how many models use it.\n" + yaml.safe_dump(self.to_document())


def load_production_list(file: Path | None = None) -> ProductionList:
    """Read `root_operators`, as counts or as a list in which each operator counts once."""
    return ProductionList(str(file) if file else DEFAULT_NAME, _read_list(file or _DEFAULT_FILE))


def _read_list(file: Path) -> dict[str, int]:
    with yaml_files.open_text(file) as text:
        counts = read_counts(_root_operators(text))
        if not any(counts.values()):
            raise ContentError(f"its `{ROOT_KEY}:` counts no operator; add a line for each")
    return counts


def read_counts(node: yaml.Node) -> dict[str, int]:
    """`operator: count` lines, or a list of operators. A repeated line adds nothing."""
    if yaml_files.is_blank(node):
        return {}
    if isinstance(node, yaml.SequenceNode):
        return dict.fromkeys(map(yaml_files.operator, node.value), 1)
    if not isinstance(node, yaml.MappingNode):
        raise ContentError(
            f"line {yaml_files.line(node)} needs a list of operators, or `operator: count` lines"
        )
    counts: dict[str, int] = {}
    for key, value in node.value:
        operator = yaml_files.operator(key)
        count = int(yaml_files.scalar(value, _COUNT, "a count (a whole number, 0 or more)"))
        if counts.setdefault(operator, count) != count:
            raise ContentError(
                f"line {yaml_files.line(key)} gives {operator} a second, different count; keep one"
            )
    return counts


def _root_operators(text: str) -> yaml.Node:
    documents = yaml_files.documents(text)
    if not documents:
        raise ContentError(f"it is empty; it needs `{ROOT_KEY}:` with a line for each operator")
    found = [node for document in documents if (node := yaml_files.field(document, ROOT_KEY))]
    if len(found) != 1:
        raise ContentError(
            f"it has {'more than one' if found else 'no'} `{ROOT_KEY}:` at its top level; "
            "`assetgen production import` makes a list from other forms"
        )
    return found[0]
