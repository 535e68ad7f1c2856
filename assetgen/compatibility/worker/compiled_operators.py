"""The operators that torch chooses when it compiles a model's source, each with its overload."""

from collections.abc import Iterator
from typing import Any

import torch

_C: Any = torch._C  # its stubs leave out most of what is used here


def operators_in(block: Any) -> Iterator[str]:
    """Of a graph, or of a block in one. Control flow and the like have no schema, and are no operators."""
    for node in block.nodes():
        if name := node.schema().partition("(")[0]:
            yield name
        for inner in node.blocks():
            yield from operators_in(inner)


def operators_of_module(module: Any) -> set[str]:
    """In every method of every submodule, and in the functions that those call."""
    graphs = (
        part._c._get_method(name).graph.copy()
        for part in module.modules()
        for name in part._c._method_names()
    )
    found: set[str] = set()
    for graph in graphs:
        inline_calls(graph)
        found.update(operators_in(graph))
    return found


def inline_calls(graph: Any) -> None:
    """Without the optimisations that would replace the author's operators."""
    with torch.jit.optimized_execution(False):
        before = None
        while _has_calls(graph) and (text := str(graph)) != before:  # a call of an interface stays
            before = text
            _C._jit_pass_inline(graph)  # one level at a time


def _has_calls(graph: Any) -> bool:
    return any(graph.findNode(kind, True) for kind in ("prim::CallFunction", "prim::CallMethod"))
