"""Production lists: the operators that real models use, and how many models use each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from assetgen.errors import InputError
from assetgen.files import read_text
from assetgen.ptl.bytecode import OPERATOR_NAME
from assetgen.text import counted

DEFAULT_NAME = "assetgen's default list"
_DEFAULT_FILE = Path(__file__).parent.parent / "data" / "production_ops.yaml"
_KEY = "root_operators"
_COUNT = re.compile(r"[0-9]{1,18}")


@dataclass(frozen=True)
class ProductionList:
    name: str
    counts: Mapping[str, int]

    @property
    def weight(self) -> int:
        return sum(self.counts.values())


def load_production_list(file: Path | None = None) -> ProductionList:
    """Read `root_operators`, as counts or as a list in which each operator counts once."""
    path = file or _DEFAULT_FILE
    counts: dict[str, int] = {}
    try:
        for operator, count, line in _entries(_root_operators(read_text(path))):
            if counts.setdefault(operator, count) != count:
                raise ValueError(f"line {line} gives {operator} a second, different count; keep one")
        if not any(counts.values()):
            raise ValueError(f"its {_KEY} counts no operator")
    except ValueError as error:
        raise InputError(f"Cannot use {path}: {error}.") from error
    return ProductionList(str(file) if file else DEFAULT_NAME, counts)


def format_production_list(counts: Mapping[str, int], model_names: Sequence[str]) -> str:
    header = f"# Each operator, and how many of these {counted(len(model_names), 'model')} use it.\n"
    return header + yaml.safe_dump({"models": list(model_names), _KEY: dict(counts)})


def _root_operators(text: str) -> yaml.Node:
    # Nodes keep line numbers and repeated keys, and never expand an alias.
    try:
        documents = list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise ValueError(f"line {line} is not valid YAML ({error.problem})") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError("it is not YAML text") from error
    if not documents:
        raise ValueError(f"it is empty; it needs `{_KEY}:` with a line for each operator")
    mappings = (document for document in documents if isinstance(document, yaml.MappingNode))
    found: list[yaml.Node] = [
        value for mapping in mappings for key, value in mapping.value if key.value == _KEY
    ]
    if len(found) != 1:
        raise ValueError(f"it has {'more than one' if found else 'no'} `{_KEY}:` at its top level")
    return found[0]


def _entries(node: yaml.Node) -> Iterator[tuple[str, int, int]]:
    """Each operator, with its count and its line."""
    if isinstance(node, yaml.MappingNode):
        yield from ((_operator(key), _count(value), _line(key)) for key, value in node.value)
    elif isinstance(node, yaml.SequenceNode):
        yield from ((_operator(item), 1, _line(item)) for item in node.value)
    elif node.value:
        raise ValueError(
            f"line {_line(node)}: {_KEY} must be a list of operators, or `operator: count` lines"
        )


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _scalar(node: yaml.Node, pattern: re.Pattern[str], expectation: str) -> str:
    text = node.value.strip() if isinstance(node, yaml.ScalarNode) else None
    if text is None or not pattern.fullmatch(text):
        found = "a nested value" if text is None else repr(text)
        raise ValueError(f"line {_line(node)} has {found} in place of {expectation}")
    return str(text)


def _operator(node: yaml.Node) -> str:
    return _scalar(node, OPERATOR_NAME, "an operator such as aten::add.Tensor")


def _count(node: yaml.Node) -> int:
    return int(_scalar(node, _COUNT, "a count (a whole number, 0 or more)"))
