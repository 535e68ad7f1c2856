"""The repairs that need no torch. Each takes a model, and returns the bytes of a changed copy."""

import re
from collections.abc import Callable

from assetgen.ptl import pickler, unpickler
from assetgen.ptl.inert import Storage, device_named, walk
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer

_PICKLES = ("bytecode.pkl", "constants.pkl", "data.pkl")
_DEVICE_IN_CODE = re.compile(rb'torch\.device\("([\w:]+)"\)')


def as_zip(model: Model) -> bytes:
    return Writer(model).to_bytes()


def move_to_cpu(model: Model, is_foreign: Callable[[str], bool]) -> bytes:
    """A saved tensor's bytes are the same on every device, so only the names of devices change."""

    def on_cpu(match: re.Match[bytes]) -> bytes:
        # Debug records address the code by offset, so it keeps its length where it can.
        return b'torch.device("cpu")'.ljust(len(match[0])) if is_foreign(match[1].decode()) else match[0]

    writer = Writer(model)
    for name, record in writer.records.items():
        if name in _PICKLES:
            writer.records[name] = _pickle_on_cpu(record, is_foreign)
        elif name.startswith("code/") and name.endswith(".py"):
            writer.records[name] = _DEVICE_IN_CODE.sub(on_cpu, record)
    return writer.to_bytes()


def strip_folders(model: Model) -> bytes:
    writer = Writer(model)
    writer.normalise()
    return writer.to_bytes()


def drop_debug_records(model: Model) -> bytes:
    writer = Writer(model)
    writer.drop_debug_records()
    return writer.to_bytes()


def _pickle_on_cpu(record: bytes, is_foreign: Callable[[str], bool]) -> bytes:
    root = unpickler.loads(record)
    for value in list(walk(root)):
        if isinstance(value, Storage) and is_foreign(value.device):
            value.device = "cpu"
        elif (device := device_named(value)) and is_foreign(device):
            value.arguments = ("cpu",)
    return pickler.dumps(root)
