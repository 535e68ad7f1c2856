"""A real C++ operator, named under `libraries` in the project file."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from torchvision.ops import nms

from support import require
from support.commands import assetgen, outcomes
from support.models import save

SOURCE = """
#include <ATen/core/Tensor.h>
#include <torch/library.h>

at::Tensor triple(const at::Tensor& x) { return x.mul(FACTOR); }

TORCH_LIBRARY(team, library) { library.def("triple(Tensor x) -> Tensor", triple); }
"""
MODULE = """
import torch
from assetgen.cases import Asset

asset = Asset("ours")
asset.table({"team::triple": lambda x: torch.ops.team.triple(x)}, inputs=lambda: [torch.randn(8)])
other = Asset("plain")
other.table({"aten::sin": lambda x: torch.sin(x)}, inputs=lambda: [torch.randn(8)])
"""
TORCH = Path(torch.__file__).parent


def compile_operator(output, include, *options, factor=3):
    require(shutil.which("c++"), "there is no C++ compiler")
    command = ["c++", "-std=c++17", "-w", "-fPIC", f"-DFACTOR={factor}", "-isystem", include, "-xc++", "-"]
    subprocess.run([*command, "-o", output, *options], input=SOURCE.encode(), check=True)


def use(*libraries):
    Path("assetgen.toml").write_text(f'modules = "ours.py"\nbuiltin = false\nlibraries = {list(libraries)}\n')


@pytest.fixture(scope="session")
def generated(shared_folder):
    def fill(folder):
        abi = f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}"
        linking = ["-shared", abi, f"-L{TORCH / 'lib'}", "-ltorch_cpu", "-lc10"]
        compile_operator(folder / "libteam.so", TORCH / "include", *linking)
        (folder / "ours.py").write_text(MODULE)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            use("libteam.so")
            finished = assetgen("generate")
        assert finished.status == 0, finished.stdout + finished.stderr

    return shared_folder("custom-operator", fill)


@pytest.fixture
def project(generated):
    shutil.copytree(generated, ".", dirs_exist_ok=True)


@pytest.mark.slow
def test_it_goes_through_run_audit_coverage_and_layers(project, native):
    for device in ("host", "native"):
        assert outcomes(assetgen("run", "ours", "--device", device, "--json")) == {"team_triple": "passed"}
    audit = assetgen("audit", "ours", "--json").json
    assert (audit["targets"], audit["survivors"], audit["not_audited"]) == (1, [], [])
    assert assetgen("production", "scan", "ours", "--output", "ours.yaml").status == 0
    coverage = assetgen("coverage", "--production", "ours.yaml", "--device", "native", "--json").json
    assert coverage["passed"]["native"]["percent"] == 100
    assert assetgen("layers", "ours", "--json").json["layers"][0]["operator"] == "team::triple"
    [finding] = assetgen("check", "ours", "--json").json["files"][0]["findings"]
    assert (finding["code"], finding["severity"]) == ("external-operator", "warning")


@pytest.mark.slow
def test_without_its_library_one_operator_costs_only_its_own_asset(project):
    use()

    audit = assetgen("audit", "--json").json

    assert audit["targets"] == 1
    assert "it needs team::triple" in audit["not_audited"][0]
    assert assetgen("check", "ours").status == 1


@pytest.mark.slow
def test_a_changed_library_is_not_hidden_by_the_cache(project):
    assert assetgen("generate", "ours").status == 0
    Path("libteam.so").write_bytes(Path("libteam.so").read_bytes()[:40] + b"libc10.so")

    assetgen("generate", "ours").assert_refused("cannot load", "libteam.so")
    results = assetgen("run", "--json").json["results"]
    assert [result["outcome"] for result in results] == ["error", "passed"]
    assert "cannot load" in results[0]["message"]


def test_a_static_library_is_linked_into_the_lite_build(project, lite_build, tmp_path, monkeypatch):
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path / "cache"))
    compile_operator("team.o", lite_build.include, "-c", "-DNDEBUG", "-DC10_MOBILE", factor=4)
    subprocess.run(["ar", "rc", "libteam.a", "team.o"], check=True)
    use("libteam.so", "libteam.a")

    assert assetgen("setup", "mobile", "--libtorch", lite_build.folder, "--release", "1.13.1").status == 0

    # Only this build of the operator multiplies by 4, so it is what ran.
    assert outcomes(assetgen("run", "ours", "--device", "mobile", "--json")) == {"team_triple": "wrong value"}


@pytest.mark.slow
def test_torchvisions_operators_need_no_setting():
    class Boxes(torch.nn.Module):
        def forward(self, boxes):
            return nms(boxes, boxes[:, 2], 0.5)

    save(Boxes(), "boxes.ptl")
    np.save("boxes.npy", np.array([[0, 0, 2, 2], [0, 0, 2.1, 2]], np.float32))
    np.save("kept.npy", np.array([1]))

    finished = assetgen("run", "boxes.ptl", "--input", "boxes.npy", "--expected", "kept.npy", "--json")

    assert outcomes(finished) == {"forward": "passed"}
