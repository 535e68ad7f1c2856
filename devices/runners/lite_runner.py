"""Runs a job on the lite interpreter of whichever Python starts it: `lite_runner.py JOB RESULTS`.

It needs nothing but torch, and keeps to Python 3.8, so that it can reach old releases.
"""

from __future__ import annotations

import base64
import ctypes
import faulthandler
import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import unquote

import torch
from torch.jit.mobile import _load_for_lite_interpreter

PROTOCOL = 1
RUNTIME = "torch-" + torch.__version__.partition("+")[0]
CROSSING_DTYPES = (torch.uint8, torch.int8, torch.int32, torch.int64, torch.float32, torch.float64)


def has(need: str) -> bool:
    if need == "xnnpack":
        return hasattr(torch.ops.prepacked, "linear_clamp_run")
    if need == "lapack":
        return bool(torch._C.has_lapack)
    if need == "vulkan":
        return bool(torch.is_vulkan_available())
    return need in torch.backends.quantized.supported_engines


def encode(value: Any) -> Any:
    if isinstance(value, torch.Tensor) and value.dtype in CROSSING_DTYPES and value.layout == torch.strided:
        tensor = value.detach().resolve_neg().contiguous()
        size = tensor.numel() * tensor.element_size()
        data = ctypes.string_at(tensor.data_ptr(), size) if size else b""  # NumPy may be absent
        dtype = str(tensor.dtype).partition(".")[2]
        return {"tensor": dtype, "shape": list(tensor.shape), "data": base64.b64encode(data).decode()}
    if isinstance(value, (list, tuple)):
        return [encode(item) for item in value]
    if isinstance(value, dict):
        return {"dict": encode(list(value.items()))}
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    return {"opaque": type(value).__name__}


def read_tensor(path: str, dtype: str, *shape: str) -> torch.Tensor:
    data, kind = bytearray(Path(path).read_bytes()), getattr(torch, dtype)
    values = torch.frombuffer(data, dtype=kind) if data else torch.empty(0, dtype=kind)
    return values.reshape([int(size) for size in shape])


class Session:
    """Follows the job's lines. Each directive is the method of its name."""

    def __init__(self, results: TextIO) -> None:
        self.results = results
        self.module: Any = None
        self.wants_bundled = False
        self.tensors: list[tuple[str, ...]] = []

    def write(self, record: str, **fields: Any) -> None:
        self.results.write(json.dumps({"record": record, **fields}) + "\n")
        self.results.flush()

    def load(self, path: str, engine: str, *needs: str) -> None:
        self.module = None
        lacking = [need for need in (engine, *needs) if not has(need)]
        if lacking:
            self.write("unsupported", reason=f"{RUNTIME} is built without {' and '.join(lacking)}")
            return
        torch.backends.quantized.engine = engine
        try:
            start = time.perf_counter()
            with Path(path).open("rb") as stream:  # torch cannot open every name itself
                self.module = _load_for_lite_interpreter(stream)
        except Exception as error:
            self.write("raised", message=str(error) or type(error).__name__)
        else:
            self.write("loaded", seconds=time.perf_counter() - start)

    def bundled(self) -> None:
        self.wants_bundled = True

    def tensor(self, *fields: str) -> None:
        self.tensors.append(fields)

    def call(self, method: str) -> None:
        wants_bundled, tensors = self.wants_bundled, self.tensors
        self.wants_bundled, self.tensors = False, []
        if self.module is None:
            return
        try:
            with torch.inference_mode():  # as upstream's iOS tests do
                arguments = [read_tensor(*fields) for fields in tensors]
                if wants_bundled:
                    arguments = self.module.run_method("get_all_bundled_inputs")[0]
                start = time.perf_counter()
                result = self.module.run_method(method, *arguments)
                seconds = time.perf_counter() - start
                value = encode(result)
        except Exception as error:
            self.write("raised", message=str(error) or type(error).__name__)
        else:
            self.write("returned", value=value, seconds=seconds)


def main(job_file: str, result_file: str) -> None:
    faulthandler.enable()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    header, *rows = (
        [unquote(field, errors="surrogateescape") for field in line.split(" ")]
        for line in Path(job_file).read_text().splitlines()
    )
    with Path(result_file).open("a") as results:
        session = Session(results)
        session.write("hello", protocol=PROTOCOL, runtime=RUNTIME)
        if header == ["assetgen-job", str(PROTOCOL)]:
            for directive, *fields in rows:
                getattr(session, directive)(*fields)


if __name__ == "__main__":
    main(*sys.argv[1:])
