"""Where generated files go: the workspace, a plain folder, or a PyTorch checkout."""

from dataclasses import dataclass
from pathlib import Path

from assetgen.errors import InputError
from assetgen.workspace import Workspace

_CHECKOUT_FOLDERS = {"android": "android/pytorch_android/src/androidTest/assets", "ios": "ios/TestApp/models"}
_CHECKOUT_REPORTS = "test/mobile/model_test"


@dataclass(frozen=True)
class Folder:
    path: Path

    def folder(self, platform: str) -> Path:
        return self.path


@dataclass(frozen=True)
class Checkout:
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
        """None for a platform that upstream has no place for."""
        return self.root / _CHECKOUT_FOLDERS[platform] if platform in _CHECKOUT_FOLDERS else None


Destination = Workspace | Folder | Checkout
