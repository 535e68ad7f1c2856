"""A digest of the source that declares an asset, taken without importing it."""

import ast
import functools
import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path

from assetgen.project.catalogue import BUILT_IN_PACKAGE, DeclaredAsset
from assetgen.system.files import read_bytes


def source_digests(catalogue: Mapping[str, DeclaredAsset]) -> Callable[[str], str | None]:
    """For an asset's name: a digest of its module, and of those that it imports from its own package."""

    @functools.cache
    def read(file: Path, module: str) -> tuple[bytes, list[str]]:
        source = read_bytes(file).replace(b"\r\n", b"\n")  # git may check it out either way
        package = module if file.stem == "__init__" else module.rpartition(".")[0]
        return source, [_absolute(name, package) for name in _imports(file)]

    @functools.cache
    def digest(name: str) -> str | None:
        if name not in catalogue:
            return None
        entry, sources = catalogue[name], {}
        pending = [(entry.module, entry.file)]
        while pending:
            module, file = pending.pop()
            if module not in sources:
                sources[module], imported = read(file, module)
                pending += [(each, found) for each in imported if (found := _own_file(entry, each))]
        return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:32]

    return digest


def _imports(file: Path) -> list[str]:
    """Every name that may be a module. A relative one starts with its dots."""
    try:
        tree = ast.parse(read_bytes(file))
    except (SyntaxError, ValueError):
        return []  # the build reports it
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            names += [module, *(f"{module}{'.' if node.module else ''}{alias.name}" for alias in node.names)]
    return names


def _absolute(name: str, package: str) -> str:
    inner = name.lstrip(".")
    level = len(name) - len(inner)
    return ".".join(filter(None, [package.rsplit(".", level - 1)[0] if level else "", inner]))


def _own_file(entry: DeclaredAsset, module: str) -> Path | None:
    root, parts = entry.import_root, module.split(".")
    if root is None:
        own = entry.module.split(".")
        package = BUILT_IN_PACKAGE.split(".") if entry.module.startswith(BUILT_IN_PACKAGE) else own[:1]
        depth = len(own) - len(package) + (entry.file.stem == "__init__")
        if parts[: len(package)] != package or not depth:
            return None
        root, parts = entry.file.parents[depth - 1], parts[len(package) :]
    place = root.joinpath(*parts)
    return next((file for file in (place / "__init__.py", place.with_suffix(".py")) if file.is_file()), None)
