"""A bytecode graph as people read it: attributes by name, known shapes, and the module of each line."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import NamedTuple

from assetgen.compatibility.context import ModelFacts
from assetgen.compatibility.runtimes import newest_profile
from assetgen.compatibility.tensor_facts import UNKNOWN, TensorFacts
from assetgen.graphs.graph import IF, Block, Constant, Graph, Node, Operand, Value
from assetgen.graphs.lines import Line, graph_lines
from assetgen.ptl.bytecode import Method
from assetgen.ptl.model import Model
from assetgen.ptl.origins import CallOrigin, Origins


class FoldedGraph(NamedTuple):
    lines: list[Line]
    modules: list[str]  # the path of each line's module; empty for the top one, or if it is not known


class GraphFolder:
    """Keep one for as long as its model."""

    def __init__(self, model: Model) -> None:
        self._facts = ModelFacts(model)
        self._origins = Origins(model)

    def fold(self, graph: Graph, method: Method) -> FoldedGraph:
        flow = self._facts.flow_on(method, newest_profile("android"))
        known = self._facts.tensors_of(method, flow)
        tensors = {
            value.position: facts for value, facts in known.items() if value.kind in ("OP", "GET_ATTR")
        }
        stored = self._facts.stored_values(method, flow).items()
        flags = {value.position: flag for value, flag in stored if isinstance(flag, bool)}
        folding = _Folding(graph.body, tensors, flags, self._origins.of(method))
        body = folding.block(graph.body)
        notes = ["The branches that its stored flags rule out are not shown."] * folding.has_decided
        lines = graph_lines(Graph(body, (*graph.notes, *notes)))
        modules = [""]
        for line in lines[1:-1]:  # the lines that open and close a block belong with what is before them
            modules.append(modules[-1] if line.position is None else folding.modules.get(line.position, ""))
        return FoldedGraph(lines, [*modules, ""])


class _Folding:
    def __init__(
        self,
        body: Block,
        tensors: Mapping[int, TensorFacts],
        flags: Mapping[int, bool],
        origins: Mapping[int, CallOrigin],
    ) -> None:
        """The mappings, like `modules`, are by the position of an instruction."""
        self.modules: dict[int, str] = {}
        self.has_decided = False
        self._tensors, self._flags, self._origins = tensors, flags, origins
        self._paths: dict[Operand, str] = dict.fromkeys(body.parameters[:1], "")
        self._shown: dict[Operand, Operand] = {}
        self._decided: dict[Operand, bool] = {}
        self._uses = Counter(operand for node in body.walk() for operand in node.inputs)
        # When an attribute is read matters if the method also sets it, so such a read keeps its line.
        self._changed = {node.attributes for node in body.walk() if node.operator == "prim::SetAttr"}

    def block(self, block: Block) -> Block:
        nodes = list(self._nodes(block))
        following = ""
        for node in reversed(nodes):  # what only prepares a call belongs to that call's module
            following = self.modules.setdefault(node.position or 0, following)
        return Block(block.parameters, nodes, self._as_shown(block.results))

    def _nodes(self, block: Block) -> Iterator[Node]:
        for node in block.nodes:
            inputs = self._as_shown(node.inputs)
            is_plain_list = node.operator == "prim::ListConstruct" and node.inputs and node.outputs
            if is_plain_list and self._uses[node.outputs[0]] == 1 and all(map(_is_constant, inputs)):
                self._shown[node.outputs[0]] = Constant(f"[{', '.join(map(str, inputs))}]")
            elif node.operator == IF and inputs[0] in self._decided:
                self.has_decided = True
                taken = node.blocks[not self._decided[inputs[0]]]
                yield from self._nodes(taken)
                self._shown.update(zip(node.outputs, self._as_shown(taken.results), strict=True))
            elif not self._folds_away(node):
                yield self._node(node)

    def _as_shown(self, operands: list[Operand]) -> list[Operand]:
        return [self._shown.get(each, each) for each in operands]

    def _folds_away(self, node: Node) -> bool:
        is_named_read = node.operator == "prim::GetAttr" and node.attributes.startswith("name=")
        if not (is_named_read and node.outputs and node.inputs[0] in self._paths):
            return False
        if node.attributes in self._changed:
            return False
        name = json.loads(node.attributes.removeprefix("name="))
        path = self._paths[node.outputs[0]] = f"{self._paths[node.inputs[0]]}.{name}".lstrip(".")
        shape = self._tensors.get(node.position or 0, UNKNOWN).shape
        shown = Constant(path if shape == UNKNOWN.shape else f"{path}{_spell(shape)}")
        self._shown[node.outputs[0]] = shown
        if node.position is not None and node.position in self._flags:
            self._decided[shown] = self._flags[node.position]
        return True

    def _node(self, node: Node) -> Node:
        position = node.position or 0
        inputs = self._as_shown(node.inputs)
        blocks = [self.block(inner) for inner in node.blocks]
        outputs = node.outputs
        if len(outputs) == 1 and not blocks and (kind := _describe(self._tensors.get(position, UNKNOWN))):
            outputs = [Value(outputs[0].name, kind)]
        module, source = self._origins.get(position, CallOrigin())
        inside = [self.modules[each.position or 0].split(".") for inner in blocks for each in inner.nodes]
        if position in self._origins or inside:
            self.modules[position] = module or ".".join(os.path.commonprefix(inside))  # noqa: RUF071 (lists)
        source = node.source or source
        remark = "  ".join(filter(None, [module, PureWindowsPath(source or "").name]))
        return replace(node, inputs=inputs, outputs=outputs, blocks=blocks, source=source, remark=remark)


def _is_constant(operand: Operand) -> bool:
    return isinstance(operand, Constant)


def _describe(facts: TensorFacts) -> str:
    return (
        (facts.dtype or "Tensor") + _spell(facts.shape) if facts.shape != UNKNOWN.shape else facts.dtype or ""
    )


def _spell(shape: tuple[int | str, ...]) -> str:
    return f"[{', '.join(map(str, shape))}]"
