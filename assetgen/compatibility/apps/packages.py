"""Reads PyTorch's libraries out of CocoaPods, and out of Flutter and React Native packages."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlparse

from assetgen.compatibility.apps.dependency import Dependency, line_at
from assetgen.compatibility.apps.gradle.project import SUFFIXES, read_gradle
from assetgen.system.files import read_text

_PLATFORMS = ("android", "ios")
_LOCKED_POD = re.compile(r"^ {2}- \"?LibTorch(-Lite)?(?:-Nightly)?(?:/\w+)? \((\d[\d.]*)\)", re.MULTILINE)
_WANTED_POD = re.compile(
    r"""^[ \t]*(?:pod|\w+(?:\.\w+)?\.dependency)[ \t(]+["']LibTorch(-Lite)?(?:/\w+)?["']"""
    r"""(?:\s*,\s*["'](~>|=)? ?(\d[\d.]*)["'](?!\s*,\s*["']))?""",
    re.MULTILINE,
)
_FLUTTER_PACKAGE = re.compile(
    r"^[ \t]+(\w+):(?:[ \t]*\r?\n[ \t]+path:[ \t]*[\"']?([^\"'#\r\n]+))?", re.MULTILINE
)
_NODE_PACKAGE = re.compile(r'"(react-native-[\w-]+)"\s*:\s*"([^"\n]*)"')
_FLUTTER_PACKAGES_WITH_THE_FULL_LIBRARY = ("pytorch_lite",)
_CORE_PACKAGE = "react-native-pytorch-core"
# What the releases of that package that were examined depend on.
_CORE_VERSIONS = {
    r"[~^]?0\.1\.3": {"android": "1.10.0", "ios": "1.10.0"},
    r"[~^]?0\.2\.\d+": {"android": "1.12.2", "ios": "1.12.0"},
}


def read_pods(file: Path) -> Iterator[Dependency]:
    """From a `Podfile.lock`, or else what a `Podfile` or a podspec asks for."""
    text, folders = read_text(file), (file.parent,)
    for found in _LOCKED_POD.finditer(text):
        source = f"{file}:{line_at(text, found.start())}"
        yield Dependency("ios", found[2], not found[1], source, folders=folders)
    if file.with_name("Podfile.lock").exists():
        return
    for found in _WANTED_POD.finditer(text):
        lite, operator, version = found.groups()
        if operator == "~>":  # the last number may rise
            version = version.rpartition(".")[0] + ".+"
        doubt = "" if version else "Its version is not spelled out; `pod install` records it."
        source = f"{file}:{line_at(text, found.end())}"
        yield Dependency("ios", version, not lite, source, doubt, folders=folders)


def read_flutter(pubspec: Path) -> Iterator[Dependency]:
    return _for_the_app_in(pubspec.parent, _flutter_libraries(pubspec, set()))


def read_react_native(manifest: Path) -> Iterator[Dependency]:
    return _for_the_app_in(manifest.parent, _react_native_libraries(manifest))


def _for_the_app_in(project: Path, libraries: Iterable[Dependency]) -> Iterator[Dependency]:
    return (replace(library, folders=(project / library.platform,)) for library in libraries)


def _flutter_libraries(pubspec: Path, seen: set[Path]) -> Iterator[Dependency]:
    if not pubspec.is_file() or pubspec.resolve() in seen:
        return
    seen.add(pubspec.resolve())
    text = read_text(pubspec)
    for found in _FLUTTER_PACKAGE.finditer(text):
        name, path = found.groups()
        libraries = []
        if path:
            folder = pubspec.parent / path.strip()
            libraries = [*_read_package(folder), *_flutter_libraries(folder / "pubspec.yaml", seen)]
        if not libraries and ("pytorch" in name or "torch_mobile" in name):
            source = f"{pubspec}:{line_at(text, found.start())}"
            doubt = f"The package {name} is not here; `flutter pub get` fetches it."
            is_full = name in _FLUTTER_PACKAGES_WITH_THE_FULL_LIBRARY
            libraries = list(_read_package(_flutter_folder(pubspec.parent, name)))
            libraries = libraries or [
                Dependency(platform, None, is_full, source, doubt) for platform in _PLATFORMS
            ]
        yield from libraries


def _react_native_libraries(manifest: Path) -> Iterator[Dependency]:
    text = read_text(manifest)
    for found in _NODE_PACKAGE.finditer(text):
        name, wanted = found.groups()
        if "pytorch" not in name:
            continue
        kind, _, path = wanted.partition(":")
        folder = manifest.parent / (path if kind in ("file", "link") else f"node_modules/{name}")
        if installed := list(_read_package(folder)):
            yield from installed
            continue
        known = [versions for pattern, versions in _CORE_VERSIONS.items() if re.fullmatch(pattern, wanted)]
        versions = known[0] if known and name == _CORE_PACKAGE else {}
        doubt = "" if versions else f"The package {name} is not here; `npm install` fetches it."
        source = f"{manifest}:{line_at(text, found.start())}"
        for platform in _PLATFORMS:
            yield Dependency(platform, versions.get(platform), False, source, doubt)


def _flutter_folder(project: Path, package: str) -> Path | None:
    index = project / ".dart_tool" / "package_config.json"
    try:
        packages = json.loads(read_text(index))["packages"] if index.is_file() else []
        roots = (entry["rootUri"] for entry in packages if entry["name"] == package)
        return next((index.parent / unquote(urlparse(root).path) for root in roots), None)
    except (AttributeError, KeyError, TypeError, ValueError):
        return None  # the report then names the command that writes the index again


def _read_package(folder: Path | None) -> Iterator[Dependency]:
    if folder:
        android = sorted(folder.glob("android/*"))
        yield from read_gradle([file for file in android if file.name.endswith(SUFFIXES)]).dependencies
        for podspec in (*folder.glob("*.podspec"), *folder.glob("ios/*.podspec")):
            yield from read_pods(podspec)
