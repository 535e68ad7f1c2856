"""On the real ExecuTorch and IREE."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from torch.utils.mobile_optimizer import optimize_for_mobile

from assetgen.asset.file import AssetFile
from assetgen.jobs.runs import port as porting
from assetgen.porting import pool
from assetgen.porting.relevance import ModelNeeds, is_part_of_the_language
from assetgen.project.catalogue import find_assets
from assetgen.ptl.model import Model
from assetgen.system.cache import cache_folder
from support import MODULES, REPOSITORY, require
from support.commands import assetgen, outcomes
from support.models import save

MODULE = ("--module", MODULES / "portable.py")


@pytest.fixture(scope="session")
def environments():
    cache = Path(os.environ.get("ASSETGEN_TEST_CACHE", "")).absolute() / "port"
    require(
        cache.is_dir(), "`assetgen setup executorch` and `setup iree` have not run in ASSETGEN_TEST_CACHE"
    )
    (cache_folder() / "port").symlink_to(cache)


@pytest.fixture
def workspace(environments, shared_folder):
    def generate(folder):
        assert assetgen("generate", "portable", *MODULE, "--workspace", folder).status == 0

    shutil.copytree(shared_folder("portable", generate), ".", dirs_exist_ok=True)
    Path("ops.yaml").write_text(
        "root_operators: {aten::tanh: 5, aten::cos: 3, aten::native_channel_shuffle: 9, "
        "aten::add.int: 2, aten::t: 1}"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runtime", "backend", "made"),
    [("executorch", "portable", "model.pte"), ("iree", "llvm-cpu", "model.vmfb")],
)
def test_each_case_has_one_outcome_and_a_wrong_result_fails(workspace, runtime, backend, made):
    options = ("--timeout", 12, "--production", "ops.yaml", "--junit", "port.xml", "--out", "kept", "-j", 1)

    finished = assetgen("port", "--to", runtime, *MODULE, *options, "--json")

    results = {each["case"]: each for each in finished.json["results"]}
    assert (finished.status, outcomes(finished)) == (
        1,
        {
            "tanh": "passed",
            "relu_": "passed",
            "add_int": "not applicable",
            "native_channel_shuffle": "compile",
            "cos_wrong": "wrong value",
            "cos_crashes": "export",
            "cos_hangs": "export",
            "exp": "passed",
        },
    )
    assert "SIGABRT" in results["cos_crashes"]["cause"]
    assert "more than 12 s" in results["cos_hangs"]["cause"]
    assert (results["exp"]["backend"], results["exp"]["runtime"].partition("-")[0]) == (backend, runtime)
    assert [(each["name"], each["rating"]) for each in finished.json["migration"]["operators"]] == [
        ("aten::native_channel_shuffle", "blocked"),
        ("aten::tanh", "carries over"),
        ("aten::cos", "blocked"),
        ("aten::add.int", "not applicable"),
        ("aten::t", "no case"),
    ]
    totals = ElementTree.parse("port.xml").getroot().attrib
    assert [totals[key] for key in ("tests", "failures", "errors", "skipped")] == ["8", "1", "3", "1"]
    kept = Path("kept/portable/cos_wrong")
    assert (kept / made).is_file()
    assert np.allclose(np.cos(np.load(kept / "input_0.npy")), np.load(kept / "expected_0.npy"))


@pytest.mark.slow
def test_results_are_remembered_until_the_source_changes(workspace, monkeypatch):
    shutil.copy(MODULE[1], "portable.py")
    command = ("port", "--to", "iree", "--module", "portable.py", "-k", "tanh", "--markdown")
    first = assetgen(*command)
    monkeypatch.setattr(pool, "start_worker", lambda *_: 1 / 0)

    assert (first.status, assetgen(*command).stdout) == (0, first.stdout)
    assert first.stdout.startswith("### 1 case on iree-")
    Path("portable.py").write_text(Path("portable.py").read_text() + "EDITED = True\n")
    with pytest.raises(ZeroDivisionError):
        assetgen(*command)


@pytest.mark.slow
def test_a_finished_model_is_rated_and_never_passes(environments, monkeypatch):
    monkeypatch.setattr(
        porting, "find_assets", lambda *_, **__: {"shuffle_ops": find_assets()["shuffle_ops"]}
    )
    model = save(torch.nn.Sequential(torch.nn.ChannelShuffle(2), torch.nn.Softplus()), Path("model.ptl"))

    finished = assetgen("port", model, "--to", "iree", "--json")

    [rated] = finished.json["not_ported"]
    assert (finished.status, finished.json["results"]) == (1, [])
    assert "its source is needed" in rated["reason"]
    assert {each["name"]: each["rating"] for each in rated["operators"]} == {
        "aten::channel_shuffle": "carries over",
        "aten::softplus": "no case",
    }


def exported(module):
    return Model(module._save_to_buffer_for_lite_interpreter())


@pytest.mark.slow
def test_only_what_a_finished_model_runs_is_rated():
    layers = [torch.nn.Conv2d(1, 2, 1), torch.nn.BatchNorm2d(2), torch.nn.Dropout(), torch.nn.Upsample(4)]
    scripted = torch.jit.script(torch.nn.Sequential(*layers).eval())

    def tensor_operators(module):
        needs = porting._needs_of(exported(module))
        return {name for name in needs.calls if not is_part_of_the_language(name)}

    plain = {"aten::conv2d", "aten::batch_norm", "aten::upsample_nearest2d.vec"}
    assert plain <= tensor_operators(scripted)
    assert not tensor_operators(scripted) & {
        "aten::dropout",
        "aten::add_.Scalar",
        "aten::upsample_bicubic2d.vec",
    }
    assert ModelNeeds.of(exported(optimize_for_mobile(torch.jit.script(layers[0])))).calls == {
        "aten::conv2d": 1
    }


def test_a_case_for_another_kind_of_model_says_nothing():
    files = REPOSITORY.glob("assets/android/*.ptl")
    assets = [AssetFile.of(Model(file.read_bytes())) for file in files if "_ops" in file.name]

    def bearing(operator, *kinds):
        needs = ModelNeeds({operator: 1}, frozenset(kinds))
        pairs = ((asset, case) for asset in assets for case in asset.description.cases)
        return {
            (asset.description.name, case.name) for asset, case in pairs if needs.is_borne_on_by(asset, case)
        }

    pooling, norms = bearing("aten::max_pool2d"), bearing("aten::batch_norm")
    assert ("pooling_ops", "max_pool2d") in pooling
    assert {name for name, _ in bearing("aten::max_pool2d", "quantized") - pooling} == {"general_quant_ops"}
    assert norms
    assert ("normalization_ops", "batch_norm_updating_statistics") in bearing(
        "aten::batch_norm", "training True"
    ) - norms


@pytest.mark.slow
def test_bench_has_the_runtimes_as_further_levels(workspace):
    targets = ("--to", "executorch:xnnpack", "--to", "iree", "--to", "iree:vulkan")

    finished = assetgen("bench", "portable", *MODULE, "-k", "tanh", *targets, "--iterations", 3, "--json")

    timed = [
        (each["level"], each["backend"].split()[0])
        for each in finished.json["measurements"]
        if each["p50_seconds"]
    ]
    assert timed == [
        ("eager", "cpu"),
        ("host", "cpu"),
        ("executorch:xnnpack", "xnnpack"),
        ("iree", "llvm-cpu"),
        ("iree (own benchmark)", "llvm-cpu"),
        ("iree:vulkan", "vulkan"),
        ("iree:vulkan (own benchmark)", "vulkan"),
    ]


@pytest.mark.parametrize("runtime", ["executorch", "iree"])
def test_without_the_environment_the_command_is_named(samples, tmp_path, monkeypatch, runtime):
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path))

    for command in ("port", "bench"):
        assetgen(command, samples, "--to", runtime).assert_refused(f"assetgen setup {runtime}", status=3)
    assetgen("port", samples, "--to", "execotorch").assert_refused("Did you mean")
