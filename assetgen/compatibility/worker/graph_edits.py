"""Small edits to TorchScript graphs, whose Python classes have no stubs."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from assetgen.compatibility.worker.compiled_operators import inline_calls

_C: Any = torch._C


def nodes_in(block: Any) -> Iterator[Any]:
    """Of a graph or a block, and of the blocks in it, in order. The one last handed out may be destroyed."""
    for node in list(block.nodes()):
        inner = [each for part in node.blocks() for each in nodes_in(part)]
        yield node
        yield from inner


def operator_of(node: Any) -> str:
    """With its overload, such as `aten::add.Tensor`. Control flow and the like go by their kind."""
    return str(node.schema().partition("(")[0] or node.kind())


def graphs_of(module: Any) -> dict[str, Any]:
    """Those of the top-level module's methods. Editing one changes what is saved."""
    return {name: module._c._get_method(name).graph for name in module._c._method_names()}


def is_tensor(value: Any) -> bool:
    return bool(value.type().kind() == "TensorType")


def insert_call(graph: Any, function: Callable[..., Any], inputs: Sequence[Any], before: Any) -> list[Any]:
    """Inline a function, and return its results. Its nodes take the source line of `before`."""
    body, parameters = _compiled(function)
    previous = before.prev()
    with graph.insert_point_guard(before):
        defaults = [graph.insertConstant(each.default_value) for each in parameters[len(inputs) :]]
        results: list[Any] = graph.insertGraph(body, [*inputs, *defaults])
    node = before.prev()
    while node != previous:
        for new in [node, *(each for block in node.blocks() for each in nodes_in(block))]:
            new.copyMetadata(before)
        node = node.prev()
    if len(results) == 1 and results[0].node().kind() == "prim::TupleConstruct":
        return list(results[0].node().inputs())
    return results


def replace_node(node: Any, results: Sequence[Any]) -> None:
    for old, new in zip(node.outputs(), results, strict=True):
        old.replaceAllUsesWith(new)
    node.destroy()


def simplify(graph: Any) -> None:
    """Drop the branches that constant arguments rule out. No tensor is computed."""
    for _ in range(2):  # a branch that goes can settle the type that another tests
        _C._jit_pass_peephole(graph, True)
        _C._jit_pass_constant_propagation_immutable_types(graph)
    _C._jit_pass_dce(graph)
    _C._jit_pass_constant_pooling(graph)


@functools.cache
def _compiled(function: Callable[..., Any]) -> tuple[Any, list[Any]]:
    scripted: Any = torch.jit.script(function)
    graph = scripted.graph.copy()
    inline_calls(graph)
    return graph, scripted.schema.arguments
