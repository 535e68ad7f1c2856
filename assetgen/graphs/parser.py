"""Reads graphs from text: TorchScript's dumps, and ours. Blocks go by their markers, not by indentation."""

import re
from collections.abc import Iterator

from assetgen.graphs.graph import MAX_NESTING, Block, Constant, Graph, Node, Operand, Value
from assetgen.graphs.lines import Line, one_line

VALUE = re.compile(r"%([^\s,:()\[\]{}]+)")

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_PUNCTUATION = re.compile(r"[][(){},]")
_HEADER = re.compile(r"(?:with (?P<owner>\S+) = )?graph\(")
_BLOCK = re.compile(r"block\d+\(")
_ENDING = re.compile(r"(return|->) ?\(")
_OPERATOR = re.compile(r"(?:^|(?<!\S)= )(?P<name>\w+::[^\s\[(]+|\^[^\s\[(]+)(?=[\[(])")


class GraphSyntaxError(ValueError):
    """Says which line is wrong, and how."""


def split_comment(row: str) -> tuple[str, str]:
    start = mask_strings(row).find("#")
    return (row, "") if start < 0 else (row[:start].rstrip(), row[start + 1 :].strip())


def mask_strings(text: str) -> str:
    """`text` at the same length, with nothing in its string literals that looks like syntax."""
    return _STRING.sub(lambda literal: '"' * len(literal.group()), text)


def starts_graph(row: str) -> bool:
    return row.lstrip().startswith("graph(")


def annotate(text: str) -> list[Line]:
    """A dump's rows as they are, each with its operator and source."""
    lines = []
    for row in text.rstrip("\n").split("\n"):
        code, comment = split_comment(row)
        match = _OPERATOR.search(mask_strings(code).strip())
        lines.append(Line(one_line(row), match["name"] if match else None, None, comment or None))
    return lines


def parse_graph(text: str, first_line: int = 1) -> Graph:
    """One graph. The subgraphs that follow it, such as fusion groups, become blocks of their nodes."""
    parser = _Parser()
    number = first_line
    try:
        for number, code, comment in _statements(text, first_line):  # noqa: B007
            parser.read(code, comment)
        return Graph(parser.finish())
    except ValueError as fault:
        raise GraphSyntaxError(f"line {number} {fault}") from fault


def _statements(text: str, first_line: int) -> Iterator[tuple[int, str, str]]:
    """Rows without their comments. A header, which has a row for each parameter, comes as one."""
    header: list[str] = []
    for number, row in enumerate(re.split(r"\r\n?|\n", text), first_line):
        code, comment = split_comment(row.strip())
        if header or _HEADER.match(code):
            header.append(code)
            if code.endswith("):"):
                yield number, " ".join(header), ""
                header = []
        elif code:
            yield number, code, comment


class _Parser:
    def __init__(self) -> None:
        self._body: Block | None = None
        self._open: list[Block] = []
        self._values: dict[str, Value] = {}
        self._subgraph_owners: dict[str, tuple[Node, int]] = {}
        self._depth = 0  # of the graph that is being read

    def read(self, code: str, comment: str) -> None:
        if header := _HEADER.match(code):
            self._start_graph(header["owner"], code[header.end() - 1 :])
        elif not self._open:
            raise ValueError("is outside any graph")
        elif block := _BLOCK.match(code):
            if not self._open[-1].nodes:
                raise ValueError("starts a block that belongs to no node")
            self._open[-1].nodes[-1].blocks.append(self._start_block(code[block.end() - 1 :]))
        elif ending := _ENDING.match(code):
            if (ending[1] == "return") != (len(self._open) == 1):
                raise ValueError("ends a block that is not the open one")
            self._open.pop().results = self._operands(_groups(code[ending.end() - 1 :])[0])
        else:
            self._add_node(code, comment)

    def finish(self) -> Block:
        if self._body is None or self._open:
            raise ValueError("ends the text before a graph is complete")
        return self._body

    def _start_graph(self, owner: str | None, parameters: str) -> None:
        if self._open or (owner is None and self._body):
            raise ValueError("starts a graph inside another")
        self._values = {}
        if owner is None:
            self._body = self._start_block(parameters)
        elif owner in self._subgraph_owners:
            node, self._depth = self._subgraph_owners.pop(owner)
            node.operator = re.sub(r"_\d+$", "", owner)
            node.blocks.append(self._start_block(parameters))
        else:
            raise ValueError(f"defines {owner}, which no node uses")

    def _start_block(self, parameters: str) -> Block:
        if self._depth + len(self._open) > MAX_NESTING:
            raise ValueError(f"nests blocks more than {MAX_NESTING} deep")
        self._open.append(Block(self._define(_groups(parameters)[0])))
        return self._open[-1]

    def _add_node(self, code: str, comment: str) -> None:
        match = _OPERATOR.search(mask_strings(code))
        if match is None:
            raise ValueError("is not a node, such as `%y : Tensor = aten::relu(%x)`")
        *attributes, inputs = _groups(code[match.end() :])
        node = Node(match["name"], self._operands(inputs), attributes=", ".join(attributes))
        node.outputs, node.source = self._define(code[: match.start()]), comment or None
        self._open[-1].nodes.append(node)
        self._subgraph_owners[node.operator] = node, self._depth + len(self._open)

    def _define(self, definitions: str) -> list[Value]:
        values = []
        for item in _split(definitions):
            if not (match := VALUE.match(item)):
                raise ValueError("has something else in place of a value such as `%x`")
            values.append(Value(match[1], item[match.end() :].lstrip(" :")))
        self._values.update((value.name, value) for value in values)
        return values

    def _operands(self, uses: str) -> list[Operand]:
        items = _split(uses)
        if undefined := [item for item in items if item[0] == "%" and item[1:] not in self._values]:
            raise ValueError(f"uses {undefined[0]}, which is not defined")
        return [self._values[item[1:]] if item[0] == "%" else Constant(item) for item in items]


def _outer_marks(text: str) -> Iterator[tuple[str, int]]:
    """The commas outside all brackets, and the brackets that close an outermost pair."""
    depth = 0
    for match in _PUNCTUATION.finditer(mask_strings(text)):
        depth += (match.group() in "([{") - (match.group() in ")]}")
        if depth == 0:
            yield match.group(), match.start()


def _split(text: str) -> list[str]:
    commas = [position for mark, position in _outer_marks(text) if mark == ","]
    items = (text[start + 1 : end] for start, end in zip([-1, *commas], [*commas, len(text)], strict=True))
    return [item.strip() for item in items if item.strip()]


def _groups(text: str) -> list[str]:
    """The contents of the bracketed groups with which `text` starts."""
    groups, start = [], 0
    for _, end in _outer_marks(text):
        if text[start : start + 1] not in ("(", "["):
            break
        groups.append(text[start + 1 : end])
        start = end + 1
    if not groups or text[start - 1] != ")":
        raise ValueError("has a bracket that is not closed")
    return groups
