"""Reads an app from its APK, AAB or IPA, and a library from its AAR."""

import zipfile
from pathlib import Path

from assetgen.compatibility.apps import libraries, packaging
from assetgen.compatibility.apps.app import PACKAGES, App
from assetgen.errors import InputError
from assetgen.ptl.archive import ZIP_FAULTS
from assetgen.ptl.finding import HEAD_BYTES, holds_a_model, may_be_a_model
from assetgen.system.files import set_aside

MAX_ENTRIES = 200_000
MAX_MEMBER_BYTES = 2 << 30
MAX_LIBRARY_BYTES = 1 << 30  # a library is searched in memory
MAX_READ_BYTES = 8 << 30


def read_package(path: Path) -> App:
    platform = PACKAGES[path.suffix.lower()]
    app = App(path, [platform])
    read_members(app, path, platform)
    return app


def read_members(app: App, path: Path, platform: str) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            entries, budget = archive.infolist(), MAX_READ_BYTES
            if len(entries) > MAX_ENTRIES:
                raise InputError(f"Cannot use {path}: it has more than {MAX_ENTRIES:,} entries.")
            app.findings += packaging.check_abis(path, archive.namelist())
            for entry in entries:
                name, place = entry.filename, f"{path}!/{entry.filename}"
                if entry.is_dir() or name.startswith("__MACOSX/"):
                    continue
                with archive.open(entry) as stream:
                    head = stream.read(HEAD_BYTES)
                app.has_torchvision |= "torchvision" in name and name.endswith(".so")
                is_library = libraries.ANDROID_LIBRARY.search(name)
                is_binary = platform == "ios" and head.startswith(libraries.MACH_O)
                if not (is_library or is_binary or may_be_a_model(name, head)):
                    continue
                if (is_library or is_binary) and entry.file_size > MAX_LIBRARY_BYTES:
                    raise InputError(
                        f"Cannot use {path}: the library {name} unpacks to more than "
                        f"{MAX_LIBRARY_BYTES >> 30} GiB."
                    )
                budget -= entry.file_size
                if entry.file_size > MAX_MEMBER_BYTES or budget < 0:
                    raise InputError(
                        f"Cannot use {path}: {name} unpacks to more than {MAX_MEMBER_BYTES >> 30} GiB, "
                        f"or its models and libraries to more than {MAX_READ_BYTES >> 30} GiB."
                    )
                with archive.open(entry) as stream:
                    data = set_aside(stream, entry.file_size, Path(place))
                if is_library:
                    add_library(app, bytes(data), place)
                elif is_binary:
                    if library := libraries.identify(bytes(data), place, platform):
                        app.dependencies.append(library)
                        app.library_sizes[place] = len(data)
                elif holds_a_model(name, data):
                    app.models[Path(place)] = data
    except ZIP_FAULTS as error:
        raise InputError(f"Cannot use {path}: it is no zip, or is cut off or damaged ({error}).") from error


def add_library(app: App, library: bytes, source: str) -> None:
    app.dependencies += filter(None, [libraries.identify(library, source, "android")])
    app.findings += libraries.check_alignment(library, source)
    app.library_sizes[source] = len(library)
