"""Graphs as lines of text, in the notation of TorchScript's own dumps."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from assetgen.documents.text import printable
from assetgen.graphs.graph import Block, Graph, Node, Operand, Value

_INDENT = "  "


class Line(NamedTuple):
    """One row of a listing, safe to print."""

    text: str
    operator: str | None = None
    position: int | None = None  # of the instruction, in bytecode
    source: str | None = None


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def to_text(lines: Iterable[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines)


def located_line(code: str, operator: str | None, position: int | None, source: str | None) -> Line:
    return Line(one_line(f"{code}  # {source}" if source else code), operator, position, source)


def graph_lines(graph: Graph) -> list[Line]:
    body = graph.body
    return [
        *(Line(one_line(f"# {note}")) for note in graph.notes),
        Line(one_line(f"graph({_definitions(body.parameters)}):")),
        *_block_lines(body, _INDENT, "return"),
    ]


def _block_lines(block: Block, indent: str, ending: str) -> Iterator[Line]:
    for node in block.nodes:
        line = located_line(
            indent + _statement(node), node.operator, node.position, node.remark or node.source
        )
        yield line._replace(source=node.source)
        for index, inner in enumerate(node.blocks):
            yield Line(f"{indent}{_INDENT}block{index}({_definitions(inner.parameters)}):")
            yield from _block_lines(inner, indent + 2 * _INDENT, "->")
    yield Line(one_line(f"{indent}{ending} ({_uses(block.results)})"))


def _statement(node: Node) -> str:
    assignment = f"{_definitions(node.outputs)} = " if node.outputs else ""
    attributes = f"[{node.attributes}]" if node.attributes else ""
    return f"{assignment}{node.operator}{attributes}({_uses(node.inputs)})"


def _definitions(values: Iterable[Value]) -> str:
    return ", ".join(f"{value} : {value.type}" if value.type else str(value) for value in values)


def _uses(operands: Iterable[Operand]) -> str:
    return ", ".join(map(str, operands))
