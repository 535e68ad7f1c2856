"""An app's libraries, models and faults, from its project folder or from its package."""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path

from assetgen.compatibility.apps.dependency import Dependency
from assetgen.compatibility.findings import Finding
from assetgen.system.files import LargeFile

PACKAGES = {".apk": "android", ".aab": "android", ".ipa": "ios"}


@dataclass
class App:
    path: Path
    platforms: list[str] = field(default_factory=list)  # empty for a folder that is no app's
    dependencies: list[Dependency] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # Each with its content if it is in a package, and with None if it is a file of its own.
    models: dict[Path, bytes | LargeFile | None] = field(default_factory=dict)
    has_torchvision: bool = False  # the native library, with operators such as `nms`
    library_sizes: dict[str, int] = field(default_factory=dict)  # in bytes, of those that it holds as files

    @property
    def all_libraries(self) -> list[Dependency]:
        return [library for platform in self._platforms_in_use for library in self.libraries(platform)]

    def libraries_for(self, model: Path) -> list[list[Dependency]]:
        """The libraries of each app and variant that ships the model, going by whose folders are nearest."""
        builds = [build for platform in self._platforms_in_use for build in self._builds(platform)]
        nearness = [self._nearness(model, build[0]) for build in builds]
        nearest = [build for build, near in zip(builds, nearness, strict=True) if near == max(nearness)]
        source_sets = {inner for outer, inner in itertools.pairwise(model.parts) if outer == "src"}
        of_its_variant = [build for build in nearest if source_sets & set(build[0].variant.split())]
        return of_its_variant or nearest

    def libraries(self, platform: str) -> list[Dependency]:
        return [library for build in self._builds(platform) for library in build]

    def _builds(self, platform: str) -> list[list[Dependency]]:
        """For each app and variant: its newest lite library, its newest full one, or both."""
        builds: dict[Hashable, dict[bool, Dependency]] = {}
        for library in sorted(self.dependencies, key=lambda library: library.is_full):
            if library.platform == platform:
                kinds = builds.setdefault((library.folders[:1], library.variant), {})
                rival = kinds.setdefault(library.is_full, library)
                kinds[library.is_full] = max(rival, library, key=lambda candidate: candidate.order)
        none = Dependency(platform, None, False, "", "No PyTorch library was found in it.")
        return [list(kinds.values()) for kinds in builds.values()] or [[none]]

    def _nearness(self, model: Path, library: Dependency) -> int:
        """How many of the folders around the model are around one of the library's too."""
        folders = library.folders or (self.path / library.platform,)
        return max(len(set(model.parents) & {folder, *folder.parents}) for folder in folders)

    @property
    def _platforms_in_use(self) -> list[str]:
        return sorted({library.platform for library in self.dependencies} or set(self.platforms))


def read_app(path: Path) -> App | None:
    """None for anything but an app's package or project folder."""
    # The readers are imported here, so that `check` of a plain model starts without them.
    if is_package(path):
        from assetgen.compatibility.apps.from_package import read_package

        return read_package(path)
    if not path.is_dir():
        return None
    from assetgen.compatibility.apps.from_project import read_project

    app = read_project(path)
    return app if app.platforms else None


def is_package(path: Path) -> bool:
    return path.suffix.lower() in PACKAGES and path.is_file()
