"""Moves the calls of a frozen module to Vulkan: packs its layers, and puts in the transfers."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from assetgen.compatibility.worker.graph_edits import (
    graphs_of,
    insert_call,
    is_tensor,
    nodes_in,
    operator_of,
    replace_node,
)
from assetgen.errors import InputError
from assetgen.optimizing.records import CPU, VULKAN, Placement
from assetgen.optimizing.worker import limits
from assetgen.optimizing.worker.calls import (
    LAYERS,
    bounds_of,
    computes_a_tensor,
    is_1d_convolution,
    is_constant,
    module_of,
    weights_of,
)
from assetgen.optimizing.worker.contexts import Contexts
from assetgen.optimizing.worker.placement import fewest_transfers
from assetgen.optimizing.worker.shapes import operands_seen

_C: Any = torch._C
_READS_ONLY_SIZES = ("aten::size", "aten::dim", "aten::numel")
_ELSEWHERE = -1  # for a method's arguments and results, which are on the CPU


def move_to_vulkan(
    module: Any, examples: Mapping[str, Sequence[Sequence[Any]]], kept_on_cpu: Collection[int]
) -> tuple[tuple[Placement, ...], int]:
    """Returns where each call runs, and the number of transfers. Methods take and give CPU tensors."""
    nodes = (node for graph in graphs_of(module).values() for node in nodes_in(graph))
    if any(map(is_1d_convolution, nodes)):  # the pass loses the module names of traced layers
        _C._jit_pass_transform_conv1d_to_conv2d(module._c)
    contexts, placements, transfers, first = Contexts(module), [], 0, 0
    for name, graph in graphs_of(module).items():
        _C._jit_pass_constant_propagation(graph)
        _C._jit_pass_remove_mutation(graph)
        _add_biases_apart(graph)
        method = _MovedMethod(graph, first)
        seen = operands_seen(module, name, examples.get(name, ())) if any(examples.values()) else None
        method.choose(seen, kept_on_cpu)
        transfers += method.insert_transfers()
        placements += method.pack(name, contexts)
        first += len(method.nodes)
    contexts.share_tied_weights()
    return tuple(placements), transfers


def pack_everything(module: Any) -> None:
    contexts = Contexts(module)
    for graph in graphs_of(module).values():
        for node in [node for node in nodes_in(graph) if node.kind() in LAYERS]:
            if reason := limits.why_not_packed(weights_of(node)):
                raise InputError(f"Cannot pack {node.kind()}: {reason}.")
            _pack(graph, node, _clamp_after(node), contexts)
        _C._jit_pass_dce(graph)


class _MovedMethod:
    """Calls go by their position in `nodes`."""

    def __init__(self, graph: Any, first_number: int) -> None:
        self._graph, self._first_number = graph, first_number
        self.nodes = list(nodes_in(graph))
        self._positions = {node: position for position, node in enumerate(self.nodes)}
        self._reasons: dict[int, str] = {}
        self._takers: dict[tuple[Any, int], int] = {}  # the call that each operand's place belongs to
        self._on_gpu: set[int] = set()

    def choose(
        self, seen: Mapping[int, Sequence[Sequence[limits.SeenTensor]]] | None, kept: Collection[int]
    ) -> None:
        """`seen` is None if the model has no examples at all."""
        aliases, able = self._graph.alias_db(), set[int]()
        for position, node in enumerate(self.nodes):
            if not computes_a_tensor(node):
                continue
            if reason := self._obstacle(position, seen, aliases, able):
                self._reasons[position] = reason
            elif self._first_number + position in kept:
                self._reasons[position] = "it failed on the GPU"
            else:
                able.add(position)
                self._takers |= dict.fromkeys(limits.operand_places(node), position)
        layers = {position for position in able if self.nodes[position].kind() in LAYERS}
        tensors = [{self._maker(value), *map(self._taker, uses)} for value, uses in self._tensors(able)]
        self._on_gpu = fewest_transfers(tensors, layers, able - layers)
        self._reasons |= dict.fromkeys(able - self._on_gpu, "that saves a transfer")

    def insert_transfers(self) -> int:
        count = 0
        for value, uses in self._tensors(self._on_gpu):
            is_there, by_block = self._maker(value) in self._on_gpu, dict[Any, list[tuple[Any, int]]]()
            for use in uses:
                if (self._taker(use) in self._on_gpu) != is_there:
                    by_block.setdefault(use[0].owningBlock(), []).append(use)
            for group in by_block.values():  # so that a branch that is not taken costs nothing
                first = min(
                    (user for user, _ in group), key=lambda user: self._positions.get(user, len(self.nodes))
                )
                [moved] = insert_call(self._graph, _to_cpu if is_there else _to_vulkan, [value], first)
                for user, place in group:
                    user.replaceInput(place, moved)
                count += 1
        return count

    def pack(self, method: str, contexts: Contexts) -> list[Placement]:
        placements, merged = [], set[int]()
        for position, node in enumerate(self.nodes):
            if position in merged or not computes_a_tensor(node):
                continue
            call, module = node, module_of(node)
            if position in self._on_gpu and node.kind() in LAYERS:
                clamp = _clamp_after(node)
                if self._positions.get(clamp) in self._on_gpu:
                    merged.add(self._positions[clamp])
                else:
                    clamp = None
                call = _pack(self._graph, node, clamp, contexts)
            elif position in self._on_gpu and limits.is_scaled_by_a_constant(node):
                with self._graph.insert_point_guard(node):
                    node.replaceInput(1, self._graph.insertConstant(float(node.inputsAt(1).toIValue())))
            backend, reason = VULKAN if position in self._on_gpu else CPU, self._reasons.get(position)
            number = self._first_number + position
            placements.append(Placement(number, method, operator_of(call), module, backend, reason))
        _C._jit_pass_dce(self._graph)
        return placements

    def _obstacle(
        self, position: int, seen: Mapping[int, Any] | None, aliases: Any, able: set[int]
    ) -> str | None:
        node = self.nodes[position]
        if not limits.has_kernel(node):
            return "it changes a tensor in place" if node.kind().endswith("_") else limits.NO_KERNEL
        # A transfer makes a copy, which a later change would miss.
        operands = (owner.inputsAt(place) for owner, place in limits.operand_places(node))
        if any(map(aliases.has_writers, [node.output(), *operands])):
            return "one of its tensors is changed in place"
        if seen is None:
            follows_the_gpu = limits.needs_no_shapes(node) and self._maker(node.inputsAt(0)) in able
            is_known = node.kind() in LAYERS or follows_the_gpu
        else:
            is_known = position in seen
        reason = limits.why_not_on_vulkan(node, (seen or {}).get(position, ()))
        return reason or (None if is_known else "no input reaches it, so its shapes are not known")

    def _tensors(self, calls: Collection[int]) -> list[tuple[Any, list[tuple[Any, int]]]]:
        """Those that the calls make or take, each with the places that need its values."""
        values: dict[int, Any] = {}
        for node in (self.nodes[position] for position in sorted(calls)):
            operands = (owner.inputsAt(place) for owner, place in limits.operand_places(node))
            values |= {value.unique(): value for value in (*operands, node.output())}
        return [
            (
                value,
                [(use.user, use.offset) for use in value.uses() if use.user.kind() not in _READS_ONLY_SIZES],
            )
            for value in values.values()
            if is_tensor(value) and not is_constant(value)
        ]

    def _maker(self, value: Any) -> int:
        return self._positions.get(value.node(), _ELSEWHERE)

    def _taker(self, place: tuple[Any, int]) -> int:
        return self._takers.get(place, _ELSEWHERE)


def _add_biases_apart(graph: Any) -> None:
    """Vulkan's linear layer adds its bias to the first row alone, and says nothing."""
    for node in graph.findAllNodes("aten::linear", True):
        layer = weights_of(node)
        if layer and layer.bias is not None and not limits.why_not_packed(layer):
            replace_node(node, insert_call(graph, _linear_then_bias, list(node.inputs()), node))


def _clamp_after(node: Any) -> Any:
    """The call that a packed convolution can take over, or None."""
    uses = node.output().uses()
    if node.kind() == "aten::linear" or len(uses) != 1 or uses[0].user.owningBlock() != node.owningBlock():
        return None
    return uses[0].user if bounds_of(uses[0].user) else None


def _pack(graph: Any, node: Any, clamp: Any, contexts: Contexts) -> Any:
    layer = weights_of(node)
    assert layer is not None
    call = contexts.insert_run(graph, node, layer, bounds_of(clamp) if clamp else None)
    if clamp:
        replace_node(clamp, [call.output()])
    replace_node(node, [call.output()])
    return call


def _linear_then_bias(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return torch.nn.functional.linear(x, weight, None) + bias


def _to_vulkan(x: Tensor) -> Tensor:
    if x.dim() == 4:
        if x.size(0) != 1:  # convolutions would give wrong values, and no error
            raise RuntimeError("This model was optimized for Vulkan, which takes one image at a time.")
        # An upload fills the rest of the last four channels from stale memory. A NaN there would spread
        # through the next convolution, and a slice leaves zeros.
        if x.size(1) % 4 != 0:
            padded = torch.constant_pad_nd(x, [0, 0, 0, 0, 0, 4 - x.size(1) % 4])
            return padded.to("vulkan").narrow(1, 0, x.size(1))
    return x.to("vulkan")


def _to_cpu(x: Tensor) -> Tensor:
    return x.cpu()
