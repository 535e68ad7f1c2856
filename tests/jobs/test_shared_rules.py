"""What every job has to agree on: the project's settings, the runtime of an asset, and a model's inputs."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import assetgen
from support import SAMPLES
from support.commands import assetgen as command
from support.models import save


def runtimes_of(*targets, **options):
    return [row["runtime"] for row in assetgen.check(*targets, **options).to_dict()["files"]]


def test_a_workspaces_own_project_file_replaces_the_nearest_one(stored_project):
    shutil.copytree(stored_project, "team")
    with Path("team/assetgen.toml").open("a") as settings:
        settings.write('runtimes = "android-1.13.1"\n')
    Path("assetgen.toml").write_text('runtimes = "android-1.12.2"\n')

    listed = command("--workspace", "team", "list", "--json").json["assets"]
    fixed = command("--workspace", "team", "fix", "team/net.ptl", "--output", "fixed.ptl", "--json").json

    assert {asset["module"] for asset in listed} == {"samples"}
    assert [asset["name"] for asset in listed if asset["generated"]] == ["faults"]
    assert fixed["runtime"] == "android-1.13.1"
    assert runtimes_of("team/net.ptl", workspace="team") == ["android-1.13.1"]
    assert runtimes_of("team/net.ptl", workspace="team/old") == ["android-1.12.2"]


def test_functions_read_the_modules_of_the_environment(monkeypatch):
    for name in ("first", "second"):
        Path(f"{name}.py").write_text(f'asset = Asset("{name}")')
    Path("assetgen.toml").write_text(f'modules = "{SAMPLES}"\nbuiltin = false\n')
    monkeypatch.setenv("ASSETGEN_MODULES", f"first.py{os.pathsep}second.py")

    assert [asset.name for asset in assetgen.list_assets().assets] == ["first", "second"]
    assert [asset.name for asset in assetgen.list_assets(modules="second.py").assets] == ["second"]


@pytest.mark.parametrize(
    ("of_project", "target", "runtimes"),
    [
        ([], "ios", {"ios-2.1.0"}),
        ([], "assets/ios/net.ptl", {"ios-2.1.0"}),
        ([], "android", {"android-2.1.0"}),
        ([], "net", {"android-2.1.0", "ios-2.1.0"}),
        ([], "net.ptl", {"android-2.1.0"}),
        (["android-1.13.1", "ios-1.13.0"], "ios", {"ios-1.13.0"}),
        (["android-1.13.1"], "ios", {"ios-2.1.0"}),
        (["android-1.13.1"], "net", {"android-1.13.1"}),
        (["torch-2.1.0"], "ios", {"torch-2.1.0"}),
    ],
)
def test_a_stored_asset_is_checked_for_its_own_platform(project, of_project, target, runtimes):
    Path("assetgen.toml").write_text(f"runtimes = {json.dumps(of_project)}")

    assert set(runtimes_of(target)) == runtimes
    assert set(runtimes_of(target, runtime="android-1.12.2")) == {"android-1.12.2"}


def test_a_model_for_one_phone_is_not_held_to_the_projects_other_phone(project):
    Path("assetgen.toml").write_text('runtimes = ["android-1.13.1", "ios-1.13.0"]')
    Path("old/net.ptl").rename("old/for_ios.ptl")
    assetgen.storage_import("old", platforms="ios")

    assert runtimes_of("for_ios") == ["ios-1.13.0"]


def test_a_check_that_applies_to_no_model_is_refused(project):
    command("run", "faults", "--check", "cosine=0.9").assert_refused("--check", "has its own check")


def test_a_check_names_the_assets_that_it_passes_over(project):
    report = assetgen.run("faults", "net", check="cosine=0.9")

    assert report.ok
    assert [warning.partition(":")[0] for warning in report.warnings] == ["--check does not apply to faults"]


@pytest.fixture(params=["x.npz", "x.json"])
def other_input(request):
    np.savez("x.npz", np.ones((1, 4), np.float32))
    Path("x.json").write_text("[[1.0, 2.0, 3.0, 4.0]]")
    return request.param


def test_a_repair_is_compared_on_inputs_of_any_form(other_input):
    torch.jit.script(torch.nn.Linear(4, 2).eval()).save("full.pt")

    comparison = assetgen.fix("full.pt", "lite.ptl", inputs=other_input).to_dict()["comparison"]

    assert (comparison["outcome"], comparison["inputs"]) == ("same", "given")


def test_a_graph_is_profiled_and_traced_on_inputs_of_any_form(project, other_input):
    assert "aten::linear" in assetgen.ir("net.ptl", kind="profiled", inputs=other_input).text
    assert "aten::linear" in assetgen.deps("net.ptl", inputs=other_input).dependencies


class Weighted(torch.nn.Module):
    def forward(self, parts: dict[str, torch.Tensor], sizes: list[int], power: int):
        return parts["x"].reshape(sizes).pow(power)


def test_inputs_need_not_be_tensors():
    torch.jit.script(Weighted()).save("full.pt")
    np.savez("parts.npz", x=np.ones(4, np.float32))
    Path("sizes.json").write_text("[2, 2]")
    Path("power.json").write_text("3")
    inputs = ["parts.npz", "sizes.json", "power.json"]

    comparison = assetgen.fix("full.pt", "lite.ptl", inputs=inputs).to_dict()["comparison"]

    assert (comparison["outcome"], comparison["inputs"]) == ("same", "given")
    assert "aten::pow" in assetgen.ir("lite.ptl", kind="profiled", inputs=inputs).text
    assert "aten::pow" in assetgen.deps("lite.ptl", inputs=inputs).dependencies


def test_an_added_model_is_profiled_and_traced_on_its_stored_inputs(project):
    assert "aten::linear" in assetgen.ir("net", kind="profiled").text
    assert "aten::linear" in assetgen.deps("net").dependencies
    assert "needs inputs" in assetgen.ir("net.ptl", kind="profiled").warnings[0]


def test_a_folder_of_stored_assets_stands_for_its_current_revisions():
    Path("models").mkdir()
    for layer in (torch.nn.Softplus(), torch.nn.Tanh()):
        save(layer, "models/net.ptl")
        assetgen.storage_import("models")
    shutil.copytree("assets", "before")

    comparison = assetgen.measure_coverage(against="before").comparison

    assert [file.name for file in comparison.before.files] == ["net.ptl"]
    assert list(assetgen.production_scan("before").to_dict()["root_operators"]) == ["aten::tanh"]
    assert "aten::softplus" in assetgen.production_scan("before/history").to_dict()["root_operators"]


def test_each_diff_says_what_it_compares(project):
    of_storage, of_graphs = command("storage", "diff", "net"), command("ir", "net@1", "net", "--diff")

    assert "forward changed: weights" in of_storage.stdout
    assert "This compares each case's code, weights, inputs" in of_storage.stderr
    assert "0 graphs changed" in of_graphs.stdout
    assert "This compares the bytecode graphs, without weights" in of_graphs.stderr
