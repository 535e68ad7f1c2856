"""From the path of a model, a folder or an app to what the interface should show."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from assetgen.asset.layout import has_cases_file
from assetgen.compatibility.apps.app import is_package, read_package, read_project
from assetgen.errors import InputError
from assetgen.operations.selection import model_files_in
from assetgen.ptl.full import read_either
from assetgen.ptl.model import open_model
from assetgen.runs.plan import takes_given_inputs
from assetgen.system.cache import cache_folder
from assetgen.system.files import write_atomically


@dataclass(frozen=True)
class Opening:
    files: list[Path]
    runtimes: list[str]  # empty unless it is an app
    remarks: list[str]  # about the app itself


def open_path(path: Path) -> Opening:
    app = read_package(path) if is_package(path) else read_project(path) if path.is_dir() else None
    if app is None:
        with open_model(path, read_either):
            return Opening([path], [], [])
    if not app.platforms:
        return Opening(model_files_in(path, or_full=True), [], [])
    if not app.models:
        raise InputError(f"There is no model in {path}.")
    platforms = sorted({each.platform for each in app.dependencies} or app.platforms)
    libraries = [each for platform in platforms for each in app.libraries(platform)]
    remarks = [f"{each.source}: {each}" for each in app.findings]
    remarks += [each.assumption or f"{each.runtime}, from {each.source}." for each in libraries]
    files = [file if data is None else _unpacked(file.name, data) for file, data in app.models.items()]
    return Opening(files, [each.runtime for each in libraries], remarks)


def _unpacked(name: str, data: bytes) -> Path:
    file = cache_folder() / "unpacked" / hashlib.sha256(data).hexdigest()[:12] / name
    write_atomically(file, data)
    return file


def inputs_for(files: Sequence[Path], inputs: Sequence[Path]) -> Sequence[Path]:
    """Inputs last through many runs, and so must not replace a model's own cases as `--input` would."""
    for file in files if inputs else ():
        with open_model(file) as model:
            if not has_cases_file(file) and takes_given_inputs(model):
                return inputs
    return ()
