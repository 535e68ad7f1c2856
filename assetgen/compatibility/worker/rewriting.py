"""Puts the functions of `replacements` in the place of a model's calls."""

from collections.abc import Collection
from typing import Any

import torch

from assetgen.compatibility.rewrites import Rewrite
from assetgen.compatibility.worker import replacements
from assetgen.compatibility.worker.compiled_operators import inline_calls
from assetgen.compatibility.worker.graph_edits import (
    graphs_of,
    insert_call,
    is_tensor,
    nodes_in,
    operator_of,
    replace_node,
    simplify,
)

_C: Any = torch._C
_TAKES_PADDING = ("encoder_layer", "has_padding", "with_padding")


def rewrite_module(module: Any, rewrite: Rewrite, operators: Collection[str]) -> int:
    """Returns the number of calls. The submodules' own methods stay as they were, and are called no more."""
    graphs = graphs_of(module).values()
    for graph in graphs:  # all of them first, since one method can call another
        inline_calls(graph)
    return sum(rewrite_graph(graph, rewrite, operators) for graph in graphs)


def rewrite_graph(graph: Any, rewrite: Rewrite, operators: Collection[str]) -> int:
    calls = [node for node in nodes_in(graph) if operator_of(node) in operators]
    functions = [rewrite.functions.get(operator_of(node)) for node in calls]
    paddings = _Paddings(graph)
    extras = [
        [paddings.beside(node.inputsAt(0))] if name in _TAKES_PADDING else []
        for node, name in zip(calls, functions, strict=True)
    ]
    for node, name, extra in zip(calls, functions, extras, strict=True):
        if name is None:
            _compute_in_float32(graph, node)
        elif name in ("long_index", "long_indices"):
            _lengthen_indices(graph, node, name)
        else:
            replace_node(
                node, insert_call(graph, getattr(replacements, name), [*node.inputs(), *extra], node)
            )
    if calls:
        simplify(graph)
    # Asking whether a tensor is nested computes nothing.
    return sum(name != "has_padding" for name in functions)


def _lengthen_indices(graph: Any, node: Any, function: str) -> None:
    given = node.namedInput(function.removeprefix("long_"))
    [longer] = insert_call(graph, getattr(replacements, function), [given], node)
    node.replaceInputWith(given, longer)


def _compute_in_float32(graph: Any, node: Any) -> None:
    tensors = [(place, value) for place, value in enumerate(node.inputs()) if is_tensor(value)]
    with graph.insert_point_guard(node):
        call = graph.insertNode(graph.createClone(node, lambda value: value))
    for place, value in tensors:
        call.replaceInput(place, *insert_call(graph, replacements.widened, [value], call))
    results = [
        insert_call(graph, replacements.narrowed, [result, tensors[0][1]], node)[0]
        if is_tensor(result)
        else result
        for result in call.outputs()
    ]
    replace_node(node, results)


class _Paddings:
    """For a value that may be a nested tensor, a value with its padding mask, or with None if it is not."""

    def __init__(self, graph: Any) -> None:
        self._graph = graph
        self._known: dict[int, Any] = {}

    def beside(self, value: Any) -> Any:
        if (padding := self._find(value)) is not None:
            return padding
        with self._graph.insert_point_guard(next(iter(self._graph.nodes()))):
            return self._graph.insertConstant(None)

    def _find(self, value: Any) -> Any:
        if value.unique() not in self._known:
            self._known[value.unique()] = self._make(value, value.node())
        return self._known[value.unique()]

    def _make(self, value: Any, node: Any) -> Any:
        if node.kind() == "aten::_nested_tensor_from_mask":
            return insert_call(self._graph, replacements.padding_of, [node.inputsAt(1)], node)[0]
        if node.kind() in ("aten::_transformer_encoder_layer_fwd", "prim::unchecked_cast"):
            return self._find(node.inputsAt(0))
        if node.kind() != "prim::If":
            return None
        results = [list(block.outputs())[value.offset()] for block in node.blocks()]
        if all(self._find(result) is None for result in results):
            return None
        for block, result in zip(node.blocks(), results, strict=True):
            block.registerOutput(self.beside(result))
        return node.addOutput().setType(_C.OptionalType(_C.TensorType.get()))
