"""`assets/manifest.json`: every revision of every stored asset."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from assetgen.asset.description import PLATFORMS
from assetgen.documents.json_files import lay_out, open_document, parse
from assetgen.storage.layout import ManifestLayout

FORMAT_VERSION = 1
FILE_NAME = "manifest.json"
LARGEST_IN_GIT = 5_000_000

# Names become paths, so they hold no separator and cannot be `..`.
SAFE_NAME = re.compile(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]*")


@dataclass
class Revision:
    number: int
    sha256: str
    size: int
    date: str  # ISO 8601, in UTC
    reason: str
    torch: str | None = None  # unknown for a file that assetgen did not make
    bytecode_version: int | None = None  # unknown for a file that is no model
    operator_version: int | None = None
    runtimes: list[str] = field(default_factory=list)  # those that it was checked against
    source_digest: str | None = None
    history_file: str | None = None  # set once its bytes are in the history
    cases: list[str] = field(default_factory=list)
    operators: list[str] = field(default_factory=list)

    @property
    def made(self) -> datetime:
        return datetime.fromisoformat(self.date.replace("Z", "+00:00")).astimezone()

    @property
    def is_in_git(self) -> bool:
        return self.size <= LARGEST_IN_GIT


@dataclass
class StoredAsset:
    current: dict[str, int] = field(default_factory=dict)  # a revision's number for each platform
    revisions: list[Revision] = field(default_factory=list)

    def find(self, number: int) -> Revision | None:
        return next((revision for revision in self.revisions if revision.number == number), None)

    def platforms_of(self, revision: Revision) -> list[str]:
        return [platform for platform, number in self.current.items() if number == revision.number]

    @property
    def current_revisions(self) -> list[Revision]:
        """Newest first. Platforms differ after only one of them has been regenerated."""
        return [revision for revision in reversed(self.revisions) if self.platforms_of(revision)]


def to_document(assets: Mapping[str, StoredAsset]) -> dict[str, Any]:
    document: dict[str, Any] = lay_out({"format": FORMAT_VERSION, "assets": assets}, ManifestLayout)
    return document


def dump_manifest(assets: Mapping[str, StoredAsset]) -> bytes:
    return (json.dumps(to_document(dict(sorted(assets.items()))), indent=1) + "\n").encode()


def load_manifest(file: Path) -> dict[str, StoredAsset]:
    if not file.exists():
        return {}
    with open_document(file, FORMAT_VERSION, "restore it from version control") as document:
        entries = parse(document, ManifestLayout).assets
        return {_safe(name): _sound(parse(entries[name], StoredAsset)) for name in sorted(entries)}


def _sound(asset: StoredAsset) -> StoredAsset:
    asset.revisions.sort(key=lambda revision: revision.number)
    numbers = [revision.number for revision in asset.revisions]
    if len(set(numbers)) < len(numbers):
        raise ValueError("two revisions have one number")
    for platform, number in asset.current.items():
        if platform not in PLATFORMS or number not in numbers:
            raise ValueError(f"there is no revision {number} for a platform {platform}")
    for revision in asset.revisions:
        if revision.history_file is not None:
            _safe(revision.history_file)
        _ = revision.made  # raises for a bad date
    return asset


def _safe(name: str) -> str:
    if not SAFE_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a file name")
    return name
