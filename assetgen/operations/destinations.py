"""Where generated files go: the workspace, a plain folder, or a PyTorch checkout."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from assetgen.errors import InputError
from assetgen.workspace import TEMPORARY_SUFFIX, AssetSet, Workspace, ignore_in_git

_CHECKOUT_FOLDERS = {"android": "android/pytorch_android/src/androidTest/assets", "ios": "ios/TestApp/models"}
_CHECKOUT_REPORTS = "test/mobile/model_test"


class Destination(Protocol):
    def folder(self, platform: str) -> Path | None:
        """None where the platform has no place."""

    def prepare(self, asset_set: AssetSet) -> None:
        """Called once a set is about to get a file."""


@dataclass(frozen=True)
class InWorkspace:
    workspace: Workspace

    def folder(self, platform: str) -> Path:
        return self.workspace.folder(platform)

    def prepare(self, asset_set: AssetSet) -> None:
        if asset_set.temporary:
            ignore_in_git(self.workspace.assets, f"*{TEMPORARY_SUFFIX}.ptl")


@dataclass(frozen=True)
class InFolder:
    path: Path

    def folder(self, platform: str) -> Path:
        return self.path

    def prepare(self, asset_set: AssetSet) -> None:
        pass


@dataclass(frozen=True)
class InCheckout:
    root: Path

    def __post_init__(self) -> None:
        if not self.root.is_dir():
            raise InputError(f"The PyTorch checkout {self.root} is not a folder.")

    @property
    def production_file(self) -> Path:
        return self.root / _CHECKOUT_REPORTS / "model_ops.yaml"

    @property
    def coverage_file(self) -> Path:
        return self.root / _CHECKOUT_REPORTS / "coverage.yaml"

    def folder(self, platform: str) -> Path | None:
        return self.root / _CHECKOUT_FOLDERS[platform] if platform in _CHECKOUT_FOLDERS else None

    def prepare(self, asset_set: AssetSet) -> None:
        pass
