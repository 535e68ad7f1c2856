"""Runs a copy of a method, to learn the shapes and dtypes that its calls are given."""

import copy
from collections.abc import Sequence
from typing import Any

import torch

from assetgen.compatibility.worker.graph_edits import is_tensor, nodes_in
from assetgen.optimizing.worker.limits import SeenTensor, has_kernel, operand_places

_C: Any = torch._C
_notes: list[tuple[int, list[SeenTensor]]] = []


def operands_seen(
    module: Any, method: str, rows: Sequence[Sequence[Any]]
) -> dict[int, list[list[SeenTensor]]]:
    """For the position of a node in `nodes_in`, its operands each time that it ran."""
    compiled = module._c._get_method(method)
    graph = compiled.graph.copy()
    for position, node in enumerate(list(nodes_in(graph))):
        places = operand_places(node) if has_kernel(node) else []
        values = [owner.inputsAt(place) for owner, place in places]
        if values and all(map(is_tensor, values)):
            with graph.insert_point_guard(node):
                tensors = graph.insertNode(graph.create("prim::ListConstruct", values)).output()
                tensors.setType(_C.ListType.ofTensors())
                graph.insertNode(
                    graph.create("assetgen_shapes::note", [graph.insertConstant(position), tensors], 0)
                )
    function = _C._create_function_from_graph(method, graph)
    _notes.clear()
    with torch.no_grad(), torch.jit.optimized_execution(False):
        for row in rows:
            defaults = [each.default_value for each in compiled.schema.arguments[1 + len(row) :]]
            function(copy.deepcopy(module._c), *copy.deepcopy(row), *defaults)  # the call may change either
    seen: dict[int, list[list[SeenTensor]]] = {}
    for position, operands in _notes:
        seen.setdefault(position, []).append(operands)
    return seen


def _note(position: int, tensors: list[torch.Tensor]) -> None:
    _notes.append((position, [SeenTensor(tuple(tensor.shape), tensor.dtype) for tensor in tensors]))


_LIBRARY = torch.library.Library("assetgen_shapes", "DEF")
# With any other analysis, torch would drop a call that returns nothing.
_LIBRARY.define("note(int position, Tensor[] tensors) -> ()", alias_analysis="CONSERVATIVE")
_LIBRARY.impl("note", _note, "CompositeExplicitAutograd")
