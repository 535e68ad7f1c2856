"""Cases for a finished model. They are kept beside it in `NAME.cases.npz`, so its bytes stay as shipped."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from assetgen.asset import resemblance
from assetgen.asset.expected import TOLERANCE_KEYS, Expected, OutputComparison, Rule
from assetgen.asset.given_outputs import arrange, with_tensors
from assetgen.asset.layout import ModelCasesLayout, cases_file, has_cases_file
from assetgen.asset.npz import DAMAGE, open_npz, read_member
from assetgen.asset.outputs import as_outputs, describe, expect, is_empty, leaves_of, why_not_comparable
from assetgen.documents.json_files import lay_out, parse
from assetgen.errors import FormatError
from assetgen.ptl.formats import LFS_POINTER
from assetgen.ptl.tensors import Array
from assetgen.system.files import read_bytes
from assetgen.system.lazy_numpy import np

FORMAT_VERSION = 2
_WITHOUT_SEQUENCES = 1  # written where it is enough, so that earlier releases can read the file
_INDEX = "cases.json"
_RULE_KINDS = (TOLERANCE_KEYS, *({key} for key in resemblance.KEYS))


class ModelCall(NamedTuple):
    method: str
    arguments: Sequence[Any]


@dataclass(frozen=True, eq=False)
class ModelCase:
    """One call, or a sequence of calls, on a freshly loaded model. A sequence returns a list of results.

    Values are as in the runner protocol: arrays, scalars, lists, and `{"dict": PAIRS}`.
    """

    name: str
    method: str
    arguments: Sequence[Any]
    outputs: Any = None  # what it must return; None if nothing is expected
    recorded_on: str | None = None  # the runtime that gave the outputs; else they list what a user gave
    rule: Rule | None = None
    later_calls: Sequence[ModelCall] = ()

    @property
    def calls(self) -> list[ModelCall]:
        return [ModelCall(self.method, self.arguments), *self.later_calls]

    def with_calls(self, calls: Sequence[ModelCall]) -> "ModelCase":
        first, *later = calls
        return replace(self, method=first.method, arguments=first.arguments, later_calls=tuple(later))

    def place_of_call(self, index: int) -> str:
        return f"In call {index + 1} of {len(self.calls)} ({self.calls[index].method})"

    @property
    def expected(self) -> Expected | None:
        if self.outputs is None:
            return None
        return expect(self.outputs if self.recorded_on else list(map(with_tensors, self.outputs)), self.rule)

    def expected_for(self, returned: Any) -> Expected | None:
        """In the order of `as_outputs(returned)`."""
        if self.outputs is None or self.recorded_on:
            return self.expected
        if not self.later_calls:
            return expect(arrange(self.outputs, returned), self.rule)
        # Nobody gives an output for a call that returns nothing.
        arranged = arrange(self.outputs, [result for result in returned if result is not None])
        for index, result in enumerate(returned):
            if result is None and isinstance(arranged, list):
                arranged = [*arranged[:index], None, *arranged[index:]]
        return expect(arranged, self.rule)

    def compare(self, returned: Any) -> OutputComparison | None:
        expected, actual = self.expected_for(returned), as_outputs(returned)
        if expected is None:
            return None
        # Only the result shows whether a list in JSON is one tensor or several numbers.
        is_json = not self.recorded_on and any(isinstance(each, list | dict) for each in self.outputs)
        if is_json and expected.facts == actual.facts and (problem := expected.why_it_cannot_fail()):
            return OutputComparison(f"the check does not suit these outputs: {problem}")
        found = expected.compare(actual)
        if not self.later_calls or found.tensor is None:
            return found
        calls = [index for index, result in enumerate(returned) for _ in as_outputs(result).tensors]
        return replace(found, mismatch=f"{self.place_of_call(calls[found.tensor])}, {found.mismatch}")

    def why_it_proves_nothing(self) -> str | None:
        expected = self.expected
        if expected is None or self.recorded_on:
            leaves = leaves_of(self.outputs)
        else:
            leaves = [leaf for each in self.outputs for leaf in leaves_of(with_tensors(each))]
            # Whoever gives `[]` says that nothing must be found, which can fail.
            leaves = [describe(leaf) if is_empty(leaf) else leaf for leaf in leaves]
        return why_not_comparable(leaves) or (expected.why_it_cannot_fail() if expected else None)


def read_model_cases(model_file: Path) -> list[ModelCase]:
    """An empty list if the model has no file of cases beside it."""
    file = cases_file(model_file)
    try:
        return load_model_cases(read_bytes(file)) if has_cases_file(model_file) else []
    except FormatError as error:
        raise FormatError(f"its cases are in {file}, and {error}") from error


def load_model_cases(data: bytes) -> list[ModelCase]:
    if data.startswith(LFS_POINTER):
        raise FormatError("that is a Git LFS pointer; fetch it with `git lfs pull`")
    try:
        with open_npz(data) as archive:
            document = json.loads(archive.read(_INDEX))
            if document["format"] not in (_WITHOUT_SEQUENCES, FORMAT_VERSION):
                raise FormatError(f"that is in format {document['format']}; upgrade assetgen")
            rows = parse(document, ModelCasesLayout).cases
            if any(row.rule and row.rule.keys() not in _RULE_KINDS for row in rows):
                raise ValueError("a rule is unknown")
            return [
                ModelCase(
                    row.name,
                    row.method,
                    _load(row.arguments, archive),
                    _load(row.outputs, archive),
                    row.recorded_on,
                    row.rule,
                    tuple(ModelCall(call.method, _load(call.arguments, archive)) for call in row.later_calls),
                )
                for row in rows
            ]
    except (KeyError, *DAMAGE) as error:
        raise FormatError(f"that is damaged ({error}); restore it from version control") from error


def dump_model_cases(cases: Sequence[ModelCase]) -> bytes:
    """Equal cases give equal bytes."""
    arrays: list[Array] = []

    def row_of(case: ModelCase) -> dict[str, Any]:
        first, *later = (
            {"method": method, "arguments": _dump(given, arrays)} for method, given in case.calls
        )
        return vars(case) | first | {"outputs": _dump(case.outputs, arrays), "later_calls": later}

    version = FORMAT_VERSION if any(case.later_calls for case in cases) else _WITHOUT_SEQUENCES
    document = {"format": version, "cases": [row_of(case) for case in cases]}
    index = json.dumps(lay_out(document, ModelCasesLayout), indent=1)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_INDEX), index)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, array, allow_pickle=False)
    return buffer.getvalue()


def _dump(value: Any, arrays: list[Array]) -> Any:
    """`value` for JSON. Each array moves to `arrays`, and the name of its file takes its place."""
    match value:
        case np.ndarray():
            arrays.append(value)
            return {"tensor": f"{len(arrays) - 1}.npy"}
        case {"dict": pairs}:
            return {**value, "dict": _dump(pairs, arrays)}
        case list() | tuple():
            return [_dump(item, arrays) for item in value]
    return value


def _load(value: Any, archive: zipfile.ZipFile) -> Any:
    match value:
        case {"tensor": str(name)}:
            return read_member(archive, name)
        case {"dict": pairs}:
            return {**value, "dict": [[_load(key, archive), _load(item, archive)] for key, item in pairs]}
        case list():
            return [_load(item, archive) for item in value]
        case str():
            value.encode()  # raises for half of a surrogate pair, which no runner can be given
    return value
