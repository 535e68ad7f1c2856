"""Answers the requests of `assetgen.compatibility.messages`."""

import importlib
import io
import re
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch.jit.mobile import _backport_for_mobile_to_buffer

from assetgen.asset.description import MOBILE_ENGINE
from assetgen.compatibility.messages import (
    ApplyRewrite,
    Backport,
    Compare,
    Export,
    Failed,
    ListDtypes,
    ListOperators,
    RecordCases,
    TimeBoth,
)
from assetgen.compatibility.worker.comparison import compare, dtypes_met, reason_for, record_cases, time_both
from assetgen.compatibility.worker.compiled_operators import operators_of_module
from assetgen.compatibility.worker.rewriting import rewrite_module
from assetgen.ptl.full import FullModel, read_either
from assetgen.ptl.writer import Writer

_ABOUT_A_COMPARISON: dict[type, Callable[[Compare], object]] = {
    ListDtypes: dtypes_met,
    RecordCases: record_cases,
    TimeBoth: time_both,
}


def serve(connection: Connection) -> None:
    serve_with(answer, connection)


def serve_with(answer_to: Callable[[Any], object], connection: Connection) -> None:
    torch.set_num_threads(1)  # for timing. XNNPACK's threads cannot be changed once they have started
    if MOBILE_ENGINE in torch.backends.quantized.supported_engines:
        torch.backends.quantized.engine = MOBILE_ENGINE
    while True:
        request = connection.recv()
        try:
            connection.send(answer_to(request))
        except Exception as error:
            connection.send(Failed(reason_for(error)))


def answer(request: Any) -> object:
    match request:
        case Export():
            return _export(load_source(request.model), request)
        case ApplyRewrite():
            return _rewrite(request)
        case Backport():
            _import_torchvision_for(request.model)
            backported = _backport_for_mobile_to_buffer(io.BytesIO(request.model), request.bytecode_version)
            return backported or Failed("torch gave up without a reason")
        case ListOperators():
            return operators_of_module(load_source(request.model))
        case Compare():
            _import_torchvision_for(request.original)
            return compare(request)
    _import_torchvision_for(request.comparison.original)
    return _ABOUT_A_COMPARISON[type(request)](request.comparison)


def load_source(data: bytes) -> Any:
    _import_torchvision_for(data)
    return torch.jit.load(io.BytesIO(data), map_location="cpu")


def _rewrite(request: ApplyRewrite) -> tuple[bytes, int] | Failed:
    module = load_source(request.export.model)
    calls = rewrite_module(module, request.rewrite, request.operators)
    # The submodules' methods still name the operators. A full library would refuse them, and they would
    # set the file's operator version.
    writer = Writer(FullModel(module.save_to_buffer()))
    del module
    writer.prune_source()
    exported = _export(torch.jit.load(io.BytesIO(writer.to_bytes())), request.export)
    return exported if isinstance(exported, Failed) else (exported, calls)


def _import_torchvision_for(data: bytes) -> None:
    """Importing it registers its operators, and takes seconds."""
    if any(operator.startswith("torchvision::") for operator in read_either(data).operators):
        importlib.import_module("torchvision")


def _with_block(module: Any, method: str) -> str | None:
    """Where a method has a `with`, such as `with torch.no_grad()`, for which bytecode has no instruction."""
    graph = module._c._get_method(method).inlined_graph  # its nodes live only as long as it does
    for node in graph.findAllNodes("prim::Enter", True):
        source = next(node.inputs()).node().sourceRange()  # of the object that is entered
        place = re.search(r'File "([^"]+)", line (\d+)', source)
        return f"{place[1]}:{place[2]}" if place else "a line that the file does not record"
    return None


def _export(module: Any, request: Export) -> bytes | Failed:
    names = [] if request.as_source else module._c._method_names()
    blocks = {name: place for name in names if (place := _with_block(module, name))}
    if "forward" in blocks:
        return Failed(
            f"`forward` has a `with` block at {blocks['forward']}, which bytecode cannot express; remove it, "
            "since phones record no gradients anyway"
        )
    if request.freeze or blocks:  # freezing is torch's only way to drop a method
        # Nothing is folded or fused that would change the numbers.
        methods = [name for name in module._c._method_names() if name != "forward" and name not in blocks]
        module = torch.jit.freeze(module.eval(), methods, optimize_numerics=False)
    if request.as_source:
        return bytes(module.save_to_buffer(_extra_files=request.extra_files))
    return bytes(module._c._save_to_buffer_for_mobile(request.extra_files, request.with_debug_info, False))
