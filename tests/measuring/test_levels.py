"""What counts as present and as checked."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from assetgen.asset.file import AssetFile
from assetgen.ptl.model import Model
from assetgen.testing.damage import with_first_expected_value
from support.commands import assetgen


def test_the_real_stored_models_give_upstreams_figures(real_files):
    production = real_files / "pytorch/op-lists/model_ops.yaml"
    upstream = yaml.safe_load(production.with_name("coverage.yaml").read_text())

    finished = assetgen(
        "coverage", real_files / "pytorch/storage", "--production", production, "--output", "coverage.yaml"
    )

    assert finished.status == 0
    title, _, present, checked = finished.stdout.splitlines()[:4]
    assert title == f"Coverage of 34 files against {production}"
    assert "377 of 441" in present
    assert "14,244 of 14,892" in present
    assert " 0 of 441" in checked
    written = yaml.safe_load(Path("coverage.yaml").read_text())
    assert {key: type(value) for key, value in written.items()} == {k: type(v) for k, v in upstream.items()}
    assert (written["_covered_ops"], written["_uncovered_ops"], written["_coverage"]) == (377, 64, 85.49)


def test_the_checking_code_earns_no_coverage(make_asset):
    file = make_asset("one.ptl", "sin")

    report = assetgen("coverage", file, "--json").json

    assert len(Model(file.read_bytes()).operators) > 5
    assert report["all_generated_ops"] == ["aten::sin"]
    assert report["checked"]["cases"] == {"aten::sin": ["one::first"]}


def test_an_operator_in_a_branch_never_taken_is_present_but_not_checked(samples):
    report = assetgen("coverage", samples / "kinds.ptl", "--json").json

    assert report["present"]["cases"]["aten::tanh"] == ["kinds::Branch"]
    assert report["checked"]["cases"]["aten::relu"] == ["kinds::Branch"]
    assert "aten::tanh" not in report["checked"]["cases"]


def test_operators_that_became_instructions_count(samples):
    report = assetgen("coverage", samples / "kinds.ptl", "--json").json

    assert {"aten::dim", "prim::dtype"} <= report["checked"]["cases"].keys()


def test_a_case_that_fails_on_the_building_torch_is_not_checked(samples, production):
    report = assetgen("coverage", samples / "known_faults.ptl", *production, "--json").json

    assert report["covered_ops"] == {"aten::sin": 8, "aten::cos": 4, "aten::exp": 2}
    assert sorted(report["checked"]["cases"]) == ["aten::exp", "aten::sin"]


def test_an_altered_asset_is_only_present(make_asset, record_run, production):
    file = make_asset("altered.ptl", "sin", "cos")
    file.write_bytes(with_first_expected_value(file.read_bytes(), "wrong", np.float32(100)))
    record_run(file, "host")

    finished = assetgen("coverage", file, *production, "--device", "host", "--json")

    report = finished.json
    assert (report["present"]["covered"], report["checked"]["covered"]) == (2, 0)
    assert report["passed"]["host"]["covered"] == 0
    assert report["altered_files"] == ["altered.ptl"]
    assert "altered.ptl was changed" in finished.stderr
    assert "1 altered asset" in assetgen("coverage", file, "--markdown").stdout


def test_a_target_that_the_bytecode_lacks_is_not_checked(make_asset):
    (case,) = AssetFile.of(Model(make_asset("one.ptl", "sin").read_bytes())).description.cases
    file = make_asset("one.ptl", "sin", cases=(replace(case, targets=("aten::sin", "aten::tanh")),))

    assert list(assetgen("coverage", file, "--json").json["checked"]["cases"]) == ["aten::sin"]
