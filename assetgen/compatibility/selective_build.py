"""Narrows a profile to the operators that a selective build's YAML keeps."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import yaml

from assetgen.compatibility.profile import Profile
from assetgen.documents import yaml_files
from assetgen.documents.yaml_files import ContentError
from assetgen.errors import InputError

_EXPECTED = "a list of operators, or an `operators:` mapping"


def narrow(profile: Profile, file: Path) -> Profile:
    if not profile.is_complete:
        raise InputError(f"Only the versions of {profile.name} are known, so {file} cannot narrow it.")
    with yaml_files.open_text(file) as text:
        selection = _read_selection(_only_document(text))
    if selection is None:
        return profile
    origin = f"Narrowed to the operators of {file}."
    return replace(profile, origins=(*profile.origins, origin), selection=frozenset(selection))


def _only_document(text: str) -> yaml.Node:
    documents = [node for node in yaml_files.documents(text) if node.value]
    if len(documents) != 1:
        raise ContentError(f"it {'has several documents' if documents else 'is empty'}; it needs {_EXPECTED}")
    return documents[0]


def _read_selection(document: yaml.Node) -> set[str] | None:
    """Exact names, and `NAME.*` for all overloads. None selects everything."""
    if isinstance(document, yaml.SequenceNode):
        # The build drops the overloads from a plain list.
        return {f"{yaml_files.operator(item).partition('.')[0]}.*" for item in document.value}
    if yaml_files.flag(document, "include_all_operators", default=False):
        return None
    operators = yaml_files.field(document, "operators")
    if not isinstance(operators, yaml.MappingNode):
        raise ContentError(f"it is not {_EXPECTED}")
    return set(_entries(operators))


def _entries(operators: yaml.MappingNode) -> Iterator[str]:
    keeps_overloads: dict[yaml.Node, bool] = {}  # one node may stand, through aliases, behind every operator
    for key, options in operators.value:
        if options not in keeps_overloads:
            keeps_overloads[options] = yaml_files.flag(options, "include_all_overloads", default=True)
        name = yaml_files.operator(key)
        yield f"{name}.*" if keeps_overloads[options] and "." not in name else name
