"""The keys of an asset's `assetgen.json`. Stored files depend on them; see docs/formats.md."""

from msgspec import Struct


class ExpectedFailureLayout(Struct):
    reason: str
    on: str


class CaseLayout(Struct):
    name: str
    method: str
    targets: list[str]
    source: str
    expected_failure: ExpectedFailureLayout | None
    changes_inputs: bool
    raises: str | None


class AssetLayout(Struct):
    name: str
    platforms: list[str]
    needs: list[str]
    engine: str
    torch: str
    cases: list[CaseLayout]
    seal: str
