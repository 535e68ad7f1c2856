"""`assetgen extract`"""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import assetgen as library
from assetgen.asset.file import AssetFile
from assetgen.ptl.model import Model
from support.commands import assetgen, outcomes
from support.models import save

EXTRACT = ("extract", "net.ptl", "--name", "calls", "--input", "x.npy")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second, self.wide = nn.Linear(8, 8), nn.Linear(8, 8), nn.Linear(8, 4000)

    def forward(self, x):
        x = self.second(self.first(x).relu_())
        return self.wide(x + torch.rand_like(x) * 0), x > 0


@pytest.fixture(autouse=True)
def _project(_work_in_an_empty_folder):
    torch.manual_seed(0)
    save(Net(), "net.ptl")
    np.save("x.npy", torch.randn(4, 8).numpy())
    Path("assetgen.toml").write_text("builtin = false\n")


def read(file):
    return Model(Path(file).read_bytes())


@pytest.mark.slow
def test_each_distinct_call_is_a_case_that_needs_only_the_models_operators():
    finished = assetgen(*EXTRACT)

    assert "holds the model's weights" in finished.stdout
    assert "its values are random" in finished.stdout
    asset = read("assets/android/calls.ptl")
    named = {str(entry) for method in asset.methods for entry in method.operator_table}
    assert named == read("net.ptl").operators - {"aten::rand_like"}
    cases = ["linear_0", "relu_1", "mul_4", "add_5", "linear_6", "gt_7"]  # layer 2 is like layer 0
    assert outcomes(assetgen("run", "--repeat", 2, "--json")) == dict.fromkeys(cases, "passed")
    checked = assetgen("coverage", "--json").json["checked"]["cases"]
    assert checked.keys() == {
        "aten::linear",
        "aten::relu_",
        "aten::gt.Scalar",
    }  # not what adds or makes zeros
    assert assetgen("audit", "--json").json["failing"] == []


def test_a_case_holds_the_real_values_and_can_be_cut_out():
    library.extract("net.ptl", "calls", inputs="x.npy", layers=[0, 6])

    asset = AssetFile.of(read("assets/android/calls.ptl"))
    wanted = torch.jit.load("net.ptl").first(torch.from_numpy(np.load("x.npy"))).detach().numpy()
    np.testing.assert_allclose(asset.expected(asset.description.cases[0]).tensors[0], wanted, atol=1e-6)
    Path("one.ptl").write_bytes(asset.cut(["linear_0"]))
    assert Path("one.ptl").stat().st_size < 10_000
    assert outcomes(assetgen("run", "one.ptl", "--json")) == {"linear_0": "passed"}


def test_the_size_is_capped_and_what_does_not_fit_is_named():
    report = assetgen(*EXTRACT, "--max-size", 0.1, "--json").json

    assert report["bytes"] < 100_000
    assert {"case": "linear_6", "reason": "it would exceed the size"}.items() <= report["left_out"][1].items()


def test_generate_makes_it_again_when_the_model_changes(tmp_path, monkeypatch):
    assetgen(*EXTRACT)
    monkeypatch.chdir(shutil.copytree(".", tmp_path.with_name(f"{tmp_path.name}-clone")))
    assert assetgen("generate", "--check").status == assetgen("storage", "verify").status == 0

    save(Net(), "net.ptl")

    assert "net.ptl has changed since" in assetgen("storage", "verify").stdout
    assert assetgen("generate", "--check").status == 1
    [asset] = assetgen("generate", "--json").json["assets"]
    assert (asset["state"], asset["revision"]) == ("revised", 2)
    assert "inputs" in asset["difference"]["changed_cases"]["linear_0"]
    assert assetgen("storage", "verify").status == 0


def test_a_quantized_models_calls_are_judged_in_steps():
    model = nn.Sequential(
        torch.ao.quantization.QuantStub(), nn.Linear(8, 8), torch.ao.quantization.DeQuantStub()
    )
    model.qconfig = torch.ao.quantization.get_default_qconfig("qnnpack")
    prepared = torch.ao.quantization.prepare(model.eval())
    prepared(torch.randn(64, 8))
    save(torch.ao.quantization.convert(prepared), "net.ptl")

    assetgen(*EXTRACT)

    cases = ["quantize_per_tensor_0", "linear_1", "dequantize_2"]
    assert outcomes(assetgen("run", "--json")) == dict.fromkeys(cases, "passed")


def test_bad_requests_store_nothing():
    assetgen(*EXTRACT, "--layer", 99).assert_refused("has no layer 99")
    assetgen(*EXTRACT, "--max-size", "nan").assert_refused("--max-size")
    assetgen("extract", "net.ptl", "--name", "android").assert_refused("cannot be named")
    assert "no call of net.ptl became a case" in assetgen(*EXTRACT, "--layer", 3).stderr
    assert not Path("assets").exists()
