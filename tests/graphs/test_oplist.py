from pathlib import Path

import pytest
import torch
import yaml
from torch.jit.mobile import _export_operator_list
from torchgen.selective_build.selector import SelectiveBuilder

from support.commands import assetgen
from support.models import load_lite, save

DEPENDENCIES = {
    "__ROOT__": ["aten::only_for_training"],
    "__BASE__": ["aten::size"],
    "aten::add": ["aten::to", "aten::empty"],
    "aten::to": ["aten::copy_", "aten::add"],
    "aten::copy_": ["aten::empty"],
    "aten::cos": ["aten::unused"],
}


class App(torch.nn.Module):
    def forward(self, x):
        return (x + x).sum(0), x.dim()


@pytest.fixture
def app(tmp_path):
    entries = [
        {"name": name, "depends": [{"name": each} for each in names]} for name, names in DEPENDENCIES.items()
    ]
    Path("deps.yaml").write_text(yaml.safe_dump(entries))
    return save(App(), tmp_path / "app.ptl")


def test_the_roots_are_what_the_runtime_resolves(samples):
    files = [samples / "kinds.ptl", samples / "tiny_model.ptl"]
    resolved = set().union(*(_export_operator_list(load_lite(file.read_bytes())) for file in files))
    assert yaml.safe_load(assetgen("oplist", *files).stdout) == sorted(resolved)


def test_the_closure_follows_cycles_and_keeps_the_base(app):
    assert yaml.safe_load(assetgen("oplist", app, "--op-dependency", "deps.yaml").stdout) == [
        *("aten::add", "aten::add.Tensor", "aten::copy_", "aten::empty"),
        *("aten::size", "aten::sum.dim_IntList", "aten::to"),
    ]


def test_torchgen_reads_the_selective_form(app):
    assetgen("oplist", app, "--op-dependency", "deps.yaml", "--format", "selective", "--output", "ops.yaml")
    build = SelectiveBuilder.from_yaml_path("ops.yaml")
    assert build.is_root_operator("aten::sum.dim_IntList")
    assert not build.is_operator_selected("aten::sum")
    assert build.is_operator_selected("aten::to.dtype")
    assert not build.is_root_operator("aten::to.dtype")
    assert build.is_kernel_dtype_selected("add_stub", "Float")


@pytest.mark.parametrize(
    ("operator", "chain"),
    [
        ("aten::add.Tensor", "app.ptl -> aten::add.Tensor"),
        ("aten::sum", "app.ptl -> aten::sum"),
        ("aten::copy_.out", "app.ptl -> aten::add -> aten::to -> aten::copy_"),
        ("aten::empty", "app.ptl -> aten::add -> aten::empty"),
        ("aten::size", "__BASE__ -> aten::size"),
    ],
)
def test_why_gives_a_shortest_chain(app, operator, chain):
    assert assetgen("oplist", app, "--op-dependency", "deps.yaml", "--why", operator).stdout == f"{chain}\n"


def test_why_says_when_an_operator_is_not_needed(app):
    assetgen("oplist", app, "--why", "aten::sum.out").assert_refused("do not need aten::sum.out", status=1)


def test_the_output_cannot_replace_a_model(app):
    assetgen("oplist", app, "--output", app).assert_refused("inputs")
