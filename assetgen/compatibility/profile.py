"""A runtime as data, and the layers of JSON that it is put together from."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from assetgen.compatibility.schema import Schema, parse_schema

FORMAT_VERSION = 2
SECTIONS = ("features", "types", "dtypes", "classes", "vulkan_kernels", "metal_kernels", "operators")
FEATURES = {
    "flatbuffer": "the flatbuffer format",
    "compact-debug": "the debug records of torch 1.12 and later",
    "autograd": "autograd",
    "lapack": "LAPACK",
    "xnnpack": "XNNPACK",
    "qnnpack": "QNNPACK",
    "fbgemm": "FBGEMM",
    "mkldnn": "oneDNN",
    "cuda": "CUDA",
    "vulkan": "Vulkan",
    "metal": "Metal",
    "sparse": "sparse tensors",
    "conjugation": "lazy conjugation",
    "fft": "FFT",
    "blas": "BLAS",
}
# Format 1 could not name these. It was derived only from desktop torch, which has them.
_IMPLIED_IN_FORMAT_1 = ["sparse", "conjugation", "fft", "blas"]

# Each section maps an entry's first word, its name, to the rest of it.
Sections = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Versions:
    oldest_bytecode: int
    newest_bytecode: int
    newest_operators: int


@dataclass(frozen=True)
class Profile:
    name: str
    origins: tuple[str, ...]
    versions: Versions
    sections: Sections = field(repr=False)
    platform: str = "desktop"
    selection: frozenset[str] | None = None  # a selective build's operators; `NAME.*` keeps all overloads

    @property
    def operators(self) -> Mapping[str, str]:
        return self.sections["operators"]

    @property
    def is_complete(self) -> bool:
        """False where only the versions and build features are known."""
        return bool(self.operators)

    @property
    def lacks(self) -> list[str]:
        return [feature for feature in FEATURES if not self.has(feature)]

    def has(self, feature: str) -> bool:
        return feature in self.sections["features"]

    def has_device(self, device: str) -> bool:
        kind = device.partition(":")[0]
        return kind in ("cpu", "meta") or self.has(kind)

    def selects(self, operator: str) -> bool:
        names = {operator, f"{operator.partition('.')[0]}.*"}
        return self.selection is None or not self.selection.isdisjoint(names)

    def schema(self, operator: str) -> Schema | None:
        text = self.operators.get(operator)
        return None if text is None else parse_schema(text)


@dataclass(frozen=True)
class Layer:
    """One file: changes to the layers that it extends."""

    origin: str
    extends: tuple[str, ...] = ()
    platform: str | None = None
    versions: Versions | None = None
    removes: Mapping[str, list[str]] = field(default_factory=dict)
    adds: Mapping[str, list[str]] = field(default_factory=dict)

    @classmethod
    def from_json(cls, text: str) -> "Layer":
        """Raises `ValueError`, saying what is wrong."""
        try:
            fields = json.loads(text)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {error.lineno} is not valid JSON ({error.msg})") from error
        except RecursionError as error:
            raise ValueError("it is nested too deeply") from error
        version = fields.pop("format", None) if isinstance(fields, dict) else None
        if version not in (1, FORMAT_VERSION):
            raise ValueError(f"it is not a runtime profile of format 1 or {FORMAT_VERSION}")
        if unknown := fields.keys() - cls.__dataclass_fields__.keys():
            raise ValueError(f"a profile has no `{min(unknown)}`")
        [origin], [platform] = (
            _texts([fields.get("origin")], "origin"),
            _texts([fields.get("platform", "")], "platform"),
        )
        adds = _sections(fields.get("adds", {}), "adds")
        if version == 1 and "versions" in fields:
            adds["features"] = adds.get("features", []) + _IMPLIED_IN_FORMAT_1
        return cls(
            origin=origin,
            extends=tuple(_texts(fields.get("extends", []), "extends")),
            platform=platform or None,
            versions=_versions(fields["versions"]) if "versions" in fields else None,
            removes=_sections(fields.get("removes", {}), "removes"),
            adds=adds,
        )

    def to_json(self) -> str:
        fields = {"format": FORMAT_VERSION, **vars(self), "versions": self.versions and vars(self.versions)}
        return json.dumps({key: value for key, value in fields.items() if value}, indent=1) + "\n"


def combine(name: str, layers: Iterable[Layer]) -> Profile:
    """Apply layers in order. Raises `ValueError` if none has version numbers."""
    sections: dict[str, dict[str, str]] = {section: {} for section in SECTIONS}
    origins: list[str] = []
    versions, platform = None, "desktop"
    for layer in layers:
        # A layer with versions was read from a runtime as a whole, and extends another only to save space.
        origins = [layer.origin] if layer.versions else [*origins, layer.origin]
        versions, platform = layer.versions or versions, layer.platform or platform
        for section, names in layer.removes.items():
            for gone in matching_entries(sections[section], *names):
                del sections[section][gone]
        for section, lines in layer.adds.items():
            sections[section].update(line.partition(" ")[::2] for line in lines)
    if versions is None:
        raise ValueError("it has no `versions`, and extends no profile that has")
    return Profile(name, tuple(origins), versions, sections, platform)


def matching_entries(entries: Mapping[str, str], *names: str) -> set[str]:
    """A name that ends in `*` is a prefix."""
    prefixes = tuple(name[:-1] for name in names if name.endswith("*"))
    by_prefix = [entry for entry in entries if entry.startswith(prefixes)] if prefixes else []
    return {*by_prefix, *(name for name in names if name in entries)}


def _texts(values: Any, key: str) -> list[str]:
    if not isinstance(values, list) or not set(map(type, values)) <= {str}:
        raise ValueError(f"`{key}` must hold text")
    return values


def _versions(numbers: Any) -> Versions:
    keys = list(Versions.__dataclass_fields__)
    if not isinstance(numbers, dict) or any(type(numbers.get(key)) is not int for key in keys):
        raise ValueError(f"`versions` needs whole numbers for {', '.join(keys)}")
    return Versions(*(numbers[key] for key in keys))


def _sections(sections: Any, key: str) -> dict[str, list[str]]:
    if not isinstance(sections, dict) or not sections.keys() <= set(SECTIONS):
        raise ValueError(f"`{key}` can hold only {', '.join(SECTIONS)}")
    return {section: [line.strip() for line in _texts(lines, section)] for section, lines in sections.items()}
