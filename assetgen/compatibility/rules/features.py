"""Operators that the runtime registers, but that need a library, device or dtype which its build lacks."""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace

from assetgen.compatibility.branches import can_avoid
from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import TracedValue
from assetgen.compatibility.findings import Code, Finding
from assetgen.compatibility.profile import FEATURES
from assetgen.ptl.bytecode import Method
from assetgen.ptl.inert import device_named

_LAPACK_NAMES = """
    cholesky cholesky_inverse cholesky_solve det eig geqrf inverse logdet lstsq lu_solve nuclear_norm orgqr
    ormqr pinverse qr slogdet solve svd symeig matrix_rank _lu_with_info _cholesky_solve_helper
    linalg_cholesky linalg_cholesky_ex linalg_det linalg_eig linalg_eigh linalg_eigvals linalg_eigvalsh
    linalg_householder_product linalg_inv linalg_inv_ex linalg_ldl_factor linalg_ldl_factor_ex
    linalg_lstsq linalg_lu linalg_lu_factor linalg_lu_factor_ex linalg_lu_solve linalg_matrix_rank
    linalg_ldl_solve linalg_pinv linalg_qr linalg_slogdet linalg_solve linalg_solve_ex linalg_svd
    linalg_svdvals linalg_tensorinv linalg_tensorsolve
    _linalg_det _linalg_eigh _linalg_eigvals _linalg_slogdet _linalg_solve_ex _linalg_svd
"""
_LAPACK_OPERATORS = frozenset(f"aten::{name}" for name in _LAPACK_NAMES.split())
# Norms that come from singular values, by the `ord` that asks for them.
_SPECTRAL_NORMS = ("nuc", 2, -2)
_PREFIXES = {
    "autograd": ("aten::backward",),
    "fbgemm": ("aten::fbgemm_", "quantized::linear_prepack_fp16", "quantized::linear_dynamic_fp16",
               "quantized::linear_relu_dynamic_fp16", "quantized::make_quantized_cell_params_fp16"),
    "blas": ("aten::linalg_solve_triangular", "aten::triangular_solve"),
    "mkldnn": ("aten::mkldnn_", "aten::to_mkldnn"),
    "sparse": ("aten::to_sparse", "aten::_to_sparse", "aten::sparse_coo_tensor", "aten::_sparse_coo_tensor"),
}  # fmt: skip
_TRANSFORM = re.compile(r"aten::(i?stft|_fft_\w+|fft_i?[rh]?fft[2n]?)$")
_SPARSE_COO = 1  # c10::Layout
_REMEDIES = {
    "blas": "Phones have one; try it on a device.",
    "fft": "Use a runtime from 1.11 on, or compute the transform in the app.",
    "sparse": "Use dense tensors, or keep the indices and the values as two tensors.",
    "autograd": "Write the gradient out as ordinary operators, or compute it before export.",
    "lapack": "Compute the result before export if its inputs are fixed, or else in the app.",
    "fbgemm": "Quantize to 8 bits with `torch.backends.quantized.engine = 'qnnpack'`.",
    "mkldnn": "Export without `torch.jit.optimize_for_inference` and `to_mkldnn`.",
}
EXPORT_FROM_CPU = "Export from the CPU (`model.cpu()`, with inputs on the CPU)."


def check_libraries(context: CheckContext) -> Iterator[Finding]:
    def lacking(call: TracedValue) -> tuple[str, str] | None:
        library = missing_library(context, call)
        return (call.operator.partition(".")[0], library) if library else None

    for method, (operator, library), calls in context.calls_by(lacking):
        if library == "fbgemm" and _is_half_path(method, calls):
            continue
        message = (
            f"{operator} needs {FEATURES[library]}, which {context.profile.name} is built without: "
            "the file loads, then the call fails."
        )
        finding = context.failure_when_run(Code.MISSING_FEATURE, message, _REMEDIES[library], method, calls)
        yield replace(finding, feature=library)


def missing_library(context: CheckContext, call: TracedValue) -> str | None:
    library = _library(call)
    return library if library and not context.profile.has(library) else None


def check_devices(context: CheckContext) -> Iterator[Finding]:
    def lacking(call: TracedValue) -> str | None:
        device = target_device(call)
        return None if device is None or context.profile.has_device(device) else device

    for method, device, calls in context.calls_by(lacking):
        message = f"It puts a tensor on {device}, which {context.profile.name} does not have."
        yield context.failure_when_run(Code.FOREIGN_DEVICE, message, EXPORT_FROM_CPU, method, calls)


def check_requested_dtypes(context: CheckContext) -> Iterator[Finding]:
    def lacking(call: TracedValue) -> str | None:
        dtype = call.requested_dtype
        is_lacking = context.profile.is_complete and dtype not in context.profile.sections["dtypes"]
        return dtype if is_lacking else None

    for method, dtype, calls in context.calls_by(lacking):
        message = f"It makes a tensor of {dtype}, which {context.profile.name} does not have."
        yield context.failure_when_run(Code.UNKNOWN_DTYPE, message, "Use another dtype.", method, calls)


def target_device(call: TracedValue) -> str | None:
    """The device on which a call puts its result, where the bytecode spells that out."""
    if call.operator in ("aten::cpu", "aten::cuda"):
        return call.operator.removeprefix("aten::")
    if call.schema and "Tensor" in (call.schema.results or ()):
        for value in call.inputs:
            if value.operator == "aten::device" and value.inputs and isinstance(value.inputs[0].detail, str):
                return value.inputs[0].detail if value.inputs[0].kind == "LOADC" else None
            if device := device_named(value.detail):
                return device
    return None


def _is_half_path(method: Method, calls: list[TracedValue]) -> bool:
    """Whether these calls are only the branch for float16 weights that every quantized linear layer has.

    `check_half_weights` reports a layer that really has such weights.
    """
    return "_fp16" in calls[0].operator and can_avoid(method, {call.position for call in calls})


def _library(call: TracedValue) -> str | None:
    name = call.operator.partition(".")[0]
    if _is_spectral(name, call):
        return "lapack"
    if (layout := call.argument("layout")) and layout.kind == "LOADC" and layout.detail == _SPARSE_COO:
        return "sparse"
    return library_by_name(name)


@functools.lru_cache(maxsize=4096)
def library_by_name(name: str) -> str | None:
    """What an operator needs whatever its arguments."""
    if name in _LAPACK_OPERATORS:
        return "lapack"
    if _TRANSFORM.match(name):
        return "fft"
    return next((library for library, prefixes in _PREFIXES.items() if name.startswith(prefixes)), None)


def _is_spectral(name: str, call: TracedValue) -> bool:
    """These need LAPACK only for some values of their second argument."""
    second = call.inputs[1].detail if len(call.inputs) > 1 and call.inputs[1].kind == "LOADC" else None
    match name:
        case "aten::linalg_cond":
            return True  # by singular values or by an inverse
        case "aten::linalg_matrix_norm":
            return second in _SPECTRAL_NORMS
        case "aten::linalg_norm":
            return second == "nuc"
        case "aten::matrix_power" | "aten::linalg_matrix_power":
            return isinstance(second, int) and second < 0
    return False
