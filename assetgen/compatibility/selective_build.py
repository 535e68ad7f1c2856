"""Narrows a profile to the operators, classes and dtypes that a selective build's YAML keeps."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import yaml

from assetgen.compatibility.profile import Profile
from assetgen.documents import yaml_files
from assetgen.documents.yaml_files import ContentError
from assetgen.errors import InputError
from assetgen.ptl.dtypes import dtype_name

_EXPECTED = "a list of operators, or an `operators:` mapping"
_NAME = re.compile(r"\w+")


def narrow(profile: Profile, file: Path, *, exactly: bool = False) -> Profile:
    """With `exactly`, a plain list keeps only the overloads that it names."""
    if not profile.is_complete:
        raise InputError(f"Only the versions of {profile.name} are known, so {file} cannot narrow it.")
    with yaml_files.open_text(file) as text:
        document = _only_document(text)
        selection = _read_selection(document, None if exactly else profile)
        if selection is None:
            return profile
        if not yaml_files.flag(document, "include_all_non_op_selectives", default=False):
            profile = replace(profile, selected_classes=_classes(document), selected_dtypes=_dtypes(document))
    origin = f"Narrowed to the operators of {file}."
    return replace(profile, origins=(*profile.origins, origin), selection=frozenset(selection))


def _only_document(text: str) -> yaml.Node:
    documents = [node for node in yaml_files.documents(text) if node.value]
    if len(documents) != 1:
        raise ContentError(f"it {'has several documents' if documents else 'is empty'}; it needs {_EXPECTED}")
    return documents[0]


def _read_selection(document: yaml.Node, widened_for: Profile | None) -> set[str] | None:
    """Exact names, and `NAME.*` for all overloads. None selects everything."""
    if isinstance(document, yaml.SequenceNode):
        names = set(map(yaml_files.operator, document.value))
        return names | _other_kernels(names, widened_for) if widened_for else names
    if yaml_files.flag(document, "include_all_operators", default=False):
        return None
    operators = yaml_files.field(document, "operators")
    if not isinstance(operators, yaml.MappingNode):
        raise ContentError(f"it is not {_EXPECTED}")
    return set(_entries(operators))


def _other_kernels(names: set[str], profile: Profile) -> set[str]:
    """With a plain list, a build keeps each overload of ATen's kernels, and matches the rest by overload."""
    overloads = (each for name in names for each in profile.overloads.get(name.partition(".")[0], ()))
    schemas = {name: profile.schema(name) for name in overloads if name.startswith("aten::")}
    return {name for name, schema in schemas.items() if schema and not schema.is_builtin}


def _entries(operators: yaml.MappingNode) -> Iterator[str]:
    keeps_overloads: dict[yaml.Node, bool] = {}  # one node may stand, through aliases, behind every operator
    for key, options in operators.value:
        if options not in keeps_overloads:
            keeps_overloads[options] = yaml_files.flag(options, "include_all_overloads", default=True)
        name = yaml_files.operator(key)
        yield f"{name}.*" if keeps_overloads[options] and "." not in name else name


def _classes(document: yaml.Node) -> frozenset[str] | None:
    listed = yaml_files.field(document, "custom_classes")
    return None if listed is None else frozenset(_names(listed, "a class such as LinearOpContext"))


def _dtypes(document: yaml.Node) -> dict[str, frozenset[str]]:
    kernels = yaml_files.field(document, "kernel_metadata")
    if kernels is None or yaml_files.is_blank(kernels):
        return {}
    if not isinstance(kernels, yaml.MappingNode):
        raise ContentError(f"line {yaml_files.line(kernels)} does not map kernels to their dtypes")
    by_node = {
        node: frozenset(dtype_name(f"{name}Storage") for name in _names(node, "a dtype such as Float"))
        for node in {node for _, node in kernels.value}
    }
    return {str(kernel.value): by_node[node] for kernel, node in kernels.value}


def _names(node: yaml.Node, expectation: str) -> list[str]:
    items = node.value if isinstance(node, yaml.SequenceNode) else [] if yaml_files.is_blank(node) else [node]
    return [yaml_files.scalar(item, _NAME, expectation) for item in items]
