"""Turns `.npy` files into arguments that any runner can read."""

import io
import tokenize
from pathlib import Path

import numpy as np

from assetgen.devices.protocol import TensorFile
from assetgen.errors import InputError
from assetgen.ptl.tensors import Array
from assetgen.system.files import read_bytes

_DTYPES = (
    "bool", "uint8", "int8", "int16", "int32", "int64",
    "float16", "float32", "float64", "complex64", "complex128",
)  # fmt: skip
# NumPy evaluates the header as Python, so a damaged one fails in many ways.
_DAMAGE = (MemoryError, OverflowError, SyntaxError, TypeError, ValueError, tokenize.TokenError)


def read_input(npy_file: Path) -> Array:
    """A contiguous little-endian array, of a type that torch has."""
    try:
        array = np.lib.format.read_array(io.BytesIO(read_bytes(npy_file)), allow_pickle=False)
    except _DAMAGE as error:
        raise InputError(
            f"Cannot use {npy_file}: it is not one array of numbers from `numpy.save`."
        ) from error
    if array.dtype.name not in _DTYPES:
        raise InputError(
            f"Cannot use {npy_file}: torch has no {array.dtype.name} tensors; convert the array."
        )
    return array.astype(array.dtype.newbyteorder("<"), order="C")


def convert_input(npy_file: Path, raw_file: Path) -> TensorFile:
    array = read_input(npy_file)
    raw_file.write_bytes(array.tobytes())
    return TensorFile(array.dtype.name, array.shape, raw_file)
