"""Finds the declared assets by reading their modules' source, since importing one would import torch."""

import ast
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from assetgen.cases import Asset
from assetgen.errors import InputError
from assetgen.system.files import read_bytes
from assetgen.system.memo import remembered_by_content

ENTRY_POINT_GROUP = "assetgen.modules"
BUILT_IN_PACKAGE = "assetgen.ops_modules"


@dataclass(frozen=True)
class DeclaredAsset:
    """An asset that can be built, and where it is declared."""

    name: str
    platforms: tuple[str, ...]
    needs: tuple[str, ...]
    engine: str
    module: str
    file: Path
    import_root: Path | None = None  # goes on `sys.path`, for a module that is not installed


def find_assets(module_paths: Iterable[Path] = (), *, builtin: bool = True) -> dict[str, DeclaredAsset]:
    """The built-in assets, those of installed plug-ins, and those in the given files or folders."""
    entries = list(_installed_entries(BUILT_IN_PACKAGE)) if builtin else []
    for plugin in entry_points(group=ENTRY_POINT_GROUP):
        entries.extend(_installed_entries(plugin.module))
    for path in module_paths:
        entries.extend(_path_entries(path))

    by_name: dict[str, DeclaredAsset] = {}
    for entry in entries:
        first = by_name.setdefault(entry.name, entry)
        if first.file != entry.file:
            raise InputError(
                f"The asset {entry.name} is declared in {first.file} and in {entry.file}; rename one."
            )
    return dict(sorted(by_name.items()))


def module_places(module_paths: Iterable[Path] = (), *, builtin: bool = True) -> set[Path]:
    """The files that `find_assets` reads, and the folders in which it would find a new one."""
    as_given = {path.absolute() for path in module_paths}  # a link among them may be pointed elsewhere
    locations = {path.resolve() for path in as_given}
    if builtin:
        locations.add(_locate(BUILT_IN_PACKAGE))
    files = {file for location in locations for file in _python_files(location)}
    folders = {file.parent for file in files - locations}
    return as_given | locations | files | folders


def _installed_entries(module: str) -> Iterator[DeclaredAsset]:
    location = _locate(module)
    for file in _python_files(location):
        inner = () if file == location else file.relative_to(location).with_suffix("").parts
        yield from _declared_in(file, (module, *inner), None)


def _locate(module: str) -> Path:
    """The file or folder of an installed module. `find_spec` alone would import the packages above it."""
    parts = module.split(".")
    top_depth = 2 if parts[0] == "assetgen" else 1  # our own root is imported already
    spec = find_spec(".".join(parts[:top_depth]))
    for part in parts[top_depth:]:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations))).resolve()
    if spec and spec.origin:
        return Path(spec.origin).resolve()
    raise InputError(
        f"An installed package lists {module} under {ENTRY_POINT_GROUP}, but there is no such module."
    )


def _path_entries(path: Path) -> list[DeclaredAsset]:
    if not path.exists():
        raise InputError(f"Cannot read the module {path}: there is no such file or folder.")
    location = path.resolve()
    root = location if location.is_dir() else location.parent
    while (root / "__init__.py").exists():
        root = root.parent
    entries = [
        entry
        for file in _python_files(location)
        for entry in _declared_in(file, file.relative_to(root).with_suffix("").parts, root)
    ]
    if not entries:
        raise InputError(f'{path} declares no asset; add `asset = Asset("name")` at the top level.')
    return entries


def _python_files(location: Path) -> Iterator[Path]:
    if not location.is_dir():
        yield location
    for folder, subfolders, files in os.walk(location):
        subfolders[:] = sorted(name for name in subfolders if name.isidentifier() and name != "venv")
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(".py") and name[0] != ".")


def _declared_in(
    file: Path, module_parts: tuple[str, ...], import_root: Path | None
) -> Iterator[DeclaredAsset]:
    module = ".".join(module_parts).removesuffix(".__init__")
    for name, platforms, needs, engine in _declarations(file, read_bytes(file), str(file)):
        if file.suffix != ".py" or "." in file.stem:
            raise InputError(f"Python cannot import {file}; end its name in .py, and use no other dot.")
        yield DeclaredAsset(name, tuple(platforms), tuple(needs), engine, module, file, import_root)


@remembered_by_content
def _declarations(source: bytes, file: str) -> list[list[Any]]:
    """The name, platforms, needs and engine of each asset."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        line = f":{error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        raise InputError(f"{file}{line} is not valid Python: {error.args[0]}.") from error
    found: dict[str, Asset] = {}
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and (call := _asset_call(statement.value)):
            asset = _evaluate(call, file)
            if asset.name in found:
                raise InputError(f"{file}:{call.lineno} declares the asset {asset.name} again; rename one.")
            found[asset.name] = asset
    return [[asset.name, list(asset.platforms), list(asset.needs), asset.engine] for asset in found.values()]


def _asset_call(node: ast.expr | None) -> ast.Call | None:
    match node:
        case ast.Call(func=ast.Name(id="Asset") | ast.Attribute(attr="Asset")):
            return node
    return None


def _evaluate(call: ast.Call, file: str) -> Asset:
    try:
        arguments = [ast.literal_eval(argument) for argument in call.args]
        keywords = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    except ValueError as error:
        raise InputError(f"{file}:{call.lineno}: the arguments of Asset must be literals.") from error
    try:
        return Asset(*arguments, **keywords)
    except (TypeError, ValueError) as error:
        raise InputError(f"{file}:{call.lineno}: {error}.") from error
