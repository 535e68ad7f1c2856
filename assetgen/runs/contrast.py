"""A failed case's expected output beside what the device returned."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from assetgen.asset.expected import DISTRIBUTION_KEYS, TOLERANCE_KEYS, Expected, Outputs, Rule, misses
from assetgen.asset.model_cases import ModelCase
from assetgen.asset.outputs import as_outputs
from assetgen.devices.protocol import Raised, Reply, Returned
from assetgen.documents.text import first_line
from assetgen.ptl.tensors import Array
from assetgen.runs.results import Contrast

VALUES_SHOWN = 200  # of each tensor

_NOTHING = "nothing"


def contrast_reply(
    reply: Reply,
    *,
    expected: Expected | None = None,
    expected_error: str | None = None,
    model_case: ModelCase | None = None,
) -> list[Contrast]:
    """What differs comes first, and in a tensor the worst."""
    if model_case:
        if isinstance(reply, Returned) and (expected := model_case.expected_for(reply.value)):
            return _contrast(expected, as_outputs(reply.value))
        return []
    if expected_error is not None:
        got = first_line(reply.message) if isinstance(reply, Raised) else _NOTHING
        return [Contrast("error", expected_error, got, expected_error not in got)]
    if expected is None:
        return []
    actual = expected.outputs_in(reply.value) if isinstance(reply, Returned) else None
    return _contrast(expected, actual or Outputs([], []))


def _contrast(expected: Expected, actual: Outputs) -> list[Contrast]:
    rows = [
        Contrast(f"fact {index}", str(wanted), str(found), wanted != found)
        for index, (wanted, found) in enumerate(zip_longest(expected.facts, actual.facts, fillvalue=_NOTHING))
    ]
    for index, (rule, wanted) in enumerate(zip(expected.rules, expected.tensors, strict=True)):
        rows += _contrast_tensor(f"tensor {index}", rule, wanted, actual.tensors[index : index + 1])
    return sorted(rows, key=lambda row: not row.differs)


def _contrast_tensor(name: str, rule: Rule, wanted: Array, returned: Sequence[Array]) -> Iterator[Contrast]:
    found = returned[0] if returned and returned[0].shape == wanted.shape else None
    if rule.keys() == DISTRIBUTION_KEYS:
        for key, measure in (("low", np.min), ("high", np.max), ("mean", np.mean), ("std", np.std)):
            got = f"{measure(found):.6g}" if found is not None and found.size else _NOTHING
            yield Contrast(f"{name} {key}", f"{rule[key]:.6g}", got, None)
    if rule.keys() != TOLERANCE_KEYS:
        return
    wrong, errors = np.ones(wanted.shape, bool), np.zeros(wanted.shape)
    if found is not None:
        wrong, errors = misses(rule, wanted, found)
        errors = np.nan_to_num(errors, nan=np.inf)
    for flat in np.argsort(-np.where(wrong, errors, -1.0), axis=None, kind="stable")[:VALUES_SHOWN]:
        at = np.unravel_index(flat, wanted.shape)
        got = _NOTHING if found is None else str(found[at])
        yield Contrast(f"{name} {[int(axis) for axis in at]}", str(wanted[at]), got, bool(wrong[at]))
