"""What anyone's model returned, as a flat list that can be shown, stored and compared."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from assetgen.asset.expected import Expected, OutputComparison, Outputs, Rule
from assetgen.ptl.tensors import Array
from assetgen.system.lazy_numpy import np

# A tensor, a scalar, an empty container, or `{"opaque": TYPE}` for what the runner could not hand over.
Leaf: TypeAlias = Any

_RELATIVE_TOLERANCES = {"float16": 4e-3}
_RELATIVE_TOLERANCE = 1e-4
_MASK_GAP, _LEAST_MASK = 100, 1000


@dataclass(frozen=True)
class BareExpected(Expected):
    """Of a case in an asset that does not check itself, which returns its result as it is."""

    targets: Sequence[str] = ()

    def outputs_in(self, value: Any) -> Outputs:
        return as_outputs(value)

    def compare(self, actual: Outputs) -> OutputComparison:
        found = super().compare(actual)
        if not (found.mismatch and self.targets):
            return found
        return replace(found, mismatch=f"{found.mismatch}. The case tests {', '.join(self.targets)}")


def take_apart(value: Any, place: str = "") -> Iterator[tuple[str, Leaf]]:
    """Each leaf with its place, such as `[0]["logits"]`. Dicts go by key, since Java loses their order."""
    match value:
        case {"dict": [_, *_] as pairs}:
            for key, item in by_key(pairs):
                label = json.dumps(key, default=str)
                step = label if isinstance(key, str) else f"key {label}"  # unlike a list's index
                yield from take_apart(item, f"{place}[{step}]")
        case [_, *_]:
            for index, item in enumerate(value):
                yield from take_apart(item, f"{place}[{index}]")
        case _:
            yield place, value


def by_key(pairs: Sequence[Any]) -> list[Any]:
    return sorted(pairs, key=lambda pair: (str(type(pair[0])), _order(pair[0])))


def _order(key: Any) -> Any:
    return key if isinstance(key, str | int | float) else str(key)


def leaves_of(value: Any) -> list[Leaf]:
    return [leaf for _, leaf in take_apart(value)]


def describe(leaf: Leaf) -> str:
    """All of a leaf that must match exactly."""
    if isinstance(leaf, np.ndarray):
        return f"{leaf.dtype.name} {list(leaf.shape)}"
    if is_empty(leaf):
        return "an empty dict" if isinstance(leaf, dict) else "an empty list"
    if is_opaque(leaf):
        return f"a {leaf.get('opaque')} that the runner cannot hand over"
    return "float" if isinstance(leaf, float) else repr(leaf)


def is_opaque(leaf: Leaf) -> bool:
    return isinstance(leaf, dict) and not is_container(leaf)


def is_container(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, dict) and "dict" in value)


def is_empty(leaf: Leaf) -> bool:
    return is_container(leaf)  # one with items is no leaf


def as_outputs(value: Any) -> Outputs:
    parts = list(take_apart(value))
    facts = [f"{describe(leaf)} at {place}" if place else describe(leaf) for place, leaf in parts]
    return Outputs(facts, [_numbers(leaf) for _, leaf in parts if isinstance(leaf, np.ndarray | float)])


def expect(value: Any, rule: Rule | None) -> Expected:
    """`rule` is for the floating-point tensors. Integers and booleans are always exact."""
    outputs = as_outputs(value)
    rules = [rule_for(tensor, rule) for tensor in outputs.tensors]
    return Expected(outputs.facts, outputs.tensors, rules)


def why_not_comparable(leaves: Sequence[Leaf]) -> str | None:
    if opaque := next(filter(is_opaque, leaves), None):
        return f"it returns {describe(opaque)}; convert that inside the model"
    arrays = [_numbers(leaf) for leaf in leaves if isinstance(leaf, np.ndarray | float)]
    if any(array.size and array.dtype.kind == "f" and np.isnan(array).all() for array in arrays):
        return "an output is all NaN, which proves nothing"
    values = (leaf for leaf in leaves if leaf is not None and not is_empty(leaf))
    if not any(leaf.size if isinstance(leaf, np.ndarray) else True for leaf in values):
        return "it returns no value"
    return None


def _numbers(leaf: Array | float) -> Array:
    array = np.asarray(leaf)
    return np.stack([array.real, array.imag], -1) if array.dtype.kind == "c" else array


def rule_for(tensor: Array, rule: Rule | None = None) -> Rule:
    if tensor.dtype.kind != "f":
        return {"rtol": 0.0, "atol": 0.0}
    if rule:
        return rule
    # Measured against a typical value, so that neither tiny outputs nor one huge one hide a change.
    sizes = np.sort(np.abs(tensor[np.isfinite(tensor) & (tensor != 0)].astype(np.float64)))
    # Masked logits can be most of a tensor. They are far larger than the rest, so cut at the first wide gap.
    [gaps] = np.nonzero((sizes[1:] > _MASK_GAP * sizes[:-1]) & (sizes[1:] >= _LEAST_MASK))
    if gaps.size:
        sizes = sizes[: gaps[0] + 1]
    typical = float(np.quantile(sizes, 0.5, method="lower")) if sizes.size else 0.0
    relative = _RELATIVE_TOLERANCES.get(tensor.dtype.name, _RELATIVE_TOLERANCE)
    return {"rtol": relative, "atol": relative * typical}
