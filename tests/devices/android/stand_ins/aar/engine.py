"""The stand-in AAR's torch. It answers Wire.java, and lets through only what the real JNI layer does."""

import ctypes
import gc
import os
import signal
import struct
import sys
import warnings

gc.disable()  # it starts sooner, and lives only for one test
import torch  # noqa: E402
from torch.jit.mobile import _load_for_lite_interpreter  # noqa: E402

KINDS = [
    "null", "tensor", "bool", "long", "double", "string", "tuple",
    "bool list", "long list", "double list", "tensor list", "list", "string dict", "long dict",
]  # fmt: skip
SIMPLE_KINDS = {
    type(None): "null", torch.Tensor: "tensor", bool: "bool", int: "long", float: "double", str: "string"
}  # fmt: skip
DTYPES = [torch.uint8, torch.int8, torch.int32, torch.float32, torch.int64, torch.float64]
PR_SET_PDEATHSIG = 1


def kind_of(value):
    for cls, kind in SIMPLE_KINDS.items():
        if isinstance(value, cls):
            return kind
    if isinstance(value, tuple):
        return "tuple"
    inner = {kind_of(item) for item in value} if isinstance(value, list | dict) else None
    if isinstance(value, list) and len(inner) <= 1:
        typed = f"{inner.pop()} list" if inner else "list"
        return typed if typed in KINDS else "list"
    if isinstance(value, dict) and inner in (set(), {"string"}, {"long"}):
        return "long dict" if "long" in inner else "string dict"
    raise TypeError(f"This {type(value).__name__} cannot cross to Java")


def sized(data):
    return struct.pack(">q", len(data)) + data


def encode_tensor(tensor):
    if tensor.dtype not in DTYPES or tensor.layout != torch.strided:
        raise TypeError(f"A tensor of {tensor.dtype} cannot cross to Java")
    memory_format, in_memory_order = 0, tensor
    for code, candidate in ((1, torch.channels_last), (2, torch.channels_last_3d)):
        if tensor.is_contiguous(memory_format=candidate):
            memory_format, in_memory_order = code, tensor.movedim(1, -1)
    data = in_memory_order.detach().resolve_neg().numpy().tobytes()
    shape = bytes([KINDS.index("long list")]) + encode_items(tensor.shape)
    return bytes([DTYPES.index(tensor.dtype), memory_format]) + shape + sized(data)


def encode_items(items):
    return struct.pack(">q", len(items)) + b"".join(map(encode, items))


def encode(value):
    kind = kind_of(value)
    if kind == "null":
        body = b""
    elif kind in ("bool", "long", "double"):
        body = struct.pack(">d" if kind == "double" else ">q", value)
    elif kind == "string":
        body = sized(value.encode())
    elif kind == "tensor":
        body = encode_tensor(value)
    elif isinstance(value, dict):
        body = struct.pack(">q", len(value)) + b"".join(encode(k) + encode(v) for k, v in value.items())
    else:
        body = encode_items(value)
    return bytes([KINDS.index(kind)]) + body


def read(layout):
    data = sys.stdin.buffer.read(struct.calcsize(layout))
    if not data:
        os._exit(0)
    return struct.unpack(layout, data)[0]


def decode():
    kind = KINDS[read("B")]
    if kind == "null":
        return None
    if kind == "tensor":
        dtype, _, shape = DTYPES[read("B")], read("B"), decode()
        data = bytearray(sys.stdin.buffer.read(read(">q")))
        return (torch.frombuffer(data, dtype=dtype) if data else torch.empty(0, dtype=dtype)).reshape(shape)
    number = read(">d" if kind == "double" else ">q")
    if kind in ("bool", "long", "double"):
        return bool(number) if kind == "bool" else number
    if kind == "string":
        return sys.stdin.buffer.read(number).decode()
    if kind.endswith("dict"):
        return {decode(): decode() for _ in range(number)}
    return (tuple if kind == "tuple" else list)(decode() for _ in range(number))


class Engine:
    def __init__(self):
        self.modules = []

    def threads(self, count):
        print(f"stand-in threads: {count}", flush=True)
        torch.set_num_threads(count)

    def load(self, path):
        self.modules.append(_load_for_lite_interpreter(path))
        return len(self.modules) - 1

    def run(self, handle, method, inputs):
        with torch.inference_mode():
            return self.modules[handle].run_method(method, *inputs)

    def destroy(self, handle):
        self.modules[handle] = None


def main():
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # the real one is part of the same process
    warnings.simplefilter("ignore")
    torch.backends.quantized.engine = "qnnpack"
    engine, replies = Engine(), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while True:
        action, arguments = decode()
        try:
            reply = encode((True, getattr(engine, action)(*arguments)))
        except Exception as error:
            reply = encode((False, str(error)))
        replies.write(reply)
        replies.flush()


if __name__ == "__main__":
    main()
