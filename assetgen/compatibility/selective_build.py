"""Narrows a profile to the operators that a selective build's YAML keeps."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import yaml

from assetgen.compatibility.profile import Profile
from assetgen.errors import InputError
from assetgen.files import read_text
from assetgen.ptl.bytecode import OPERATOR_NAME

MAX_CHARACTERS = 4 << 20

_EXPECTED = "a list of operators, or an `operators:` mapping"


def narrow(profile: Profile, file: Path) -> Profile:
    if not profile.is_complete:
        raise InputError(f"Only the versions of {profile.name} are known, so {file} cannot narrow it.")
    try:
        selection = _read_selection(read_text(file))
    except ValueError as error:
        raise InputError(f"Cannot use {file}: {error}.") from error
    if selection is None:
        return profile
    origin = f"Narrowed to the operators of {file}."
    return replace(profile, origins=(*profile.origins, origin), selection=frozenset(selection))


def _read_selection(text: str) -> set[str] | None:
    """Exact names, and `NAME.*` for all overloads. None selects everything."""
    document = _compose(text)
    if isinstance(document, yaml.SequenceNode):
        # The build drops the overloads from a plain list.
        return {f"{_operator(item).partition('.')[0]}.*" for item in document.value}
    fields = _fields(document)
    if _flag(fields.get("include_all_operators"), default=False):
        return None
    if not isinstance(fields.get("operators"), yaml.MappingNode):
        raise ValueError(f"it is not {_EXPECTED}")
    return set(_entries(fields["operators"]))


def _compose(text: str) -> yaml.Node:
    """Nodes never expand an alias, and only their top three levels are visited."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"it is larger than {MAX_CHARACTERS >> 20} MiB, far more than any operator list")
    try:
        documents = [node for node in yaml.compose_all(text, yaml.SafeLoader) if node.value]
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"{f'line {mark.line + 1}' if mark else 'it'} is not valid YAML") from error
    if len(documents) != 1:
        raise ValueError(f"it {'has several documents' if documents else 'is empty'}; it needs {_EXPECTED}")
    document: yaml.Node = documents[0]
    return document


def _entries(operators: yaml.Node) -> Iterator[str]:
    overloads_by_node: dict[int, bool] = {}  # one node may stand, through aliases, behind every operator
    for key, options in operators.value:
        if id(options) not in overloads_by_node:
            overloads_by_node[id(options)] = _flag(
                _fields(options).get("include_all_overloads"), default=True
            )
        name = _operator(key)
        yield f"{name}.*" if overloads_by_node[id(options)] and "." not in name else name


def _fields(node: yaml.Node) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def _flag(node: yaml.Node | None, *, default: bool) -> bool:
    if node is None:
        return default
    if not isinstance(node, yaml.ScalarNode) or node.value.lower() not in yaml.SafeLoader.bool_values:
        raise ValueError(f"line {node.start_mark.line + 1} needs true or false")
    return bool(yaml.SafeLoader.bool_values[node.value.lower()])


def _operator(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or not OPERATOR_NAME.fullmatch(name := node.value.strip()):
        raise ValueError(f"line {node.start_mark.line + 1} needs an operator such as aten::add.Tensor")
    return str(name)
