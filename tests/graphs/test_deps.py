import ast
import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from assetgen.graphs.dependencies import to_dot
from support import require
from support.commands import assetgen

GRAPH = """\
- name: aten::add
  depends:
  - name: aten::add
  - name: aten::empty
  - name: aten::mul
- name: aten::zeros
  depends:
  - name: aten::empty
- name: aten::size
"""
BAZEL = """\
TORCH_DEPS = {
    "__BASE__": [
        "aten::empty",
        "aten::size",
    ],
    "aten::add": [
        "aten::mul",
    ],
}
"""
DOT = """\
digraph {
    layout="circo";
    "aten::add" -> "aten::empty";
    "aten::add" -> "aten::mul";
    "aten::zeros" -> "aten::empty";
}
"""


def convert(text, *options, encoding="utf-8"):
    Path("deps.yaml").write_bytes(text.encode(encoding))
    return assetgen("deps", "--op-dependency", "deps.yaml", *options)


def parsed_by_graphviz(dot):
    """Its numbers of nodes and edges."""
    require(shutil.which("gc"), "Graphviz is not installed")
    finished = subprocess.run(["gc", "-ne"], input=dot, capture_output=True, text=True, check=True)
    assert finished.stderr == ""
    return tuple(map(int, finished.stdout.split()[:2]))


@pytest.mark.parametrize(
    "options",
    [
        "--op-dependency deps.yaml --base-ops aten::empty aten::size --output out.bzl",
        "--output out.bzl --op_dependency deps.yaml --base_ops aten::empty aten::size",
        "--base-ops=aten::empty --base-ops aten::size aten::empty --op_dependency=deps.yaml --output out.bzl",
    ],
)
def test_bazel_with_base_operators(options):
    Path("deps.yaml").write_text(GRAPH)
    assert assetgen("deps", *options.split()).status == 0
    assert Path("out.bzl").read_text() == BAZEL


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (GRAPH, "utf-8"),
        (GRAPH.replace("\n", "\r\n"), "utf-8-sig"),
        (f"# é\n---\n{GRAPH}  depends:\n...\n", "utf-16"),
        (GRAPH.replace("  - name: ", "  - "), "utf-8"),
        (GRAPH.replace("aten::mul", "aten::mul\n    path: [at::add, at::mul]"), "utf-8"),
        (GRAPH + GRAPH, "utf-8"),
        (json.dumps(yaml.safe_load(GRAPH)), "utf-8"),
    ],
    ids=["clean", "windows", "comments", "bare names", "paths", "repeated", "json"],
)
def test_dot_from_files_as_people_save_them(text, encoding):
    assert convert(text, "--format", "dot", encoding=encoding).stdout == DOT


def test_pytorchs_own_graph(real_files):
    file = real_files / "pytorch/op-lists/default_op_deps.yaml"
    base = ["--base-ops", "aten::empty", "aten::size"]
    report = assetgen("deps", "--op-dependency", file, *base, "--output", "out.bzl", "--json").json
    assert (report["entries"], report["edges"]) == (1327, 8788)
    assert (
        ast.literal_eval(Path("out.bzl").read_text().removeprefix("TORCH_DEPS = ")) == report["dependencies"]
    )
    assert parsed_by_graphviz(to_dot(report["dependencies"]))[1] == 8788


def test_names_stay_text():
    caller, callee = 'a"] + fail("x") + ["\\', 'b" -> "c\n\x1b7é\\'
    text = json.dumps([{"name": caller, "depends": [{"name": callee}]}])
    assert ast.literal_eval(convert(text).stdout.removeprefix("TORCH_DEPS = ")) == {caller: [callee]}
    assert parsed_by_graphviz(convert(text, "--format", "dot").stdout) == (2, 1)


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        ("# nothing\n", "it is empty"),
        ("operators: {}", "not a list of entries"),
        ("- aten::add", "line 1 needs an entry"),
        ("- depends: []", "line 1 needs an operator's `name`"),
        ("- name: a\n  depend: [b]", "line 2 needs at most one `name` and one `depends`"),
        ("- name: a\n  depends: b", "line 2 needs a list"),
        ("- name: a\n\t- b", "line 2 is not valid YAML"),
    ],
)
def test_a_bad_file_gets_one_line_and_the_output_is_kept(text, fragment):
    Path("out.bzl").write_text("kept")
    convert(text, "--output", "out.bzl").assert_refused("deps.yaml", fragment)
    assert Path("out.bzl").read_text() == "kept"


def test_bad_usage_gets_one_line():
    convert(GRAPH, "--output", "deps.yaml").assert_refused("inputs")
    convert(GRAPH, "model.ptl").assert_refused("not both")
    assetgen("deps", "--base-ops", "aten::empty", "model.ptl").assert_refused("put model.ptl before it")


def test_without_a_file_it_traces_the_cases_and_says_so(samples):
    finished = assetgen("deps", samples / "kinds.ptl", "--output", "out.bzl", "--json")
    graph = finished.json["dependencies"]
    assert (finished.json["observed"], finished.json["skipped"]) == (True, {})
    assert "aten::addmm" in graph["aten::linear"]
    assert "aten::allclose" not in graph  # the checking code's
    assert Path("out.bzl").read_text().startswith("# Observed on the host")
    assert "Observed on the host" in finished.stderr
