"""Making production lists."""

import codecs
from pathlib import Path

import pytest
import yaml

from assetgen.coverage.production import load_production_list
from support.commands import assetgen

CONFIGS = """\
- model: {name: detector}
  root_operators: &common
  - aten::add.Tensor
  - team::custom
  traced_operators:
  - aten::empty
  kernel_metadata: {add: [Float]}
- root_operators: *common
- root_operators:
  - prim::dtype
  traced_operators:
"""
SELECTIVE_BUILD = """\
include_all_operators: false
operators:
  aten::add.Tensor: {is_root_operator: true}
  aten::empty: {is_root_operator: false}
  quantized::linear:
"""
FORMS = {
    "configs": (CONFIGS, {"aten::add.Tensor": 2, "prim::dtype": 1}),
    "one config": ("root_operators:\n- aten::abs\n", {"aten::abs": 1}),
    "counts": ("root_operators:\n  aten::abs: 7\n", {"aten::abs": 7}),
    "selective mapping": (SELECTIVE_BUILD, {"aten::add.Tensor": 1, "quantized::linear": 1}),
    "selective list": ("- aten::abs\n- prepacked::run\n", {"aten::abs": 1, "prepacked::run": 1}),
    "text": ("aten::abs\nprim::dtype\n", {"aten::abs": 1, "prim::dtype": 1}),
}
HABITS = {
    "clean": str.encode,
    "BOM and CRLF": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "comments": lambda text: ("# café: ours\n\n" + text.replace("\n", "  # note: x\n\n")).encode("cp1252"),
    "duplicates": lambda text: "".join(
        line * (2 if "::" in line else 1) for line in text.splitlines(keepends=True)
    ).encode(),
}


def write(name, text):
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("form", FORMS)
def test_each_form_as_people_save_it(form, habit):
    text, counts = FORMS[form]
    Path("ops").write_bytes(HABITS[habit](text))

    assert assetgen("production", "import", "ops", "--json").json["root_operators"] == counts


def test_files_add_up_to_a_list_that_coverage_reads():
    files = [write("a.yaml", CONFIGS), write("b.yaml", SELECTIVE_BUILD), write("c.txt", "prim::dtype")]

    finished = assetgen("production", "import", *files, "c.txt", "--output", "out.yaml")

    assert (finished.status, finished.stdout) == (0, "")
    assert "Left out 1 operator in team" in finished.stderr
    counts = load_production_list(Path("out.yaml")).counts
    assert counts == {"aten::add.Tensor": 3, "prim::dtype": 2, "quantized::linear": 1}
    assert yaml.safe_load(Path("out.yaml").read_text())["traced_operators"] == {"aten::empty": 2}


def test_namespaces_replace_the_default_ones():
    namespaces = ["--namespace", "team", "--namespace", "prim"]

    finished = assetgen("production", "import", write("a.yaml", CONFIGS), *namespaces)

    assert yaml.safe_load(finished.stdout)["root_operators"] == {"prim::dtype": 1, "team::custom": 2}


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("model_ops.yaml", "root_operators"),
        ("selected_operators.yaml", "operators"),
        ("mobilenetv2.yaml", None),
    ],
)
def test_real_lists_keep_their_operators(real_files, name, key):
    file = real_files / "pytorch/op-lists" / name
    document = yaml.safe_load(file.read_text())

    imported = assetgen("production", "import", file, "--json").json

    assert imported["root_operators"].keys() == set(document[key] if key else document) - {
        "custom::add_3.out"
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("", "names no root operator"),
        ("[]", "names no root operator"),
        ("aten::abs\naten::add 12", "line 2 has 'aten::add 12'"),
        ("- aten::abs\n- {a: b}", "line 2 has a nested value"),
        ("- root_operators: [aten::abs]\n- name: b", "line 2 has no `root_operators:`"),
        ("include_all_operators: true\noperators: {}", "selects all operators"),
        ("operators:\n  aten::abs: {is_root_operator: maybe}", "true or false"),
        ("name: model", "no known form"),
        ("operators: [", "not valid YAML"),
        ("team::custom", "--namespace one of team"),
    ],
)
def test_a_bad_list_is_not_imported(text, cause):
    if text is not None:
        write("bad", text)

    assetgen("production", "import", "bad", "--output", write("out.yaml", "earlier")).assert_refused(cause)

    assert Path("out.yaml").read_text() == "earlier"


def test_import_never_replaces_its_input():
    assetgen("production", "import", write("a.yaml", CONFIGS), "--output", "a.yaml").assert_refused("a.yaml")

    assert Path("a.yaml").read_text() == CONFIGS


def test_scan_counts_models_and_not_checking_code(make_asset):
    make_asset("models/a.ptl", "sin", "cos")
    make_asset("models/b.ptl", "sin")

    assert assetgen("production", "scan", "models", "--output", "out.yaml").status == 0

    assert yaml.safe_load(Path("out.yaml").read_text()) == {
        "dtypes": {"aten::cos": ["float32"], "aten::sin": ["float32"]},
        "models": ["a", "b"],
        "root_operators": {"aten::cos": 1, "aten::sin": 2},
    }


def test_a_scan_of_real_apps_is_covered_by_them(real_files):
    assetgen("production", "scan", real_files / "apps", "--output", "out.yaml")

    report = assetgen("coverage", real_files / "apps", "--production", "out.yaml", "--json").json

    assert report["_coverage"] == 100
    assert "prepacked::conv2d_clamp_run" in report["covered_ops"]


def test_models_without_operators_make_no_list(make_asset):
    assetgen("production", "scan", make_asset("none.ptl")).assert_refused("no operator")
