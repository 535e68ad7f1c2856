"""Runs a job on the torch of whichever Python starts it: `lite_runner.py JOB RESULTS`.

It needs nothing but torch, and keeps to Python 3.8, so that it can reach old releases.
"""

from __future__ import annotations

import base64
import ctypes
import faulthandler
import gc
import importlib
import json
import os
import re
import resource
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import unquote

gc.disable()  # importing torch leaves no garbage, and looking for some takes a sixth of the time
import torch  # noqa: E402
from torch.jit.mobile import _load_for_lite_interpreter  # noqa: E402

gc.freeze()
gc.enable()

PROTOCOL = 1
FULL_INTERPRETER = "full-interpreter"
RUNTIME = "torch-" + torch.__version__.partition("+")[0]
PROTOCOL_DTYPES = (
    *(torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.float16, torch.float32, torch.float64, torch.complex64, torch.complex128),
)


def has(need: str) -> bool:
    if need == FULL_INTERPRETER:
        return True
    if need == "xnnpack":
        return hasattr(torch.ops.prepacked, "linear_clamp_run")
    if need == "lapack":
        return bool(torch._C.has_lapack)
    if need == "vulkan":
        return bool(torch.is_vulkan_available())
    return need in torch.backends.quantized.supported_engines


def encode(value: Any) -> Any:
    if isinstance(value, torch.Tensor) and value.dtype in PROTOCOL_DTYPES and value.layout == torch.strided:
        tensor = value.detach().resolve_conj().resolve_neg().contiguous()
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


PLAIN_VALUES: dict[str, Callable[..., Any]] = {
    "none": lambda: None,
    "bool": lambda digit: digit == "1",
    "int": int,
    "float": float,
    "str": str,
    "tensor": read_tensor,
}


def make_arguments(module: Any, rows: list[list[str]]) -> list[Any]:
    values: list[Any] = []
    for kind, *fields in rows:
        if kind == "bundled":
            values += module.run_method("get_all_bundled_inputs")[0]
        elif kind == "returned":
            values += module.run_method(fields[0])
        elif kind in PLAIN_VALUES:
            values.append(PLAIN_VALUES[kind](*fields))
        else:
            # A container takes the place of its items, which came just before it.
            start = len(values) - int(fields[0]) * (2 if kind == "dict" else 1)
            values[start:] = [make_container(kind, values[start:])]
    return values


def make_container(kind: str, items: list[Any]) -> Any:
    if kind == "dict":
        return {items[index]: items[index + 1] for index in range(0, len(items), 2)}
    return {"list": list, "tuple": tuple}[kind](items)


class FullModule:
    """Full TorchScript, run as Android's full library runs it: without the graph optimiser."""

    def __init__(self, file: Any) -> None:
        self.module = torch.jit.load(file)

    def run_method(self, name: str, *arguments: Any) -> Any:
        with torch.jit.optimized_execution(False):
            return self.module._c._get_method(name)(*arguments)


def load_model(path: str, load: Callable[[Any], Any]) -> Any:
    """By name where torch can take it, since it copies a stream three times."""
    try:
        with Path(path).open("rb") as stream:
            return load(path if path.isprintable() else stream)
    except RuntimeError as error:
        if "torchvision::" not in str(error) or "torchvision" in sys.modules or not import_torchvision():
            raise
    return load_model(path, load)


def import_torchvision() -> bool:
    """That registers its operators. It takes a second, so it waits until a model needs them."""
    try:
        importlib.import_module("torchvision")
    except (ImportError, OSError, RuntimeError):
        return False
    return True


def load_libraries() -> list[str]:
    """What is wrong with each that does not load. The models that do not need it can still run."""
    faults = []
    for library in filter(None, os.environ.get("ASSETGEN_RUNNER_LIBRARIES", "").split(os.pathsep)):
        try:
            torch.ops.load_library(library)
        except OSError as error:
            faults.append(f"{RUNTIME} cannot load {library}: {error.__cause__ or error}")
    return faults


def measure(invoke: Callable[[], Any], warmup: int, iterations: int) -> list[float]:
    seconds = []
    for _ in range(warmup + iterations):
        start = time.perf_counter()
        invoke()
        seconds.append(time.perf_counter() - start)
    return seconds[warmup:]


def reported_peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def peak_bytes(reported_at_start: int = sys.maxsize) -> int:
    """Reading /proc between two timed calls slows the second, so that is the last resort."""
    reported = reported_peak()
    if sys.platform == "darwin":
        return reported
    if reported > reported_at_start:
        return reported * 1024
    # Linux reports the peak of the process that started this one, for as long as that is higher.
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


class Session:
    """Follows the job's lines. A line either gives an argument, or names one of these methods."""

    def __init__(self, results: TextIO) -> None:
        self.results = results
        self.peak_at_start = reported_peak()
        self.library_faults = load_libraries()
        self.module: Any = None
        self.argument_rows: list[list[str]] = []

    def follow(self, row: list[str]) -> None:
        if row[0] in ("threads", "load", "call", "time"):
            getattr(self, row[0])(*row[1:])
        else:
            self.argument_rows.append(row)

    def write(self, record: str, **fields: Any) -> None:
        self.results.write(json.dumps({"record": record, **fields}) + "\n")
        self.results.flush()

    def load(self, path: str, engine: str, *needs: str) -> None:
        self.module = None
        if "autograd" in needs:
            self.write(
                "unsupported", reason="Python's lite interpreter holds the GIL, which autograd forbids"
            )
            return
        lacking = [need for need in (engine, *needs) if not has(need)]
        if lacking:
            self.write("unsupported", reason=f"{RUNTIME} is built without {' and '.join(lacking)}")
            return
        torch.backends.quantized.engine = engine
        try:
            start = time.perf_counter()
            self.module = load_model(
                path, FullModule if FULL_INTERPRETER in needs else _load_for_lite_interpreter
            )
        except Exception as error:
            self.write(
                "raised", message="\n".join([*self.library_faults, str(error) or type(error).__name__])
            )
        else:
            self.write("loaded", seconds=time.perf_counter() - start)

    def threads(self, count: str) -> None:
        torch.set_num_threads(int(count))

    def call(self, method: str) -> None:
        def answer(invoke: Callable[[], Any]) -> None:
            start = time.perf_counter()
            result = invoke()
            seconds = time.perf_counter() - start
            self.write("returned", value=encode(result), seconds=seconds)

        self.with_arguments(method, answer)

    def time(self, method: str, warmup: str, iterations: str) -> None:
        def answer(invoke: Callable[[], Any]) -> None:
            seconds = measure(invoke, int(warmup), int(iterations))
            self.write("timed", seconds=seconds, peak_bytes=peak_bytes(self.peak_at_start))

        self.with_arguments(method, answer)

    def with_arguments(self, method: str, answer: Callable[[Callable[[], Any]], None]) -> None:
        """Hand `answer` a function that calls the method on the arguments given since the last call."""
        rows, self.argument_rows = self.argument_rows, []
        if self.module is None:
            return
        try:
            with torch.inference_mode():  # as upstream's iOS tests do
                arguments = make_arguments(self.module, rows)
                answer(lambda: self.module.run_method(method, *arguments))
        except Exception as error:
            self.write("raised", message=str(error) or type(error).__name__)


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
            for row in rows:
                session.follow(row)


def serve(connection: Any) -> None:
    """The way in for a fork of a process that has torch."""
    # Or every fork would draw the same numbers. `torch.seed` would also wake Metal, which a fork must not.
    torch.default_generator.seed()
    main(*connection.recv())


if __name__ == "__main__":
    main(*sys.argv[1:])
