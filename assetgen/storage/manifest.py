"""`assets/manifest.json`: every revision of every stored asset."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from pathlib import Path
from typing import Any

from assetgen.asset.description import PLATFORMS
from assetgen.errors import InputError
from assetgen.files import read_text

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


def dump_manifest(assets: Mapping[str, StoredAsset]) -> bytes:
    document = {"format": FORMAT_VERSION, "assets": {name: asdict(assets[name]) for name in sorted(assets)}}
    return (json.dumps(document, indent=1) + "\n").encode()


def load_manifest(file: Path) -> dict[str, StoredAsset]:
    if not file.exists():
        return {}
    try:
        document = json.loads(read_text(file))
        version = _typed(document["format"], int)
        if version > FORMAT_VERSION:
            raise InputError(
                f"Cannot use {file}: a newer assetgen wrote it, in format {version}, and this release "
                f"reads {FORMAT_VERSION}; upgrade assetgen."
            )
        return {_safe(name): _parse_asset(entry) for name, entry in sorted(document["assets"].items())}
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno} is not valid JSON, perhaps after a merge conflict"
    except KeyError as error:
        problem = f"it lacks the field {error}"
    except (AttributeError, OverflowError, RecursionError, TypeError, ValueError) as error:
        problem = f"it is malformed ({error})"
    raise InputError(f"Cannot use {file}: {problem}; restore it from version control.")


def _parse_asset(entry: Any) -> StoredAsset:
    revisions = sorted(map(_parse_revision, entry["revisions"]), key=lambda revision: revision.number)
    numbers = [revision.number for revision in revisions]
    if len(set(numbers)) < len(numbers):
        raise ValueError("two revisions have one number")
    for platform, number in entry["current"].items():
        if platform not in PLATFORMS or number not in numbers:
            raise ValueError(f"there is no revision {number} for a platform {platform}")
    return StoredAsset(entry["current"], revisions)


def _parse_revision(entry: Any) -> Revision:
    revision = Revision(**{each.name: _typed(entry[each.name], each.type) for each in fields(Revision)})
    if revision.history_file is not None:
        _safe(revision.history_file)
    _ = revision.made  # raises for a bad date
    return revision


def _typed(value: Any, kind: Any) -> Any:
    if kind == list[str]:
        return [_typed(item, str) for item in _typed(value, list)]
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.60} has the wrong type")
    return value


def _safe(name: str) -> str:
    if not SAFE_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a file name")
    return name
