"""Writes a folder with which someone else can repeat a failure."""

import io
import itertools
import json
import platform
import re
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from assetgen import __version__
from assetgen.asset.description import CaseDescription
from assetgen.asset.file import AssetFile
from assetgen.asset.layout import cases_file
from assetgen.asset.model_cases import ModelCase, dump_model_cases
from assetgen.asset.outputs import as_outputs, leaves_of
from assetgen.devices.protocol import Reply, Returned
from assetgen.errors import FormatError
from assetgen.graphs.bytecode.reader import render_method
from assetgen.ptl.bytecode import Method
from assetgen.ptl.inert import Global, PickledCall, untagged
from assetgen.ptl.tensors import Array, to_array
from assetgen.runs.plan import reopen_model
from assetgen.runs.record import result_document
from assetgen.runs.results import Result
from assetgen.system.files import write_atomically

_SCRIPT = """\
#!/bin/sh
# Repeats the failure in result.json. Name another device as the first argument, if need be.
cd "$(dirname "$0")" || exit
[ $# -gt 0 ] || set -- {device}
exec assetgen run {arguments} --device "$1"
"""

_LONGEST_NAME = 80  # two of them and a runtime must fit in a file name

Files = Iterator[tuple[str, bytes | str]]


def write_repro(result: Result, parent: Path, *, input_files: Sequence[Path] = (), timeout: float) -> Path:
    """Make a new folder under `parent` for a failed result of a run that has just ended.

    The result carries its own inputs, so `input_files` is not needed.
    """
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=parent) as scratch:
        draft = Path(scratch, "repro")
        for name, content in _files(result, timeout):
            write_atomically(draft / name, content)
        (draft / "repeat.sh").chmod(0o755)
        words = f"{result.asset[:_LONGEST_NAME]} {result.case[:_LONGEST_NAME]} {result.runtime}"
        stem = re.sub(r"[^A-Za-z0-9_.]+", "-", words).strip(".-")
        candidates = (parent / (stem if number == 1 else f"{stem}-{number}") for number in itertools.count(1))
        return draft.rename(next(folder for folder in candidates if not folder.exists()))


def _files(result: Result, timeout: float) -> Files:
    assert result.evidence is not None
    model_name = f"{result.asset}.ptl"
    arguments = [f"./{model_name}", "--timeout", f"{timeout:g}"]
    with reopen_model(Path(result.file), result.sha256) as model:
        model_case = result.evidence.model_case
        is_bare = model_case is not None  # it returns its result as it is
        if model_case is None and (asset := AssetFile.of(model)):
            is_bare = not asset.description.checks_itself
            case = next(case for case in asset.description.cases if case.name == result.case)
            yield model_name, asset.cut([case.name])
            yield from _stored_values(asset, case)
            method: Method | None = asset.method_of(case)
        else:
            yield model_name, model.data
            method = model.method(model_case.method if model_case else "forward")
            if model_case:
                yield from _model_case(model_case, result.evidence.reply, model_name, arguments)
        if method and method.instructions:
            yield "ir.txt", render_method(model, method)

    match result.evidence.reply:
        case Returned(value) if is_bare:
            yield from _outputs("actual", **vars(as_outputs(value)))
        case Returned([list(facts), list(tensors)]):
            yield from _outputs("actual", facts, [t for t in tensors if isinstance(t, np.ndarray)])
    host = {"assetgen": __version__, "host": platform.platform()}
    yield "result.json", _json(result_document(result) | {"file": model_name} | host)
    yield "device.log", result.evidence.log
    yield "repeat.sh", _SCRIPT.format(device=shlex.quote(result.device), arguments=shlex.join(arguments))


def _model_case(case: ModelCase, reply: Reply, model_name: str, options: list[str]) -> Files:
    """Its values as files to look at. Where plain inputs cannot repeat it, the case goes beside the model."""
    arrays = [
        leaf
        for leaf in leaves_of([list(call.arguments) for call in case.calls])
        if isinstance(leaf, np.ndarray)
    ]
    yield from _arrays("inputs", arrays)
    if expected := case.expected_for(reply.value) if isinstance(reply, Returned) else case.expected:
        yield from _outputs("expected", expected.facts, expected.tensors)
        yield "expected/rules.json", _json(expected.rules)
    if (
        not (expected or case.later_calls)
        and case.method == "forward"
        and all(isinstance(argument, np.ndarray) for argument in case.arguments)
    ):
        options += [word for index in range(len(arrays)) for word in ("--input", f"inputs/{index}.npy")]
    else:
        yield cases_file(Path(model_name)).name, dump_model_cases([case])


def _stored_values(asset: AssetFile, case: CaseDescription) -> Files:
    arrays: list[Array] = []

    def plain(value: Any) -> Any:
        match untagged(value):
            case tuple(items) | list(items):
                return [plain(item) for item in items]
            case dict(items):
                return {str(key): plain(item) for key, item in items.items()}
            case PickledCall(Global("builtins", "complex"), (real, imaginary)):
                return str(complex(real, imaginary))
            case PickledCall() as call:
                try:
                    arrays.append(to_array(call, asset.model.records))
                except FormatError:
                    return f"{call.function} (NumPy cannot hold it; it is in the .ptl)"
                return f"{len(arrays) - 1}.npy"
            case None | bool() | int() | float() | str() as scalar:
                return scalar
        return "an object (it is in the .ptl)"

    yield "inputs/arguments.json", _json(plain(asset.model.attributes[case.inputs_attribute]))
    yield from _arrays("inputs", arrays)
    if case.raises is not None:
        yield "expected/error.txt", f"{case.raises}\n"
        return
    expected = asset.expected(case)
    yield from _outputs("expected", expected.facts, expected.tensors)
    yield "expected/rules.json", _json(expected.rules)


def _outputs(folder: str, facts: Sequence[str], tensors: Sequence[Array]) -> Files:
    yield f"{folder}/facts.json", _json(facts)
    yield from _arrays(folder, tensors)


def _arrays(folder: str, arrays: Sequence[Array]) -> Files:
    for index, array in enumerate(arrays):
        buffer = io.BytesIO()
        np.save(buffer, array)
        yield f"{folder}/{index}.npy", buffer.getvalue()


def _json(document: Any) -> str:
    return json.dumps(document, indent=1) + "\n"
