"""The keys of `manifest.json`. Stored files depend on them; see docs/formats.md."""

from msgspec import Struct


class ExtractionLayout(Struct, omit_defaults=True):
    model: str
    inputs: list[str] = []
    case: str | None = None
    method: str | None = None
    layers: list[int] = []
    most_bytes: int | None = None


class RevisionLayout(Struct, omit_defaults=True):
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
    replaced: str | None = None
    data_files: dict[str, str] = {}
    cases_sha256: str | None = None
    cases_size: int = 0
    extraction: ExtractionLayout | None = None


class StoredAssetLayout(Struct):
    current: dict[str, int]
    revisions: list[RevisionLayout]


class ManifestLayout(Struct):
    format: int
    assets: dict[str, StoredAssetLayout]
