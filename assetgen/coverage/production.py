"""Production lists: the operators that real models use, and how many models use each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from assetgen.documents import yaml_files
from assetgen.documents.text import counted
from assetgen.documents.yaml_files import ContentError
from assetgen.ptl.dtypes import DTYPES

DEFAULT_NAME = "assetgen's default list"
ROOT_KEY = "root_operators"
TRACED_KEY = "traced_operators"
DTYPES_KEY = "dtypes"

_DEFAULT_FILE = Path(__file__).parent.parent / "data" / "production_ops.yaml"
_DTYPE = re.compile("|".join(dtype.name for dtype in DTYPES))
_COUNT = re.compile(r"[0-9]{1,18}")


@dataclass(frozen=True)
class ProductionList:
    name: str
    counts: Mapping[str, int]
    dtypes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # that reach an operator, where known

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
    dtypes: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        return f"{counted(len(self.root), 'operator')} of {counted(len(self.sources), self.source_kind)}"

    def to_document(self) -> dict[str, Any]:
        sections: dict[str, Mapping[str, Any]] = {
            ROOT_KEY: self.root,
            TRACED_KEY: self.traced,
            DTYPES_KEY: self.dtypes,
        }
        counts = {key: dict(sorted(section.items())) for key, section in sections.items() if section}
        return {f"{self.source_kind}s": list(self.sources), **counts}

    def to_yaml(self) -> str:
        document = self.to_document()
        dtypes = document.pop(DTYPES_KEY, None)
        text = "# Each operator, and how many models use it.\n" + yaml.safe_dump(document)
        if dtypes:
            text += "# The dtypes of the tensors that reach each.\n"
            text += yaml.safe_dump({DTYPES_KEY: dtypes}, default_flow_style=None)
        return text


def load_production_list(file: Path | None = None) -> ProductionList:
    """Read `root_operators`, as counts or as a list in which each operator counts once."""
    with yaml_files.open_text(file or _DEFAULT_FILE) as text:
        document = _document_with_roots(text)
        counts = read_counts(yaml_files.field(document, ROOT_KEY) or document)
        if not any(counts.values()):
            raise ContentError(f"its `{ROOT_KEY}:` counts no operator; add a line for each")
        dtypes = _read_dtypes(yaml_files.field(document, DTYPES_KEY))
    return ProductionList(str(file) if file else DEFAULT_NAME, counts, dtypes)


def _read_dtypes(node: yaml.Node | None) -> dict[str, list[str]]:
    if node is None or yaml_files.is_blank(node):
        return {}
    is_a_mapping = isinstance(node, yaml.MappingNode)
    if not (is_a_mapping and all(isinstance(value, yaml.SequenceNode) for _, value in node.value)):
        raise ContentError(f"line {yaml_files.line(node)} needs lines such as `aten::add.Tensor: [float32]`")
    lists = {  # through aliases, one list may stand behind every operator
        value: [yaml_files.scalar(item, _DTYPE, "a dtype such as float32") for item in value.value]
        for value in {value for _, value in node.value}
    }
    return {yaml_files.operator(key): lists[value] for key, value in node.value}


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


def _document_with_roots(text: str) -> yaml.Node:
    documents = yaml_files.documents(text)
    if not documents:
        raise ContentError(f"it is empty; it needs `{ROOT_KEY}:` with a line for each operator")
    found = [document for document in documents if yaml_files.field(document, ROOT_KEY)]
    if len(found) != 1:
        raise ContentError(
            f"it has {'more than one' if found else 'no'} `{ROOT_KEY}:` at its top level; "
            "`assetgen production import` makes a list from other forms"
        )
    return found[0]
