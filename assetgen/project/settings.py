"""`assetgen.toml`, or `[tool.assetgen]` in `pyproject.toml`: what a team would repeat on every command."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from assetgen.asset.layout import FailingOutcome
from assetgen.documents.json_files import parse
from assetgen.documents.toml_files import read_toml
from assetgen.errors import InputError, did_you_mean
from assetgen.project.workspace import Workspace
from assetgen.system.files import read_text

FILE_NAME = "assetgen.toml"

LargeFiles = Literal["lfs", "git", "ignore"]
_Text = Annotated[str, Meta(min_length=1)]


class KnownFailure(Struct, frozen=True, kw_only=True):
    """A fault of some devices that a team accepts. `device` and `case` are globs."""

    device: _Text = "*"
    case: _Text
    reason: _Text
    outcome: FailingOutcome | None = None  # the only one excused
    flaky: bool = False  # a pass is not unexpected

    def applies_to(self, device: str, asset: str, case: str) -> bool:
        return fnmatchcase(device, self.device) and fnmatchcase(f"{asset}::{case}", self.case)


class _Keys(Struct, rename="kebab"):
    modules: tuple[_Text, ...] | _Text = ()
    builtin: bool = True
    production: _Text | None = None
    selected_ops: _Text | None = None
    libraries: tuple[_Text, ...] | _Text = ()
    runtimes: tuple[_Text, ...] | _Text = ()
    devices: tuple[_Text, ...] | _Text = ()
    large_files: LargeFiles | None = None
    known_failures: tuple[KnownFailure, ...] = ()


@dataclass(frozen=True)
class Project:
    """The settings in force. Its paths are relative to the current folder."""

    file: Path | None = None
    workspace: Workspace = Workspace(Path())  # noqa: RUF009 (it is frozen)
    modules: tuple[Path, ...] = ()
    builtin: bool = True
    production: Path | None = None
    runtimes: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()
    large_files: LargeFiles | None = None
    known_failures: tuple[KnownFailure, ...] = ()
    selected_ops: Path | None = None
    libraries: tuple[Path, ...] = ()  # of custom operators

    @property
    def run_devices(self) -> tuple[str, ...]:
        return self.devices or ("host",)


def find_project(start: Path = Path()) -> Project:
    """The settings in the nearest file, from `start` upwards, or else the defaults."""
    try:
        depth = len(start.resolve().parents)
    except OSError:  # the current folder is gone
        return Project()
    for steps in range(depth + 1):
        if project := read_project(start.joinpath(*[".."] * steps)):
            return project
    return Project()


def read_project(folder: Path) -> Project | None:
    """The settings in this very folder, if it has any."""
    for file in (folder / FILE_NAME, folder / "pyproject.toml"):
        table = _read_table(file) if os.path.isfile(file) else None  # noqa: PTH113 (it never raises)
        if table is not None:
            return _project(file, _parse_keys(file, table))
    return None


def _read_table(file: Path) -> Any:
    """None for a `pyproject.toml` that says nothing of assetgen, whatever else is wrong with it."""
    is_ours = file.name == FILE_NAME
    text = read_text(file) if is_ours or os.access(file, os.R_OK) else ""
    if not is_ours and "assetgen" not in text:
        return None
    try:
        document = read_toml(file)
    except InputError:
        if is_ours or "tool.assetgen" in text:
            raise
        return None
    tools = document.get("tool")
    table = tools.get("assetgen") if isinstance(tools, dict) else None
    return document if is_ours and (table is None or len(document) > 1) else table


def _parse_keys(file: Path, table: Any) -> _Keys:
    try:
        _refuse_unknown_keys(table, _Keys)
        failures = table.get("known-failures") if isinstance(table, dict) else None
        for entry in failures if isinstance(failures, list) else ():
            _refuse_unknown_keys(entry, KnownFailure)
        keys = parse(table, _Keys)
    except ValueError as error:
        raise InputError(
            f"Cannot use {file}: {str(error).replace('`$.', '`').rstrip('.')}{_end(error)}"
        ) from error
    for known in keys.known_failures:
        if "::" not in known.case and "*" not in known.case:
            raise InputError(f"Cannot use {file}: write the case {known.case!r} as ASSET::CASE.")
    return keys


def _end(error: ValueError) -> str:
    return "" if str(error).endswith("?") else "."


def _refuse_unknown_keys(table: Any, layout: type[Struct]) -> None:
    known = [field.encode_name for field in structs.fields(layout)]
    for key in table if isinstance(table, dict) else ():
        if key not in known:
            place = " in [[known-failures]]" if layout is KnownFailure else ""
            advice = did_you_mean(key, known) or f" The keys are {', '.join(known)}"
            raise ValueError(f"there is no key {key!r}{place}.{advice}")


def _project(file: Path, keys: _Keys) -> Project:
    def path(text: str) -> Path:
        return file.parent / os.path.expanduser(text)  # noqa: PTH111 (Path's own raises for an unknown user)

    def runtime(name: str) -> str:
        return str(path(name)) if name.endswith(".json") else name

    def device(device_id: str) -> str:
        kind, _, python = device_id.partition(":")
        return f"host:{path(python).absolute()}" if kind == "host" and os.sep in python else device_id

    return Project(
        file=file,
        workspace=Workspace(file.parent),
        modules=tuple(map(path, _several(keys.modules))),
        builtin=keys.builtin,
        production=path(keys.production) if keys.production else None,
        runtimes=tuple(map(runtime, _several(keys.runtimes))),
        devices=tuple(map(device, _several(keys.devices))),
        large_files=keys.large_files,
        known_failures=keys.known_failures,
        selected_ops=path(keys.selected_ops) if keys.selected_ops else None,
        libraries=tuple(map(path, _several(keys.libraries))),
    )


def _several(value: Sequence[str] | str) -> Sequence[str]:
    return [value] if isinstance(value, str) else value
