import ast
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from assetgen.graphs.classes import NamedGraph, signature
from assetgen.graphs.logs import format_list
from assetgen.graphs.operator_classes import class_of
from assetgen.graphs.parser import GraphSyntaxError, parse_graph
from support.commands import assetgen

FUSED = """\
graph(%self : __torch__.M,
      %x.1 : Float(2, 3, strides=[3, 1], requires_grad=0, device=cpu)):
  %dims : int[] = prim::Constant[value=[0, 1]]()
  %text : str = prim::Constant[value="a ) # \\" -> ("]()
  %5 : Float(2, 3, strides=[3, 1]), %ok : bool = prim::TypeCheck[types=[Float(2, 3)]](%x.1)
  %7 : Tensor = prim::If(%ok) # model.py:3:4
    block0():
      %8 : Tensor = prim::TensorExprGroup_0(%5)
      -> (%8)
    block1():
       = prim::RaiseException(%text)
      %9 : Tensor = aten::sum(%x.1, %dims), scope: __module.head # model.py:5:8
      -> (%9)
  %10 : (Tensor, int[]) = prim::TupleConstruct(%7, %dims)
  return (%10)
with prim::TensorExprGroup_0 = graph(%x.1 : Float(2, 3)):
  %1 : Tensor = aten::relu(%x.1)
  %2 : Tensor = aten::tanh(%1)
  return (%2)
"""


def traced(function, *shape, dtype=torch.float32):
    return str(torch.jit.trace(function, torch.ones(shape, dtype=dtype)).graph)


def chain(*operators):
    rows = (f"  %{index + 1} : Tensor = {name}(%{index})\n" for index, name in enumerate(operators))
    return f"graph(%0 : Tensor):\n{''.join(rows)}  return (%{len(operators)})\n"


def classes(*arguments):
    return {
        found["signature"]: found["members"]
        for found in assetgen("classify", *arguments, "--json").json["classes"]
    }


def test_shapes_and_pointwise_operators_share_a_class_and_a_reduction_parts_it():
    graphs = {
        "small": traced(lambda x: x.relu().view(-1), 2, 3),
        "large": traced(lambda x: x.relu().view(4, 2, 5), 8, 5, dtype=torch.float64),
        "long": traced(lambda x: ((x.sin() * 2 + x).tanh_().reshape(3, 2),), 2, 3),
        "reduced": traced(lambda x: x.relu().sum(0).view(-1), 2, 3),
    }
    Path("log.py").write_text(f"ir_list = {list(graphs.items())!r}")
    assert classes("log.py", "--output", "picked.py") == {
        "pointwise view": ["small", "large", "long"],
        "pointwise reduction view": ["reduced"],
    }
    picked = ast.literal_eval(Path("picked.py").read_text().partition("=")[2].strip())
    assert picked == [("long", graphs["long"]), ("reduced", graphs["reduced"])]


def test_blocks_subgraphs_and_list_constants():
    assert signature(parse_graph(FUSED)) == (
        "prim::TypeCheck prim::If{prim::TensorExprGroup{pointwise} | prim::RaiseException reduction}"
    )


def test_an_unknown_operator_is_its_own_class():
    text = chain("my::relu", "my::relu.out", "aten::not_yet_invented", "^Custom()")
    assert signature(parse_graph(text)) == "my::relu my::relu aten::not_yet_invented ^Custom"


def test_max_of_two_tensors_is_pointwise():
    assert signature(parse_graph(traced(lambda x: torch.max(x, -x), 3))) == "pointwise"
    assert signature(parse_graph(traced(lambda x: x.max(0)[0], 3))) == "reduction"


def test_the_table_agrees_with_torchs_pointwise_tags():
    def is_tagged(name):
        base, _, overload = name.removeprefix("aten::").partition(".")
        return torch.Tag.pointwise in getattr(getattr(torch.ops.aten, base), overload or "default").tags

    names = [name for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::")]
    tagged = {name.partition(".")[0] for name in names if "backward" not in name and is_tagged(name)}
    assert len(tagged) > 200
    assert {name for name in tagged if class_of(name) != "pointwise"} == {
        "aten::equal",
        "aten::max",
        "aten::min",
    }


def test_an_asset_its_dump_and_its_written_list_classify_alike(samples):
    from_asset = classes(samples / "kinds.ptl", "--output", "picked.py")
    assert {"kinds::abs", "kinds::sin_", "kinds::gt_Scalar"} <= set(from_asset["pointwise"])
    assetgen("ir", samples / "kinds.ptl", "--out", "dumps")
    assert classes("dumps") == from_asset
    assert classes("picked.py").keys() == from_asset.keys()


GRAPH = chain("aten::relu", "aten::sum")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        GRAPH,
        f"# from last night\n\n{GRAPH.replace('  ', chr(9))}\n\n",
        f'["""{GRAPH}""",]',
        f'# names and graphs\nimport os\nirs: list = [\n  ("a", """{GRAPH}"""),  # slow\n]\n',
    ],
    ids=["dump", "edited dump", "bare list", "assigned pairs"],
)
def test_files_as_people_save_them(text, encoding, newline):
    Path("graphs.txt").write_text(text, encoding, newline=newline)
    assert list(classes("graphs.txt")) == ["pointwise reduction"]


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        ("", "it is empty"),
        ("[]", "no graph to classify"),
        ("[open('ran', 'w').name]", "line 1 needs a graph"),
        ("open('ran', 'w')", "it has no list"),
        ("a = []\nb = []", "several lists"),
        ("some notes here", "it is not an IR dump"),
        ("[" * 1000, "it is not an IR dump"),
        (GRAPH.rpartition("  return")[0], "line 3 ends the text before a graph is complete"),
        (GRAPH.replace("(%1)", "(%9)"), "line 3 uses %9"),
        ("[\n('mine', 'graph():\\nnonsense')]", '"mine" at line 2, line 2 is not a node'),
        ("graph():\n" + "prim::If()\nblock0():\n" * 1000, "nests blocks"),
    ],
    ids=range(11),
)
def test_bad_files_get_one_line_and_are_never_run(text, fragment):
    Path("graphs.py").write_text(text)
    assetgen("classify", "graphs.py").assert_refused(fragment)
    assert not Path("ran").exists()


def test_the_output_cannot_replace_an_input():
    Path("a.log").write_text(GRAPH)
    assetgen("classify", "a.log", "--output", "a.log").assert_refused("inputs")
    assert Path("a.log").read_text() == GRAPH


@given(st.text(), st.text(st.sampled_from("\"'\\\n\r\0é a")))
def test_the_written_list_holds_any_text_exactly(name, text):
    source = format_list([NamedGraph(name, text, parse_graph(GRAPH))])
    assert ast.literal_eval(source.removeprefix("ir_list = ")) == [(name, text)]


@given(st.integers(0, len(FUSED)), st.integers(0, 30), st.text('%()[]",:= \n#', max_size=3))
def test_a_damaged_dump_is_parsed_or_refused_by_line(start, length, replacement):
    try:
        outcome = f"parsed {signature(parse_graph(FUSED[:start] + replacement + FUSED[start + length :]))}"
    except GraphSyntaxError as error:
        outcome = str(error)
    assert outcome.startswith(("parsed ", "line "))
