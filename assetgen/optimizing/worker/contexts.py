"""Packs layers for Vulkan on a torch that has no Vulkan, and rehearses them on its CPU.

No released wheel can run torch's own Vulkan pass. But bytecode records only an operator's name and
argument count, so stand-in schemas are enough to emit the real `vulkan_prepack` calls.
"""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Optional

import torch
from torch import Tensor, nn

from assetgen.compatibility.worker.graph_edits import graphs_of, replace_node
from assetgen.compatibility.worker.vulkan_on_cpu import PACKERS, RUNNERS, Context
from assetgen.errors import InputError
from assetgen.optimizing.worker.calls import LayerWeights
from assetgen.ptl.bytecode import Method
from assetgen.ptl.contents import CUSTOM_CLASS_PREFIX
from assetgen.ptl.inert import Global, PickledCall, device_named
from assetgen.ptl.source import Source

_DEVICE = Global("torch", "device")
_CREATES_CONTEXT = re.compile(r"ops\.vulkan_prepack\.create_t?(conv2d|linear)_context\(")

Bounds = tuple[float | None, float | None]
# The TorchScript of torch 2.1 does not know `| None`.
_Bias = Optional[Tensor]  # noqa: UP045
_Bound = Optional[float]  # noqa: UP045
ConvolutionState = tuple[Tensor, _Bias, list[int], list[int], list[int], int, _Bound, _Bound]
TransposedState = tuple[Tensor, _Bias, list[int], list[int], list[int], list[int], int, _Bound, _Bound]
LinearState = tuple[Tensor, _Bias]


class _PackedLayer(nn.Module):
    """Saves plain weights, and packs them once, while the device loads the file."""

    def __init__(self, *state: Any) -> None:
        super().__init__()
        self.state: Any = state
        self.context = torch.empty(0)


class PackedConv2d(_PackedLayer):
    state: ConvolutionState

    @torch.jit.export
    def __getstate__(self) -> ConvolutionState:
        return self.state

    @torch.jit.export
    def __setstate__(self, state: ConvolutionState) -> None:
        self.state, self.training = state, False  # a backport loads the file and saves it again
        self.context = torch.ops.vulkan_prepack.create_conv2d_context(*state)


class PackedTransposedConv2d(_PackedLayer):
    state: TransposedState

    @torch.jit.export
    def __getstate__(self) -> TransposedState:
        return self.state

    @torch.jit.export
    def __setstate__(self, state: TransposedState) -> None:
        self.state, self.training = state, False
        self.context = torch.ops.vulkan_prepack.create_tconv2d_context(*state)


class PackedLinear(_PackedLayer):
    state: LinearState

    @torch.jit.export
    def __getstate__(self) -> LinearState:
        return self.state

    @torch.jit.export
    def __setstate__(self, state: LinearState) -> None:
        self.state, self.training = state, False
        self.context = torch.ops.vulkan_prepack.create_linear_context(*state)


class Contexts:
    """Adds packed layers to a frozen module. A layer that is called twice is packed once."""

    def __init__(self, module: Any) -> None:
        _declare_stand_ins()
        self._module = module
        self._names: dict[object, str] = {}
        self._types: dict[str, Any] = {}
        self._weights: dict[int, Tensor] = {}  # by their address, which stays theirs while they are kept

    def insert_run(self, graph: Any, before: Any, layer: LayerWeights, bounds: Bounds | None) -> Any:
        """A call that does what the node `before` does, to the same tensor."""
        kind, packed = _packed(layer, bounds or (None, None))
        key = (kind, *map(_identity, packed.state))
        if key not in self._names:
            scripted: Any = torch.jit.script(packed.eval())
            self._names[key] = self._add("packed", scripted._c._type(), scripted._c)
            self._weights[layer.weight.data_ptr()] = layer.weight
        with graph.insert_point_guard(before):
            owner = self._fetch(graph, self._names[key])
            context = _read_attribute(graph, owner, "context", torch._C.TensorType.get())
            run = graph.create(f"vulkan_prepack::run_{kind}_context", [before.inputsAt(0), context])
            graph.insertNode(run).copyMetadata(before)
        return run

    def share_tied_weights(self) -> None:
        """Constants are saved apart from attributes, so one that a packed layer shares becomes one."""
        for graph in graphs_of(self._module).values():
            for node in graph.findAllNodes("prim::Constant", True):
                is_tensor = node.hasAttribute("value") and node.kindOf("value") == "t"
                if (
                    is_tensor
                    and node.t("value").layout == torch.strided
                    and node.t("value").data_ptr() in self._weights
                ):
                    name = self._add("tied", torch._C.TensorType.get(), node.t("value"))
                    with graph.insert_point_guard(node):
                        value = self._fetch(graph, name)
                    replace_node(node, [value])

    def _add(self, prefix: str, kind: Any, value: Any) -> str:
        name = f"vulkan_{prefix}_{len(self._types)}"
        self._module._c._register_attribute(name, kind, value)
        self._types[name] = kind
        return name

    def _fetch(self, graph: Any, name: str) -> Any:
        return _read_attribute(graph, next(graph.inputs()), name, self._types[name])


def declare_real_contexts(source: Source) -> None:
    """A tensor stands for each context here. A full library compiles the source, and checks its types."""
    for part in source.parts:
        if part.method == "__setstate__" and (made := _CREATES_CONTEXT.search(part.text)):
            module, _, name = part.owner.rpartition(".")
            context = f"{CUSTOM_CLASS_PREFIX}vulkan.{made[1].capitalize()}PackedContext"
            source.declare(Global(module, name), {"context": context})


def on_cpu(method: Method) -> Method:
    """The method with its transfers to Vulkan turned into no-ops."""

    def rehearsed(value: Any) -> Any:
        return PickledCall(_DEVICE, ("cpu",)) if device_named(value) == "vulkan" else value

    return replace(method, constants=tuple(map(rehearsed, method.constants)))


def _packed(layer: LayerWeights, bounds: Bounds) -> tuple[str, _PackedLayer]:
    if layer.is_linear:
        return "linear", PackedLinear(layer.weight.t(), layer.bias)
    start = layer.weight, layer.bias, list(layer.stride), list(layer.padding)
    end = list(layer.dilation), layer.groups, *bounds
    if layer.output_padding is None:
        return "conv2d", PackedConv2d(*start, *end)
    return "tconv2d", PackedTransposedConv2d(*start, list(layer.output_padding), *end)


def _identity(value: Any) -> object:
    return (value.data_ptr(), value.shape, value.stride()) if isinstance(value, Tensor) else repr(value)


def _read_attribute(graph: Any, owner: Any, name: str, kind: Any) -> Any:
    return graph.insertNode(graph.create("prim::GetAttr", [owner]).s_("name", name)).output().setType(kind)


@functools.cache
def _declare_stand_ins() -> torch.library.Library:
    """Define Vulkan's operators for the CPU, with a tensor in place of each context.

    They serve only the rehearsal. The result is cached, since torch drops them once it is freed.
    """
    if hasattr(torch.ops.vulkan_prepack, "run_conv2d_context"):
        raise InputError("This torch has Vulkan's own operators; write Vulkan models with a released wheel.")
    contexts: list[Context] = []

    def packing(pack: Callable[..., Context]) -> Callable[..., Tensor]:
        def kernel(*state: Any) -> Tensor:
            contexts.append(pack(*state))
            return torch.tensor(len(contexts) - 1)

        return kernel

    def running(run: Callable[[Tensor, Context], Tensor]) -> Callable[..., Tensor]:
        return lambda x, number: run(x, contexts[int(number)])

    kernels = {
        **{schema: packing(pack) for schema, pack in PACKERS.items()},
        **{f"{name}(Tensor X, Tensor context)": running(run) for name, run in RUNNERS.items()},
    }
    library = torch.library.Library("vulkan_prepack", "DEF")
    for schema, kernel in kernels.items():
        library.impl(library.define(f"{schema} -> Tensor"), kernel, "CompositeExplicitAutograd")
    return library
