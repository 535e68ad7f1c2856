import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch

from assetgen.graphs.diff import diff_lines
from assetgen.graphs.dot import graphs_to_dot
from assetgen.graphs.parser import annotate, parse_graph
from assetgen.testing.damage import with_operator
from support import require
from support.commands import assetgen
from support.layers import convolution_and_norm
from support.models import save

pytestmark = pytest.mark.slow


class Sine(torch.nn.Module):
    def forward(self, x):
        return x.sin() @ x.sin().t()


class Faulty(Sine):
    @torch.jit.export
    def crashes(self):
        return torch.ops.aten._reshape_alias(torch.ones(4), [2], [1 << 40]).sum()  # the stride is not checked

    @torch.jit.export
    def raises(self):
        return torch.ones(4)[9]

    @torch.jit.export
    def works(self):
        return torch.ones(4)


def drawn_texts(dot):
    require(shutil.which("dot"), "Graphviz is not installed")
    svg = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True).stdout
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def names(finished):
    return [graph["name"] for graph in finished.json["graphs"]]


def test_it_shows_cases_and_a_foreign_models_forward_unless_told_otherwise(samples, tmp_path):
    faults = samples / "faults.ptl"
    assert names(assetgen("ir", faults, "--json")) == ["first", "wrong", "raises", "crashes", "hangs", "last"]
    assert names(assetgen("ir", faults, "--case", "*st", "--method", "self_*", "--json")) == [
        "first",
        "last",
        "self_check",
    ]
    assert names(assetgen("ir", save(Sine(), tmp_path / "app.ptl"), "--json")) == ["forward"]


def test_raw_lists_every_instruction(samples):
    rows = assetgen("ir", samples / "faults.ptl", "--case", "first", "--raw").stdout.splitlines()
    assert [row.split()[1] for row in rows] == ["STOREN", "DROPR", "MOVE", "OP", "RET"]
    assert "aten::sin" in rows[3]


def test_the_bytecode_kind_imports_no_torch(samples):
    script = "import sys; from assetgen.cli.main import cli; cli(standalone_mode=False); print(*sys.modules)"
    output = subprocess.check_output(
        [sys.executable, "-c", script, "ir", samples / "tiny_model.ptl"], text=True
    )
    assert "prepacked::conv2d_clamp_run" in output
    assert "torch" not in output.splitlines()[-1].split()


@pytest.mark.parametrize(
    ("kind", "ending", "sines"),
    [
        ("inlined", "cpu.inlined_graph.log", 2),
        ("profiled", "cpu.last_executed_graph.log", 1),  # only the profiling executor merges them
        ("unprofiled", "cpu.last_executed_graph.noprofile.log", 2),
    ],
)
def test_torchs_kinds_go_to_torchbenchs_file_names(samples, tmp_path, kind, ending, sines):
    app = save(Sine(), tmp_path / "app.ptl")
    np.save("x.npy", np.ones((5, 7), np.float32))
    finished = assetgen(
        "ir", samples / "kinds.ptl", app, "--kind", kind, "--input", "x.npy", "--out", "dumps"
    )
    assert (finished.status, finished.stderr) == (0, "")
    assert "# kinds::Branch\ngraph(" in (tmp_path / "dumps" / f"kinds.{ending}").read_text()
    dump = (tmp_path / "dumps" / f"app.{ending}").read_text()
    operators = [node.operator for node in parse_graph(dump).body.walk()]
    assert operators.count("aten::sin") == sines
    assert "prim::profile" not in operators  # as a graph has before it is warm


def test_a_graph_that_cannot_be_had_is_skipped_with_its_reason(tmp_path):
    finished = assetgen(
        "ir", save(Faulty(), tmp_path / "app.ptl"), "--method", "*", "--kind", "profiled", "--json"
    )
    reasons = {graph["name"]: graph["skipped"] for graph in finished.json["graphs"]}
    assert finished.status == 0
    assert "out of range" in reasons["raises"]
    assert "killed by SIG" in reasons["crashes"]
    assert "pass --input" in reasons["forward"]
    assert reasons["works"] is None
    assert len(finished.stderr.splitlines()) == 3


def test_no_graph_at_all_is_a_failure(real_files):
    finished = assetgen("ir", real_files / "pytorch/old-formats/delegate_test.ptl", "--kind", "inlined")
    assert (finished.status, finished.stdout) == (1, "")
    assert "cannot load the file" in finished.stderr


def test_files_of_one_name_do_not_overwrite_each_other(samples, tmp_path):
    shutil.copy(samples / "kinds.ptl", "faults.ptl")
    assetgen("ir", samples / "faults.ptl", "faults.ptl", "--out", "dumps")
    assert "::hangs" in (tmp_path / "dumps/faults.bytecode.log").read_text()
    assert "::Branch" in (tmp_path / "dumps/faults-2.bytecode.log").read_text()


def test_graphviz_draws_branches_and_data_flow(samples):
    options = ["ir", samples / "kinds.ptl", "--case", "Branch"]
    _, x, rectify = parse_graph(assetgen(*options).stdout).body.parameters
    texts = drawn_texts(assetgen(*options, "--dot").stdout)
    assert {"kinds::Branch", f"prim::If({rectify})", "prim::If block1", f"aten::tanh({x})"} <= set(texts)
    assert texts.count(str(x)) == 3  # the parameter, and an edge to each branch


def test_text_stays_text_in_dot():
    title = r'"]; a -> b [label="\N &lt; <b> \\'
    assert title in drawn_texts(graphs_to_dot([(title, parse_graph("graph():\n  return ()"))]))


def test_diff_names_the_changed_case_and_line(samples, tmp_path):
    old = samples / "faults.ptl"
    (tmp_path / "new.ptl").write_bytes(with_operator(old.read_bytes(), "wrong", "aten::cos", "aten::tan"))
    finished = assetgen("ir", old, "new.ptl", "--diff")
    assert finished.status == 1
    assert [row for row in finished.stdout.splitlines() if row[0] in "+-"][1:] == [
        "+++ new.ptl::wrong",
        "-  %2 = aten::cos(%1)",
        "+  %2 = aten::tan(%1)",
    ]
    same = assetgen("ir", old, old, "--diff", "--json")
    assert (same.status, same.json["changed"], len(same.json["unchanged"])) == (0, {}, 6)


def test_diff_takes_stored_revisions(samples, tmp_path):
    old = (samples / "faults.ptl").read_bytes()
    (tmp_path / "drafts").mkdir()
    for data in (old, with_operator(old, "wrong", "aten::cos", "aten::tan")):
        (tmp_path / "drafts" / "faults.ptl").write_bytes(data)
        assert assetgen("storage", "import", "drafts").status == 0

    finished = assetgen("ir", "faults@1", "faults@2", "--diff")

    assert finished.status == 1
    assert [row for row in finished.stdout.splitlines() if row[0] in "+-"] == [
        "--- faults@1::wrong",
        "+++ faults@2::wrong",
        "-  %2 = aten::cos(%1)",
        "+  %2 = aten::tan(%1)",
    ]
    assert assetgen("ir", "faults@previous", "faults@1", "--diff").status == 0
    assetgen("ir", "faults@all", "faults@2", "--diff").assert_refused("faults@all is several")


def changes(old, new):
    return [line.text for line in diff_lines(annotate(old), annotate(new)) if line.text[0] in "+-"]


def chain(*operators):
    rows = [f"%v{index + 1} = aten::{name}(%v{index})" for index, name in enumerate(operators)]
    return "\n".join(["graph(%v0):", *rows, f"return (%v{len(rows)})"])


def test_diff_ignores_value_names_sources_and_class_counters():
    old = "graph(%x : a.___torch_mangle_1.M):\n%3 = aten::relu(%x) # a.py:1\nreturn (%3)"
    assert (
        changes(old, "graph(%y.1 : a.___torch_mangle_9.M):\n%z = aten::relu(%y.1) # b.py:7\nreturn (%z)")
        == []
    )


def test_a_new_node_does_not_renumber_the_rest():
    assert changes(chain("sin", "cos", "exp", "log"), chain("abs", "sin", "cos", "exp", "log")) == [
        "-%1 = aten::sin(%0)",
        "+%5 = aten::abs(%0)",
        "+%1 = aten::sin(%5)",
    ]


@pytest.mark.parametrize(("old", "new"), [("%x, %y", "%y, %x"), ('%x, "%x"', '%x, "%y"'), ('"#1"', '"#2"')])
def test_diff_sees_operands_and_strings(old, new):
    template = "graph(%x, %y):\n%z = my::f({})\nreturn (%z)"
    assert len(changes(template.format(old), template.format(new))) == 2


@pytest.mark.parametrize(
    ("options", "fragment"),
    [
        (["--case", "frist"], "Did you mean first?"),
        (["--method", "selfcheck"], "Did you mean self_check?"),
        (["--diff"], "two targets"),
        (["--raw", "--kind", "inlined"], "leave out"),
    ],
)
def test_bad_usage_gets_one_line(samples, options, fragment):
    assetgen("ir", samples / "faults.ptl", *options).assert_refused(fragment)


def test_people_get_attributes_by_name_and_files_keep_every_read():
    save(torch.nn.Sequential(convolution_and_norm()), "net.ptl")

    folded, unfolded = (assetgen("ir", "net.ptl", *options).stdout for options in ([], ["--unfolded"]))
    assetgen("ir", "net.ptl", "--out", "dumps")

    assert "float32[..., 4, ?, ?] = aten::conv2d(%input, 0.0.weight[4, 3, 3, 3], 0.0.bias, [1, 1], " in folded
    assert ("GetAttr" in folded, "num_batches_tracked" in folded) == (False, False)
    assert ("GetAttr" in unfolded, "num_batches_tracked" in unfolded) == (True, True)
    assert Path("dumps/net.bytecode.log").read_text() == unfolded
    [graph] = assetgen("ir", "net.ptl", "--json").json["graphs"]
    assert [line["text"] for line in graph["lines"]] == unfolded.splitlines()


def test_a_read_of_an_attribute_that_the_method_sets_keeps_its_line():
    class Counter(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.count = 0

        def forward(self):
            before = self.count
            self.count += 1
            return before, self.count

    save(Counter(), "counter.ptl")

    assert 'prim::GetAttr[name="count"]' in assetgen("ir", "counter.ptl").stdout
