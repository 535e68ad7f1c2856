"""Converts the plain paths and strings that callers give into the values that the jobs work with."""

import contextlib
import json
import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from assetgen.asset.description import PLATFORMS
from assetgen.errors import InputError
from assetgen.project.settings import Project, find_project, read_project
from assetgen.project.workspace import Workspace
from assetgen.system.custom_operators import use_libraries

AnyPath: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = AnyPath | Iterable[AnyPath]
Texts: TypeAlias = str | Iterable[str]

_LONGEST_TIMEOUT = 1_000_000


def as_texts(values: Texts) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


def as_paths(values: Paths) -> tuple[Path, ...]:
    return tuple(map(Path, [values] if isinstance(values, str | os.PathLike) else values))


def as_values(values: Paths) -> tuple[Path, ...]:
    """A model's inputs or expected outputs, each of which is a file or else JSON."""
    return tuple(map(_as_value, [values] if isinstance(values, str | os.PathLike) else values))


def _as_value(value: AnyPath) -> Path:
    """A path would tidy the slashes in JSON's text, so they are written as escapes."""
    if isinstance(value, str) and "/" in value and not os.path.exists(value):  # noqa: PTH110 (it never raises)
        with contextlib.suppress(RecursionError, ValueError):
            return Path(json.dumps(json.loads(value)).replace("/", r"\u002f"))
    return Path(value)


def as_path(value: AnyPath | None) -> Path | None:
    return None if value is None else Path(value)


def as_targets(values: Iterable[Paths]) -> list[str]:
    """A string may be the name of a set or an asset. A path object is always a path."""
    targets = []
    for value in values:
        if isinstance(value, str):
            targets.append(value)
        elif isinstance(value, os.PathLike):
            targets.append(os.path.join(".", value))  # noqa: PTH118 (a Path would drop the dot)
        else:
            targets += as_targets(value)
    return targets


def require_platforms(platforms: Texts) -> tuple[str, ...]:
    named = as_texts(platforms)
    for platform in named:
        require_choice("platform", platform, PLATFORMS)
    return named


def require_timeout(seconds: float) -> float:
    if not 0 < seconds <= _LONGEST_TIMEOUT:  # written so that NaN fails too
        raise InputError(f"A timeout must be above 0, and at most a million seconds, not {seconds}.")
    return seconds


def open_project(
    workspace: AnyPath | None = None,
    *,
    modules: Paths = (),
    builtin: bool | None = None,
    production: AnyPath | None = None,
    runtimes: Texts = (),
    devices: Texts = (),
    selected_ops: AnyPath | None = None,
) -> Project:
    """Return the project file's settings, overridden by the arguments that are given here.

    The file is the one in `workspace`, or else the nearest one from the current folder upwards. Its
    libraries of custom operators come into force.
    """
    project = (None if workspace is None else read_project(Path(workspace))) or find_project()
    use_libraries(project.libraries)
    from_environment = filter(None, os.environ.get("ASSETGEN_MODULES", "").split(os.pathsep))
    return replace(
        project,
        workspace=project.workspace if workspace is None else Workspace(Path(workspace)),
        modules=as_paths(modules) or as_paths(from_environment) or project.modules,
        builtin=project.builtin if builtin is None else builtin,
        production=as_path(production) or project.production,
        runtimes=as_texts(runtimes) or project.runtimes,
        devices=as_texts(devices) or project.devices,
        selected_ops=as_path(selected_ops) or project.selected_ops,
    )


def require_choice(noun: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"There is no {noun} {value!r}; choose from {', '.join(choices)}.")
