"""A runtime as data, and the layers of JSON that it is put together from."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, get_args

from assetgen.compatibility.layout import LayerLayout, Section
from assetgen.compatibility.schema import Schema, parse_schema
from assetgen.documents.json_files import lay_out, parse

FORMAT_VERSION = 2
SECTIONS: tuple[str, ...] = get_args(Section)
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


class KnownFault(NamedTuple):
    """One word of an operator's entry in the `faults` section: `[ARGUMENT:]TRAIT[=EFFECT][?]`."""

    argument: str  # empty for the first
    trait: str  # a dtype, or a word such as `empty`
    effect: str  # such as `wrong` values or another order of `ties`; empty for an error
    is_inferred: bool

    @classmethod
    def parse(cls, word: str) -> "KnownFault":
        condition, _, effect = word.removesuffix("?").partition("=")
        argument, _, trait = condition.rpartition(":")
        return cls(argument, trait, effect, word.endswith("?"))


@dataclass(frozen=True)
class Profile:
    name: str
    origins: tuple[str, ...]
    versions: Versions
    sections: Sections = field(repr=False)
    platform: str = "desktop"
    selection: frozenset[str] | None = None  # a selective build's operators; `NAME.*` keeps all overloads
    is_full: bool = False  # the full library, which loads source in place of bytecode
    # Of a traced selective build: its C++ classes, without their namespaces, and each kernel's dtypes.
    selected_classes: frozenset[str] | None = None
    selected_dtypes: Mapping[str, frozenset[str]] = field(default_factory=dict, repr=False)

    @property
    def operators(self) -> Mapping[str, str]:
        return self.sections["operators"]

    @cached_property
    def overloads(self) -> Mapping[str, list[str]]:
        """The operators that share each name."""
        groups: dict[str, list[str]] = {}
        for operator in self.operators:
            groups.setdefault(operator.partition(".")[0], []).append(operator)
        return groups

    @property
    def is_complete(self) -> bool:
        """False where only the versions and build features are known."""
        return bool(self.operators)

    @property
    def lacks(self) -> list[str]:
        return [feature for feature in FEATURES if not self.has(feature)]

    def has(self, feature: str) -> bool:
        return feature in self.sections["features"]

    def faults(self, operator: str) -> list[str]:
        """What an operator is known to fail on, in the words that `KnownFault` reads.

        `layers` stands for the weights of linear and convolution layers, `outputs` for `out=` arguments, and
        `types` for what a full library cannot do with its values. `convolutions` and `vulkan-windows` have
        rules of their own.
        """
        return self.sections["faults"].get(operator, "").split()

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
    full: bool = False  # it is a full library, and so is whatever extends it

    @classmethod
    def from_json(cls, text: str) -> "Layer":
        """Raises `ValueError`, saying what is wrong."""
        try:
            fields = json.loads(text)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {error.lineno} is not valid JSON ({error.msg})") from error
        except RecursionError as error:
            raise ValueError("it is nested too deeply") from error
        if not isinstance(fields, dict) or fields.get("format") not in (1, FORMAT_VERSION):
            raise ValueError(f"it is not a runtime profile of format 1 or {FORMAT_VERSION}")
        layer = parse(fields, LayerLayout)
        removes, adds = (
            {str(section): [line.strip() for line in lines] for section, lines in changes.items()}
            for changes in (layer.removes, layer.adds)
        )
        if layer.format == 1 and layer.versions:
            adds["features"] = adds.get("features", []) + _IMPLIED_IN_FORMAT_1
        versions = parse(layer.versions, Versions) if layer.versions else None
        return cls(
            layer.origin, tuple(layer.extends), layer.platform or None, versions, removes, adds, layer.full
        )

    def to_json(self) -> str:
        return json.dumps(lay_out({"format": FORMAT_VERSION, **vars(self)}, LayerLayout), indent=1) + "\n"


def combine(name: str, layers: Iterable[Layer]) -> Profile:
    """Apply layers in order. Raises `ValueError` if none has version numbers."""
    sections: dict[str, dict[str, str]] = {section: {} for section in SECTIONS}
    origins: list[str] = []
    versions, platform, is_full = None, "desktop", False
    for layer in layers:
        # A layer with versions was read from a runtime as a whole, and extends another only to save space.
        origins = [layer.origin] if layer.versions else [*origins, layer.origin]
        versions, platform = layer.versions or versions, layer.platform or platform
        is_full |= layer.full
        for section, names in layer.removes.items():
            for gone in matching_entries(sections[section], *names):
                del sections[section][gone]
        for section, lines in layer.adds.items():
            for line in lines:
                entry, _, rest = line.partition(" ")
                sections[section][entry] = rest
    if versions is None:
        raise ValueError("it has no `versions`, and extends no profile that has")
    return Profile(name, tuple(origins), versions, sections, platform, is_full=is_full)


def matching_entries(entries: Mapping[str, str], *names: str) -> set[str]:
    """A name that ends in `*` is a prefix."""
    prefixes = tuple(name[:-1] for name in names if name.endswith("*"))
    by_prefix = [entry for entry in entries if entry.startswith(prefixes)] if prefixes else []
    return {*by_prefix, *(name for name in names if name in entries)}
