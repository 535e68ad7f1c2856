"""The graphs that we rebuild from bytecode, against those that torch compiles from the saved TorchScript."""

import io

import pytest
import torch

from assetgen.graphs.bytecode.reader import BytecodeReader
from assetgen.graphs.graph import Block, Constant, Node, Value, without_overload
from assetgen.graphs.listing import cases_of, methods_of
from assetgen.ptl.model import Model

pytestmark = pytest.mark.slow

REWRITTEN_ON_LOAD = {"prim::RaiseException", "aten::div", "aten::true_divide"}
LITERALS = {"prim::ListConstruct", "prim::TupleConstruct", "prim::Uninitialized"}


def from_torch(block, values):
    """torch's graph objects as ours, without passing through text."""

    def define(items):
        return [values.setdefault(item.unique(), Value()) for item in items]

    converted = Block(define(block.inputs()))
    for node in block.nodes():
        if node.kind() == "prim::Constant":
            values[node.output().unique()] = Constant(
                str(node.output().toIValue()) if node.output().type().kind() == "IntType" else ""
            )
            continue
        inputs = [values[item.unique()] for item in node.inputs()]
        blocks = [from_torch(inner, values) for inner in node.blocks()]
        converted.nodes.append(Node(node.kind(), inputs, define(node.outputs()), blocks=blocks))
    converted.results = [values[item.unique()] for item in block.outputs()]
    return converted


class Flow:
    """Numbers each distinct computation, so that equal numbers mean equal operators on equal data.

    It looks through casts and freshly built tuples, some of which torch removes when it loads a file.
    """

    def __init__(self):
        self.numbers = {}
        self.sources = {}
        self.tuples = {}

    def number(self, *computation):
        return self.numbers.setdefault(computation, len(self.numbers))

    def data(self, operands):
        """Constants are left out: bytecode omits the trailing ones that equal an operator's defaults."""
        return tuple(self.sources[each] for each in operands if each in self.sources)

    def passed_on(self, operator, inputs):
        items = self.tuples.get(inputs[0]) if inputs else None
        if items and operator == "prim::TupleUnpack":
            return items
        if items and operator == "prim::TupleIndex" and isinstance(inputs[1], Constant):
            return [items[int(inputs[1].text)]]
        return inputs if operator == "prim::unchecked_cast" else None

    def of(self, block, depth=0):
        self.sources |= {value: self.number(depth, index) for index, value in enumerate(block.parameters)}
        steps = []
        for node in block.nodes:
            operator, data = without_overload(node.operator), self.data(node.inputs)
            if operator == "prim::TupleConstruct":
                self.tuples[node.outputs[0]] = node.inputs
            if originals := self.passed_on(operator, node.inputs):
                for table in (self.sources, self.tuples):
                    table |= {
                        new: table[old]
                        for new, old in zip(node.outputs, originals, strict=True)
                        if old in table
                    }
            elif data or operator not in LITERALS:
                blocks = tuple(self.of(inner, depth + 1) for inner in node.blocks)
                step = self.number(operator, data, len(node.outputs), blocks)
                self.sources |= {
                    value: self.number(step, "result", i) for i, value in enumerate(node.outputs)
                }
                if operator != "prim::TupleConstruct":
                    steps.append((operator, step))
        return tuple(steps), self.data(block.results)


def pairs_of_graphs(folder):
    """Each case, or each method of a foreign model, in the files that torch can load."""
    torch.backends.quantized.engine = "qnnpack"
    for model in map(Model, {file.read_bytes() for file in folder.rglob("*.ptl")}):
        needs_vulkan = any(operator.startswith("vulkan_prepack::") for operator in model.operators)
        if needs_vulkan or model.method("__create_backend"):
            continue
        module, reader = torch.jit.load(io.BytesIO(model.data))._c, BytecodeReader(model)
        for name in {subject.method.name for subject in cases_of(model) or methods_of(model)}:
            if module._has_method(name):
                theirs = from_torch(module._get_method(name).inlined_graph, {})
                yield name, reader.graph(model.method(name)).body, theirs


def may_be_rewritten(block):
    """Loading compiles the source again: it upgrades old divisions, and drops what follows a sure raise."""
    return any(without_overload(node.operator) in REWRITTEN_ON_LOAD for node in block.walk())


@pytest.mark.parametrize("folder_fixture", ["built_catalogue", "real_files"])
def test_operators_and_data_flow_are_those_of_the_inlined_graph(folder_fixture, request):
    equal, differing = 0, []
    for name, ours, theirs in pairs_of_graphs(request.getfixturevalue(folder_fixture)):
        flow = Flow()
        if flow.of(ours) == flow.of(theirs):
            equal += 1
        else:
            assert may_be_rewritten(ours), name
            differing.append(name)
    print(f"{equal} equal, {len(differing)} differing")
    assert len(differing) < 0.03 * equal, differing


def test_the_comparison_notices_swapped_operands():
    def difference(swapped):
        x, y, result = Value(), Value(), Value()
        return Block([x, y], [Node("aten::sub", [y, x] if swapped else [x, y], [result])], [result])

    flow = Flow()
    assert flow.of(difference(False)) == flow.of(difference(False)) != flow.of(difference(True))
