"""Makes the CPU twin of a Vulkan model: the same file, with its transfers and packed layers on the CPU."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from assetgen.compatibility.worker.vulkan_on_cpu import PACKERS, RUNNERS
from assetgen.ptl import pickler, unpickler
from assetgen.ptl.bytecode import Method, Operator
from assetgen.ptl.contents import custom_class
from assetgen.ptl.inert import Global, Instance, PickledCall, device_named, untagged
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer

STAND_IN_DEVICE = "cpu:0"  # it is the CPU, and can still be told from a transfer back to "cpu"
PACKED_NAMESPACE, TWIN_NAMESPACE = "vulkan_prepack::", "assetgen_twin::"


def twin_methods(model: Model) -> list[Method]:
    """The methods whose operators a CPU has. Their instructions keep their positions."""
    return [
        replace(
            method,
            operator_table=tuple(map(_twin_operator, method.operator_table)),
            constants=tuple(map(_twin_constant, method.constants)),
        )
        for method in model.methods
    ]


def write_twin(model: Model, methods: Sequence[Method]) -> bytes:
    """The model with `methods`, which are those of `twin_methods` or were made from them."""
    writer = Writer(model)
    writer.set_methods(methods)
    if b"torch.classes.vulkan" in writer.records["data.pkl"]:
        writer.records["data.pkl"] = pickler.dumps(_twin_value(unpickler.loads(writer.records["data.pkl"])))
    return writer.to_bytes()


def is_context(value: Any) -> bool:
    return isinstance(value, tuple) and bool(value) and isinstance(value[0], str) and "vulkan." in value[0]


def _twin_operator(operator: Operator) -> Operator:
    return operator._replace(name=operator.name.replace(PACKED_NAMESPACE, TWIN_NAMESPACE))


def _twin_constant(value: Any) -> Any:
    return STAND_IN_DEVICE if isinstance(value, str) and value == "vulkan" else _twin_value(value)


def _twin_value(value: Any) -> Any:
    """Changes modules in place, so that one that is stored twice stays one."""
    if device_named(value) == "vulkan":
        return PickledCall(Global("torch", "device"), (STAND_IN_DEVICE,))
    if (name := custom_class(value)) and name.startswith("vulkan."):
        return (name, *untagged(value.state))
    if isinstance(value, Instance) and isinstance(value.state, dict):
        value.state = {key: _twin_value(item) for key, item in value.state.items()}
    return value


_KERNELS = {
    **{f"{schema} -> Any": pack for schema, pack in PACKERS.items()},
    **{f"{name}(Tensor X, Any context) -> Tensor": run for name, run in RUNNERS.items()},
}
_LIBRARY = torch.library.Library(TWIN_NAMESPACE.rstrip(":"), "DEF")
for _schema, _kernel in _KERNELS.items():
    _LIBRARY.impl(_LIBRARY.define(_schema), _kernel, "CompositeExplicitAutograd")
