"""Answers `Optimize`, and the requests of `assetgen.compatibility.messages` too."""

from multiprocessing.connection import Connection
from typing import Any

from assetgen.compatibility.worker import service
from assetgen.compatibility.worker.comparison import example_calls
from assetgen.optimizing.records import VULKAN, Optimize, Optimized
from assetgen.optimizing.worker.contexts import declare_real_contexts, on_cpu
from assetgen.optimizing.worker.passes import optimize_module
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer


def serve(connection: Connection) -> None:
    service.serve_with(answer, connection)


def answer(request: Any) -> object:
    return _optimize(request) if isinstance(request, Optimize) else service.answer(request)


def _optimize(request: Optimize) -> Optimized:
    export, is_for_vulkan = request.export, request.choices.backend == VULKAN
    original = service.load_source(export.model)
    examples = example_calls(request.examples) if is_for_vulkan else {}
    module, results = optimize_module(original, request.choices, examples)
    model = Model(module._c._save_to_buffer_for_mobile(export.extra_files, export.with_debug_info, False))
    writer = Writer(model)
    writer.normalise()
    if not is_for_vulkan:
        return Optimized(writer.to_bytes(), None, results)
    with writer.editing_source() as source:
        declare_real_contexts(source)
    rehearsal = Writer(model)
    rehearsal.set_methods(map(on_cpu, model.methods))
    return Optimized(writer.to_bytes(), rehearsal.to_bytes(), results)
