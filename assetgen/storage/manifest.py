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

FORMAT_VERSION = 2  # it is written as 1 while no revision has cases beside it, so older releases can read it
FILE_NAME = "manifest.json"
LARGEST_IN_GIT = 5_000_000

# Names become paths, so they hold no separator and cannot be `..`.
SAFE_NAME = re.compile(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]*")


@dataclass
class Extraction:
    """How an asset was made from a model. A file's path starts with a dot, at the workspace's root."""

    model: str  # a file, or the name of a stored asset
    inputs: list[str] = field(default_factory=list)  # files or JSON
    case: str | None = None
    method: str | None = None
    layers: list[int] = field(default_factory=list)
    most_bytes: int | None = None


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
    replaced: str | None = None  # when another revision took its place
    data_files: dict[str, str] = field(default_factory=dict)  # that its build read, with their digests
    cases_sha256: str | None = None  # of the cases beside a model that was added as a finished file
    cases_size: int = 0
    extraction: Extraction | None = None

    @property
    def digests(self) -> tuple[str, str | None]:
        return self.sha256, self.cases_sha256

    @property
    def made(self) -> datetime:
        return _moment(self.date)

    @property
    def is_in_git(self) -> bool:
        """Whether it is small enough to be there whatever the `large-files` setting says."""
        return max(self.size, self.cases_size) <= LARGEST_IN_GIT


@dataclass(frozen=True)
class AbsentRevision:
    """A revision that cannot be run on this machine."""

    file: Path
    revision: Revision
    reason: str
    is_fault: bool  # it should have been here

    @property
    def case_names(self) -> list[str]:
        has_cases = self.revision.torch or self.revision.cases_sha256
        return self.revision.cases if has_cases else ["forward"]


@dataclass
class StoredAsset:
    current: dict[str, int] = field(default_factory=dict)  # a revision's number for each platform
    revisions: list[Revision] = field(default_factory=list)

    def find(self, number: int) -> Revision | None:
        return next((revision for revision in self.revisions if revision.number == number), None)

    def current_for(self, platform: str) -> Revision | None:
        return self.find(self.current.get(platform, 0))

    def platforms_of(self, revision: Revision) -> list[str]:
        return [platform for platform, number in self.current.items() if number == revision.number]

    def last_current(self, revision: Revision) -> datetime:
        """When a revision was replaced. Release 0.1.0 did not record that, so its successor's date serves."""
        later = (other.date for other in self.revisions if other.number > revision.number)
        return _moment(revision.replaced or next(later, revision.date))

    @property
    def next_number(self) -> int:
        return max((revision.number for revision in self.revisions), default=0) + 1

    @property
    def current_revisions(self) -> list[Revision]:
        """Newest first. Platforms differ after only one of them has been regenerated."""
        return [revision for revision in reversed(self.revisions) if self.platforms_of(revision)]


def to_document(assets: Mapping[str, StoredAsset]) -> dict[str, Any]:
    has_cases = any(revision.cases_sha256 for asset in assets.values() for revision in asset.revisions)
    document: dict[str, Any] = lay_out(
        {"format": FORMAT_VERSION if has_cases else 1, "assets": assets}, ManifestLayout
    )
    return document


def dump_manifest(assets: Mapping[str, StoredAsset]) -> bytes:
    return (json.dumps(to_document(dict(sorted(assets.items()))), indent=1) + "\n").encode()


def load_manifest(file: Path) -> dict[str, StoredAsset]:
    if not file.exists():
        return {}
    remedy = "restore it from version control, or after a merge run `assetgen storage merge`"
    with open_document(file, FORMAT_VERSION, remedy) as document:
        entries = parse(document, ManifestLayout).assets
        return {_safe_name(name): _validated(parse(entries[name], StoredAsset)) for name in sorted(entries)}


def _validated(asset: StoredAsset) -> StoredAsset:
    asset.revisions.sort(key=lambda revision: revision.number)
    numbers = [revision.number for revision in asset.revisions]
    if len(set(numbers)) < len(numbers):
        raise ValueError("two revisions have one number")
    for platform, number in asset.current.items():
        if platform not in PLATFORMS or number not in numbers:
            raise ValueError(f"there is no revision {number} for a platform {platform}")
    for revision in asset.revisions:
        if revision.history_file is not None:
            _safe_name(revision.history_file)
        _ = revision.made, asset.last_current(revision)  # raises for a bad date
    return asset


def _moment(date: str) -> datetime:
    return datetime.fromisoformat(date.replace("Z", "+00:00")).astimezone()


def _safe_name(name: str) -> str:
    if not SAFE_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a file name")
    return name
