"""Rebuilding graphs from bytecode, above all where it leaves counts unsaid."""

import contextlib
import io
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.jit.mobile import _backport_for_mobile_to_buffer

from assetgen.errors import FormatError
from assetgen.graphs.bytecode.constants import spell_constant
from assetgen.graphs.bytecode.reader import BytecodeReader, render_method
from assetgen.graphs.lines import graph_lines, to_text
from assetgen.graphs.parser import parse_graph
from assetgen.ptl.bytecode import Instruction, Method, Operator
from assetgen.ptl.model import Model


class Scale(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(3))


class Control(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = Scale()

    def forward(self, x: torch.Tensor, steps: int):
        for step in range(steps):
            print("step", step)
            x = x * self.scale.weight if step > 1 else x.relu()
        values, indices = x.max(0)
        return values.view([1, -1]), indices


@pytest.fixture(scope="module")
def control():
    module = torch.jit.script(Control().eval())
    return Model(module._save_to_buffer_for_lite_interpreter(_save_mobile_debug_info=True))


def code_of(model, method):
    return [row.partition("  #")[0] for row in render_method(model, method).splitlines()[1:]]


def program(text, *operators):
    """A method of `self` and two arguments. An operator is `(name, recorded argument count)`."""
    rows = [[*step.split(), 0, 0] for step in f"STOREN 1 3; {text}; RET".split(";")]
    steps = tuple(Instruction(opcode, int(x), int(n)) for opcode, x, n, *_ in rows)
    table = tuple(Operator(name, "", count) for name, count in operators)
    return Method("__torch__.M.forward", steps, table, (7,), (), 9, None)


def test_loops_branches_constants_and_attribute_names(control):
    assert code_of(control, control.method("forward")) == [
        "  %0 = prim::Loop(%steps, True, %x)",
        "    block0(%1, %2):",
        '      prim::Print("step", %1)',
        "      %3 = aten::gt.int(%1, 1)",
        "      %4 = prim::If(%3)",
        "        block0():",
        '          %5 = prim::GetAttr[name="scale"](%self)',
        '          %6 = prim::GetAttr[name="weight"](%5)',
        "          %7 = aten::mul.Tensor(%2, %6)",
        "          -> (%7)",
        "        block1():",
        "          %8 = aten::relu(%2)",
        "          -> (%8)",
        "      -> (True, %4)",
        "  %9, %10 = aten::max.dim(%0, 0)",
        '  %11 = prim::ListConstruct[type="List[int]"](1, -1)',
        "  %12 = aten::view(%9, %11)",
        "  %13 = prim::TupleConstruct(%12, %10)",
        "  return (%13)",
    ]


def test_lines_know_their_operator_instruction_and_source(control):
    method = control.method("forward")
    (line,) = (each for each in graph_lines(BytecodeReader(control).graph(method)) if "relu" in each.text)
    assert line.operator == method.operator_at(line.position) == "aten::relu"
    assert line.source == f"{__file__}:{Control.forward.__code__.co_firstlineno + 3}"


@pytest.mark.parametrize("version", [4, 5, 6, 7])
def test_every_bytecode_version_gives_the_same_flow(control, version):
    def outline(model):
        graph = BytecodeReader(model).graph(model.method("forward"))
        assert graph.notes == ()
        return [
            (node.operator, [str(each) for each in node.inputs if "%" in str(each)], len(node.outputs))
            for node in graph.body.walk()
        ]

    old = Model(_backport_for_mobile_to_buffer(io.BytesIO(control.data), version))
    assert old.bytecode_version == version
    assert outline(old) == outline(control)


@pytest.mark.parametrize("recorded", [True, False], ids=["counts recorded", "counts not recorded"])
@pytest.mark.parametrize(
    ("text", "operators", "expected"),
    [
        ("LOAD 2; OP 0; LOAD 3", [("my::log", 1)], ["my::log(%1)", "return (%2)"]),
        ("LOAD 2; LOADC 0; OP 0", [("my::f", 2)], ["%3 = my::f(%1, 7)", "return (%3)"]),
        ("LOAD 2; OP 0; STOREN 4 2; LOAD 5", [("my::pair", 1)], ["%3, %4 = my::pair(%1)", "return (%4)"]),
        (
            "LOAD 2; JF 4; LOAD 2; OP 0; JMP 3; LOAD 3; OP 0; LOAD 3",
            [("my::log", 1)],
            [
                *("prim::If(%1)", "block0():", "my::log(%1)", "-> ()"),
                *("block1():", "my::log(%2)", "-> ()", "return (%2)"),
            ],
        ),
        (
            "LOAD 2; JF 4; LOAD 2; LOAD 3; JMP 4; LOAD 2; LOAD 3; OP 0; STOREN 4 2; LOAD 5; OP 0",
            [("my::f", 1)],
            [
                *("%3, %4 = prim::If(%1)", "block0():", "-> (%1, %2)"),
                *("block1():", "%5 = my::f(%2)", "-> (%1, %5)", "%6 = my::f(%4)", "return (%6)"),
            ],
        ),
    ],
    ids=["none", "one", "two", "none in branches", "a store after a branch"],
)  # fmt: skip
def test_an_unknown_operators_results_follow_from_the_stack(control, text, operators, expected, recorded):
    method = program(text, *((name, count if recorded else None) for name, count in operators))
    assert [row.strip() for row in code_of(control, method)] == expected


def test_a_known_operator_settles_an_unknown_ones_arguments(control):
    method = program("LOAD 2; LOAD 3; OP 0; LOADC 0; OP 1", ("aten::relu", None), ("my::f", None))
    assert code_of(control, method)[:2] == ["  %3 = aten::relu(%2)", "  %4 = my::f(%1, %3, 7)"]


def test_counts_that_nothing_settles_are_called_uncertain(control):
    method = program("LOAD 2; LOAD 3; OP 0; LOADC 0; OP 1", ("my::g", None), ("my::f", None))
    (note,) = BytecodeReader(control).graph(method).notes
    assert note.startswith("Uncertain")
    assert "my::g, my::f" in note


def test_an_operator_that_has_gained_an_argument_is_read_and_noted(control):
    text = render_method(control, program("LOAD 2; LOAD 3; OP 0", ("aten::gelu", None)))
    assert "aten::gelu is read with 2 arguments, not its declared 1" in text
    assert "%3 = aten::gelu(%1, %2)" in text


@pytest.mark.parametrize(
    "text", ["LOAD 8", "LOAD 2; LOAD 3", "DROP", "LOAD 2; JF 40", "JMP -1", "LOAD 2; FORK"]
)
def test_instructions_that_make_no_graph_are_shown_as_they_are(control, text):
    heading, first, *_ = render_method(control, program(text)).splitlines()
    assert "makes no graph" in heading
    assert first.split() == ["0", "STOREN", "1", "3"]


@given(st.data())
def test_damaged_bytecode_gives_a_graph_that_parses_or_a_format_error(control, data):
    method = control.method("forward")
    steps = list(method.instructions)
    position = data.draw(st.integers(0, len(steps) - 1))
    step = data.draw(st.sampled_from(steps))
    if step.opcode not in ("OP", "OPN", "LOADC"):  # the reader has checked their indexes
        step = step._replace(x=data.draw(st.integers(-30, 30)), n=data.draw(st.integers(-1, 5)))
    steps[position] = step
    with contextlib.suppress(FormatError):
        text = to_text(graph_lines(BytecodeReader(control).graph(replace(method, instructions=tuple(steps)))))
        assert to_text(graph_lines(parse_graph(text))) == text


def test_text_from_a_file_stays_on_its_line(control):
    method = replace(program("LOADC 0; OP 0", ("my::f\n\x1b[2J", 1)), constants=('"), # %x\n\x9b',))
    assert code_of(control, method)[0] == r'  %3 = my::f\n\x1b[2J("\"), # %x\n\x9b")'


def test_a_constant_that_repeats_itself_without_end_is_cut():
    value = [1]
    for _ in range(60):
        value = [value, value]
    assert len(spell_constant(value)) < 20_000


@pytest.mark.parametrize("folder_fixture", ["built_catalogue", "real_files"])
def test_every_method_has_a_graph_with_all_its_operators(folder_fixture, request):
    contents = {file.read_bytes() for file in request.getfixturevalue(folder_fixture).rglob("*.ptl*")}
    assert len(contents) > 30
    for model in map(Model, contents):
        reader = BytecodeReader(model)
        for method in model.methods:
            graph = reader.graph(method)
            assert method.operators <= {node.operator for node in graph.body.walk()}
            assert not any(note.startswith("Uncertain") for note in graph.notes)
