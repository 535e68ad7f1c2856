"""A graph in SSA form, whether it was rebuilt from bytecode or parsed from TorchScript's text."""

from collections.abc import Iterator
from dataclasses import dataclass, field

IF = "prim::If"
LOOP = "prim::Loop"
CONSTANT = "prim::Constant"
MAX_NESTING = 150  # of blocks; whatever follows them recurses


@dataclass(eq=False)
class Value:
    """Defined once, as a block's parameter or a node's output."""

    name: str = ""
    type: str = ""

    def __str__(self) -> str:
        return f"%{self.name}"


@dataclass(frozen=True)
class Constant:
    text: str

    def __str__(self) -> str:
        return self.text


Operand = Value | Constant


@dataclass(eq=False)
class Node:
    operator: str
    inputs: list[Operand]
    outputs: list[Value] = field(default_factory=list)
    attributes: str = ""
    blocks: list["Block"] = field(default_factory=list)
    position: int | None = None  # of its instruction
    source: str | None = None
    remark: str | None = None  # shown in place of its source


@dataclass(eq=False)
class Block:
    parameters: list[Value] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    results: list[Operand] = field(default_factory=list)

    def walk(self) -> Iterator[Node]:
        """Every node, at any depth, in the order of the text."""
        for node in self.nodes:
            yield node
            for block in node.blocks:
                yield from block.walk()

    def values(self) -> Iterator[Value]:
        """Every value that is defined, at any depth, in the order of the text."""
        yield from self.parameters
        for node in self.nodes:
            yield from node.outputs
            for block in node.blocks:
                yield from block.values()


@dataclass(frozen=True)
class Graph:
    body: Block
    notes: tuple[str, ...] = ()  # what a reader must know before trusting it


def without_overload(operator: str) -> str:
    return operator.partition(".")[0]
