"""Converts the plain paths and strings that callers give into the values that the operations take."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from assetgen.errors import InputError
from assetgen.project.settings import Project, find_project
from assetgen.project.workspace import Workspace

AnyPath: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = AnyPath | Iterable[AnyPath]
Texts: TypeAlias = str | Iterable[str]

_LONGEST_TIMEOUT = 1_000_000


def as_texts(values: Texts) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


def as_paths(values: Paths) -> tuple[Path, ...]:
    return tuple(map(Path, [values] if isinstance(values, str | os.PathLike) else values))


def as_path(value: AnyPath | None) -> Path | None:
    return None if value is None else Path(value)


def as_targets(values: Iterable[Paths]) -> list[str]:
    """A string may be the name of a set or an asset. A path object is always a path."""
    flat = (each for value in values for each in ([value] if isinstance(value, str | os.PathLike) else value))
    return [each if isinstance(each, str) else os.path.join(".", each) for each in flat]  # noqa: PTH118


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
) -> Project:
    """Return the nearest project file's settings, overridden by the arguments that are given here."""
    project = find_project()
    return replace(
        project,
        workspace=project.workspace if workspace is None else Workspace(Path(workspace)),
        modules=as_paths(modules) or project.modules,
        builtin=project.builtin if builtin is None else builtin,
        production=as_path(production) or project.production,
        runtimes=as_texts(runtimes) or project.runtimes,
        devices=as_texts(devices) or project.devices,
    )
