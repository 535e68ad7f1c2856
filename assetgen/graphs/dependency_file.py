"""Reads and writes the YAML of PyTorch's code analyzer: each `name`, and the names that it `depends` on."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import yaml

from assetgen.documents.yaml_files import ContentError, documents, is_blank, line, open_text

MAX_EDGES = 2_000_000  # aliases can repeat a list without end

_EXPECTED = "a list of entries, each with a `name` and what it `depends` on"


def read_dependencies(path: Path) -> dict[str, list[str]]:
    """In the file's order. Entries of one name are merged."""
    graph: dict[str, dict[str, None]] = {}
    edges = 0
    with open_text(path) as text:
        for entry in _entries(text):
            fields = _fields(entry, "name", "depends")
            callees = _items(fields.get("depends"))
            edges += len(callees)
            if edges > MAX_EDGES:
                raise ContentError(f"it has more than {MAX_EDGES:,} dependencies")
            own = graph.setdefault(_name(fields.get("name", entry)), {})
            own.update(dict.fromkeys(map(_callee, callees)))
        if not graph:
            raise ContentError(f"it is empty; it needs {_EXPECTED}")
    return {operator: list(callees) for operator, callees in graph.items()}


def to_yaml(graph: Mapping[str, Sequence[str]], remark: str = "") -> str:
    entries = [
        {"name": operator, "depends": [{"name": callee} for callee in callees]}
        for operator, callees in graph.items()
    ]
    return (f"# {remark}\n" if remark else "") + yaml.safe_dump(entries, sort_keys=False)


def _entries(text: str) -> Iterator[yaml.Node]:
    for document in documents(text):
        if not isinstance(document, yaml.SequenceNode):
            raise ContentError(f"it is not {_EXPECTED}")
        yield from document.value


def _fields(node: yaml.Node, *known: str) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise _misplaced(node, "an entry such as `- name: aten::add`")
    fields = {}
    for key, value in node.value:
        if key.value not in known or key.value in fields:  # a misspelt `depends` would lose its list
            keys = " and one ".join(f"`{name}`" for name in known)
            raise _misplaced(key, f"at most one {keys}, and no more")
        fields[key.value] = value
    return fields


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    if node is None or is_blank(node):
        return []
    if not isinstance(node, yaml.SequenceNode):
        raise _misplaced(node, "a list after `depends`")
    return list(node.value)


def _callee(node: yaml.Node) -> str:
    """The analyzer can add the `path` of C++ calls that leads to a dependency."""
    if isinstance(node, yaml.MappingNode):
        node = _fields(node, "name", "path").get("name", node)
    return _name(node)


def _name(node: yaml.Node) -> str:
    name = node.value.strip() if isinstance(node, yaml.ScalarNode) else ""
    if not name or any("\ud800" <= character <= "\udfff" for character in name):
        raise _misplaced(node, "an operator's `name`")
    return str(name)


def _misplaced(node: yaml.Node, expectation: str) -> ContentError:
    return ContentError(f"line {line(node)} needs {expectation}")
