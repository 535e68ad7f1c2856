"""Answers the requests of `assetgen.compatibility.messages`."""

import io
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch.jit.mobile import _backport_for_mobile_to_buffer

from assetgen.asset.description import MOBILE_ENGINE
from assetgen.compatibility.messages import Backport, Compare, Export, Failed
from assetgen.compatibility.worker.comparison import compare, reason_for


def serve(connection: Connection) -> None:
    if MOBILE_ENGINE in torch.backends.quantized.supported_engines:
        torch.backends.quantized.engine = MOBILE_ENGINE
    while True:
        request = connection.recv()
        try:
            connection.send(_answer(request))
        except Exception as error:
            connection.send(Failed(reason_for(error)))


def _answer(request: Export | Backport | Compare) -> object:
    if isinstance(request, Export):
        return _export(request)
    if isinstance(request, Backport):
        backported = _backport_for_mobile_to_buffer(io.BytesIO(request.model), request.bytecode_version)
        return backported or Failed("torch gave up without a reason")
    return compare(request)


def _export(request: Export) -> bytes:
    module: Any = torch.jit.load(io.BytesIO(request.model), map_location="cpu")
    if request.freeze:
        # Every method stays, and nothing is folded or fused that would change the numbers.
        methods = [name for name in module._c._method_names() if name != "forward"]
        module = torch.jit.freeze(module.eval(), methods, optimize_numerics=False)
    return bytes(module._c._save_to_buffer_for_mobile(request.extra_files, request.with_debug_info, False))
