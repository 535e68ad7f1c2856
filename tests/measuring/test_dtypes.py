"""Coverage by dtype."""

from pathlib import Path

import numpy as np
import torch
import yaml

from support import MODULES
from support.commands import assetgen
from support.models import save


class Mixed(torch.nn.Module):
    def forward(self, x):
        return x.argmax(0).sin(), x.sin().exp()


def test_a_scan_records_the_dtypes_and_coverage_shows_those_that_no_case_checks():
    save(Mixed(), "mixed.ptl")
    np.save("x.npy", np.ones((2, 3), np.float32))
    assetgen("generate", "picked", "--module", MODULES / "selective.py", "--out", "suite")

    assetgen("production", "scan", "mixed.ptl", "--input", "x.npy", "--output", "ours.yaml")

    assert yaml.safe_load(Path("ours.yaml").read_text())["dtypes"]["aten::sin"] == ["float32", "int64"]
    [gap] = assetgen("coverage", "suite", "--production", "ours.yaml", "--json").json["dtype_gaps"]
    assert (gap["operator"], gap["unchecked"], gap["checked"]) == (
        "aten::sin",
        ["int64"],
        ["float32", "float64"],
    )
    assert "also used on" in assetgen("coverage", "suite", "--production", "ours.yaml").stdout


def test_a_model_without_inputs_adds_only_what_its_file_shows():
    save(Mixed(), "mixed.ptl")

    finished = assetgen("production", "scan", "mixed.ptl", "--json")

    assert finished.json["dtypes"]["aten::sin"] == ["int64"]
    assert "mixed.ptl was not run" in finished.stderr


def test_a_misspelt_dtype_is_refused(samples):
    Path("ours.yaml").write_text("root_operators: [aten::sin]\ndtypes: {'aten::sin': [flaot32]}")

    assetgen("coverage", samples, "--production", "ours.yaml").assert_refused("line 2", "a dtype")
