"""Finds the dtypes that reach each operator of a team's models, for a production list."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from assetgen.asset.file import AssetFile
from assetgen.compatibility.context import ModelFacts
from assetgen.coverage.dtypes import NOT_SHOWN, dtypes_shown
from assetgen.documents.text import first_line
from assetgen.errors import AssetgenError, InputError
from assetgen.ptl.model import open_model
from assetgen.runs.execution import START_TIMEOUT
from assetgen.runs.plan import plan_files
from assetgen.system.processes import scratch_folder
from assetgen.tracing.records import TraceRequest
from assetgen.tracing.tracer import Tracer, start_tracer


def scan_dtypes(files: Sequence[Path], inputs: Sequence[Path]) -> tuple[dict[str, list[str]], list[str]]:
    """Each operator's dtypes, and a warning for each model that could not be run to see all of them."""
    if inputs and len(files) > 1:
        raise InputError("--input is for one model; `assetgen add` stores the inputs of several.")
    found: dict[str, set[str]] = {}
    warnings = []
    with contextlib.ExitStack() as stack:
        tracer = functools.cache(lambda: stack.enter_context(start_tracer(START_TIMEOUT)))
        for file in files:
            with open_model(file) as model:
                asset = AssetFile.of(model)
                methods = map(asset.method_of, asset.description.cases) if asset else model.methods
                calls = list(dtypes_shown(ModelFacts(model), methods))
            try:
                calls += () if asset else _traced(file, inputs, tracer)
            except AssetgenError as error:
                if inputs:
                    raise
                tracer.cache_clear()  # its worker may be gone
                warnings.append(f"{file} was not run, so it adds only the dtypes that it shows. {error}")
            for operator, dtypes in calls:
                found.setdefault(operator, set()).update(dtypes - {NOT_SHOWN})
    return {operator: sorted(dtypes) for operator, dtypes in found.items() if dtypes}, warnings


def _traced(
    file: Path, inputs: Sequence[Path], tracer: Callable[[], Tracer]
) -> Iterator[tuple[str, set[str]]]:
    with scratch_folder("scan") as folder:
        [whole] = plan_files([file], "", inputs, folder)
        for plan in whole.one_for_each_load():
            if plan.planned_calls[0].obstacle:
                raise InputError(
                    "It has no inputs of its own; give --input, or store it with `assetgen add`."
                )
            trace = tracer().trace(TraceRequest(plan.load))
            if trace.error:
                raise InputError(f"It raised: {first_line(trace.error)}")
            yield from ((layer.operator, set(layer.input_dtypes)) for layer in trace.layers)
