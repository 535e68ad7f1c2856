"""`generate --selected-ops`: a suite that needs nothing beyond a selective build's list."""

from pathlib import Path

import pytest
import yaml

import assetgen as library
from assetgen.asset.file import AssetFile
from assetgen.build.worker.finishing import with_renamed_operators
from assetgen.jobs.assets.overview import ModelFile
from assetgen.jobs.coverage.operator_table import tabulate_operators
from assetgen.jobs.models.summary import summarize_files
from assetgen.project.workspace import Workspace
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from support import MODULES
from support.commands import assetgen, outcomes

MODULE = MODULES / "selective.py"
LIST = [
    "aten::sin",
    "aten::add_.Tensor",
    "aten::gt.Scalar",
    "aten::cos",
    "aten::quantize_per_tensor",
    "aten::tanh",
]


def start_project(selection):
    Path("ops.yaml").write_text(yaml.safe_dump(selection))
    Path("assetgen.toml").write_text(f'modules = "{MODULE}"\nbuiltin = false\nselected-ops = "ops.yaml"\n')


def operators_named_in(file):
    """Every entry of every method's table: a runtime looks up each of them as it loads the file."""
    return {
        str(entry) for method in Model(Path(file).read_bytes()).methods for entry in method.operator_table
    }


def test_no_file_names_an_operator_outside_the_list_and_the_report_explains_each_gap():
    start_project(LIST)

    report = assetgen("generate", "--json").json

    assert [file.name for file in Path("assets/android").iterdir()] == ["picked.ptl"]
    assert operators_named_in("assets/android/picked.ptl") == {
        "aten::sin",
        "aten::add_.Tensor",
        "aten::gt.Scalar",
    }
    reasons = {each["operator"]: each["reason"] for each in report["selection"]["untested"]}
    assert reasons.keys() == {"aten::cos", "aten::quantize_per_tensor", "aten::tanh"}
    assert "aten::neg" in reasons["aten::cos"]
    assert "aten::dequantize" in reasons["aten::quantize_per_tensor"]
    assert reasons["aten::tanh"] == "no case targets it"
    assert "does not check itself" in assetgen("inspect", "picked").stdout
    assert assetgen("check", "android", "--json").json["files"][0]["findings"] == []

    # The case that works in place must find its inputs as they were, each time.
    assert set(outcomes(assetgen("run", "--repeat", 2, "--json")).values()) == {"passed"}
    coverage = assetgen("coverage", "--json").json
    assert (coverage["production"]["operators"], coverage["checked"]["covered"]) == (6, 3)
    assert assetgen("audit", "--json").json["failing"] == []


def test_the_host_notices_a_wrong_kernel_and_names_it():
    start_project(["aten::sin"])
    library.generate(out="out")
    model = Model(Path("out/picked.ptl").read_bytes())
    writer = Writer(model)
    writer.set_methods(
        with_renamed_operators(method, {"aten::sin": "aten::tanh"}) for method in model.methods
    )
    Path("wrong.ptl").write_bytes(writer.to_bytes())

    results = library.run("wrong.ptl", repro_dir="repro").results

    assert {result.outcome.value for result in results} == {"wrong value"}
    assert all("aten::sin" in result.message for result in results)
    assert len(list(Path("repro").glob("*/actual/0.npy"))) == len(results)


def test_a_traced_lists_dtypes_and_classes_leave_cases_out():
    entry = {"include_all_overloads": False, "is_root_operator": True, "is_used_for_training": False}
    operators = {name: dict(entry) for name in ("aten::sin", "prepacked::linear_clamp_run")}
    start_project({"operators": operators, "kernel_metadata": {"sin_cpu": ["Float"]}, "custom_classes": []})

    assets = {asset.name: asset for asset in library.generate().assets}

    [case] = AssetFile.of(Model(assets["picked"].files[0].read_bytes())).description.cases
    details = {each.case: each.detail for asset in assets.values() for each in asset.left_out}
    assert case.name == "sin"
    assert "no float64 kernel" in details["sin_of_doubles"]
    assert "LinearOpContext" in details["linear"]


def test_an_asset_that_loses_every_case_moves_to_the_history():
    start_project(["aten::sin"])
    library.generate()
    start_project(["aten::tanh"])

    assert assetgen("generate", "--check").status == 1
    assert "whose files move to the history: picked" in assetgen("generate").stdout
    assert not list(Path("assets/android").iterdir())
    assert assetgen("storage", "verify").status == 0
    assert assetgen("storage", "list").status == 0
    assert assetgen("run", "picked@1").status == 0
    assert assetgen("generate", "--check").status == 0


@pytest.mark.large
def test_the_catalogue_keeps_to_a_real_apps_list(real_files):
    listed = real_files / "pytorch/op-lists/mobilenetv2.yaml"

    report = library.generate("android", selected_ops=listed, out="out", run=True)

    assert report.ok
    assert len(report.run.results) >= 4
    for file in Path("out").iterdir():
        assert operators_named_in(file) <= set(yaml.safe_load(listed.read_text()))


def test_check_names_each_missing_operator_once_with_one_remedy(samples):
    Path("ops.yaml").write_text("[aten::sin]")

    finished = assetgen("check", samples / "kinds.ptl", "--selected-ops", "ops.yaml")

    listed = [line.split()[0] for line in finished.stdout.splitlines() if line.startswith("      ")]
    assert sorted(listed) == sorted(operators_named_in(samples / "kinds.ptl") - {"aten::sin"})
    assert finished.stdout.count("generate --selected-ops") == 1
    assert "fits" not in finished.stdout


def test_the_terminal_interfaces_jobs_apply_the_projects_list(samples):
    start_project(["aten::sin", "aten::tanh"])
    workspace, file = Workspace(Path()), samples / "kinds.ptl"

    [summary] = summarize_files([ModelFile(file)], workspace=workspace)
    tables = tabulate_operators([file], workspace, None, [])

    assert "unselected-operator" in {finding.code.value for finding in summary.all_findings}
    assert {row.operator for row in tables.by_platform["mobile"].rows} == {"aten::sin", "aten::tanh"}


def test_a_result_that_java_cannot_receive_is_unsupported_there(android_sim):
    start_project(["aten::sin", "aten::gt.Scalar"])
    library.generate()

    finished = assetgen("run", "--device", "android-sim", "--json")

    assert outcomes(finished) == {"sin": "passed", "sin_of_doubles": "passed", "gt_Scalar": "unsupported"}
