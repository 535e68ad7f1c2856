"""Reads an app from its project folder."""

import os
import re
from dataclasses import replace
from pathlib import Path

from assetgen.compatibility.apps import libraries, packages, packaging, sources
from assetgen.compatibility.apps.app import App
from assetgen.compatibility.apps.dependency import Dependency, without_comments
from assetgen.compatibility.apps.from_package import add_library, read_members
from assetgen.compatibility.apps.gradle import project as gradle
from assetgen.compatibility.apps.walking import list_project
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.ptl.finding import is_model
from assetgen.system.files import read_bytes, read_text

_IF_SKIPPED = "If it should be a model or a build script, restore it and check again."
_PROJECT_FILES = (*gradle.SCRIPTS, "Podfile", "Podfile.lock", "pubspec.yaml", "project.pbxproj")
_TORCHVISION = re.compile(r"torchvision_ops|LibTorchvision")


def read_project(folder: Path) -> App:
    contents = list_project(folder)
    app = App(folder, _platforms_of(folder, contents.files))
    if not app.platforms:
        return app
    settings, keep_rules, code = [], [], {}
    from_packages: list[Dependency] = []
    for file in contents.files:
        name = file.rpartition(os.sep)[2]
        is_source = name.endswith(sources.SUFFIXES)
        if name.endswith(gradle.SUFFIXES) or (is_source and ("buildSrc" in file or "build-logic" in file)):
            settings.append(Path(file))
            app.has_torchvision |= bool(_TORCHVISION.search(read_text(Path(file))))
        elif is_source:
            if sources.is_of_interest(_read_source(file)):
                code[Path(file)] = without_comments(read_text(Path(file)))
        elif name in ("Podfile", "Podfile.lock"):
            app.dependencies += packages.read_pods(Path(file))
            app.has_torchvision |= bool(_TORCHVISION.search(read_text(Path(file))))
        elif name == "pubspec.yaml":
            from_packages += packages.read_flutter(Path(file))
        elif name == "package.json":
            from_packages += packages.read_react_native(Path(file))
        elif packaging.holds_keep_rules(name):
            keep_rules.append(Path(file))
        elif libraries.ANDROID_LIBRARY.match(name):
            add_library(app, read_bytes(Path(file)), file)
        elif name.endswith(".aar"):
            read_members(app, Path(file), "android")
        elif is_model(file, or_full=True):
            app.models[Path(file)] = None
    _add_gradle_apps(app, settings, from_packages, keep_rules)
    for path, text in code.items():
        declared = [library for build in app.libraries_for(path) for library in build if library.source]
        app.findings += sources.check_source(path, text, declared, code)
    for file, kind in contents.skipped.items():
        message = f"It is {kind}, and was skipped."
        app.findings.append(Finding(Code.NOT_READ, Severity.WARNING, message, _IF_SKIPPED, source=file))
    return app


def _add_gradle_apps(
    app: App, settings: list[Path], from_packages: list[Dependency], keep_rules: list[Path]
) -> None:
    found = gradle.read_gradle(settings, from_packages)
    app.findings += packaging.check_gradle_apps(found, keep_rules)
    # A library that lies in the project as a file belongs to the app around it.
    for index, library in enumerate(app.dependencies):
        if not library.folders:
            around = [folder for folder in found.folders if Path(library.source).is_relative_to(folder)]
            app.dependencies[index] = replace(library, folders=tuple(around[-1:]))
    app.dependencies += found.dependencies
    for library in from_packages:
        if not any(folder.is_relative_to(library.folders[0]) for folder in found.folders):
            app.dependencies.append(library)


def _platforms_of(folder: Path, files: list[str]) -> list[str]:
    """Empty for a folder that is no app's. Without Xcode's files, an app is taken to be for Android."""
    names = {file.rpartition(os.sep)[2] for file in files}
    if not any(name.endswith(_PROJECT_FILES) for name in names) and not _has_react_native(folder):
        return []
    if names.isdisjoint({"Podfile", "Podfile.lock", "project.pbxproj"}):
        return ["android"]
    return ["android", "ios"] if any(name.endswith(gradle.SCRIPTS) for name in names) else ["ios"]


def _has_react_native(folder: Path) -> bool:
    manifest = folder / "package.json"
    return manifest.is_file() and "react-native" in read_text(manifest)


def _read_source(file: str) -> bytes:
    try:
        with open(file, "rb", buffering=0) as stream:  # noqa: PTH123
            return stream.read()
    except OSError:
        return read_bytes(Path(file))  # which says why
