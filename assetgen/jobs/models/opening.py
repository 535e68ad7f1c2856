"""From the path of a model, a folder or an app to what the interface should show."""

import contextlib
import hashlib
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from assetgen.compatibility.apps.app import App, read_app
from assetgen.errors import InputError
from assetgen.jobs.models.apps import app_named_by
from assetgen.jobs.selection import model_files_in, select_files
from assetgen.project.workspace import Workspace
from assetgen.ptl.full import read_either
from assetgen.ptl.model import open_model
from assetgen.system.cache import cache_folder
from assetgen.system.files import sha256_of, write_atomically

_UNPACKED_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class OpenApp:
    app: App  # without the bytes of its models
    places: Mapping[Path, Sequence[Path]]  # where a file lies in the app, with its copies for other platforms

    @property
    def runtimes(self) -> list[str]:
        return list(dict.fromkeys(library.runtime for library in self.app.all_libraries))

    def runtimes_given(self, of_project: Sequence[str] | None) -> Sequence[str]:
        """As in `check`, the project's runtimes serve for an app that shows none of its own."""
        return of_project if of_project and not self.app.dependencies else self.runtimes


@dataclass(frozen=True)
class Opening:
    files: list[Path]
    app: OpenApp | None = None
    remarks: Sequence[str] = ()  # about the app itself


def open_path(path: Path) -> Opening:
    if app := read_app(path):
        return _open_app(app)
    if path.is_dir():
        return Opening(model_files_in(path, or_full=True))
    with open_model(path, read_either):
        return Opening([path])


def open_targets(targets: Sequence[str], workspace: Workspace) -> Opening:
    """Read the targets of a command line as `check` does: one may be an app."""
    for target in targets:
        if app := app_named_by(target, workspace):
            if len(targets) > 1:
                raise InputError(f"{target} is an app, which is opened with its own runtime; name only it.")
            return _open_app(app)
    return Opening(select_files(targets, workspace))


def _open_app(app: App) -> Opening:
    if not app.models:
        raise InputError(f"There is no model in {app.path}.")
    remarks = [f"{finding.source}: {finding}" for finding in app.findings]
    remarks += [
        library.assumption or f"{library.runtime}, from {library.source}." for library in app.all_libraries
    ]
    places, copies = {}, dict[tuple[str, str], list[Path]]()
    for place, data in app.models.items():
        file = (place if data is None else _unpacked(place.name, bytes(data))).absolute()
        # Only one of several equal files is shown, so they share one list of places.
        places[file] = copies.setdefault((file.name, sha256_of(file)), [])
        places[file].append(place)
    return Opening(list(places), OpenApp(replace(app, models={}), places), remarks)


def _unpacked(name: str, data: bytes) -> Path:
    file = cache_folder() / "unpacked" / hashlib.sha256(data).hexdigest()[:12] / name
    write_atomically(file, data)
    _prune_unpacked(file.parents[1])
    return file


def _prune_unpacked(folder: Path) -> None:
    """Opening an app writes its models again, so an old one belongs to none that is still looked at."""
    with contextlib.suppress(OSError):  # another command may be pruning too
        for entry in folder.iterdir():
            if time.time() - entry.stat().st_mtime > _UNPACKED_SECONDS:
                shutil.rmtree(entry)
