"""The keys of `manifest.json`. Stored files depend on them; see docs/formats.md."""

from msgspec import Struct


class RevisionLayout(Struct):
    number: int
    sha256: str
    size: int
    date: str
    reason: str
    torch: str | None
    bytecode_version: int | None
    operator_version: int | None
    runtimes: list[str]
    source_digest: str | None
    history_file: str | None
    cases: list[str]
    operators: list[str]


class StoredAssetLayout(Struct):
    current: dict[str, int]
    revisions: list[RevisionLayout]


class ManifestLayout(Struct):
    format: int
    assets: dict[str, StoredAssetLayout]
