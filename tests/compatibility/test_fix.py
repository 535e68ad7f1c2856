import json
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision

from assetgen.ptl.model import Model
from support import zoo_models
from support.commands import assetgen
from support.models import load_lite

pytestmark = pytest.mark.slow

OUTPUT = Path("fixed.ptl")


@pytest.fixture
def given(zoo):
    np.save("x.npy", zoo.input)
    return "--input", "x.npy"


def fix(file, *options):
    """The report, once it is known that the original is as it was and that only success leaves a file."""
    before = file.read_bytes()
    finished = assetgen("fix", file, "--output", OUTPUT, "--json", "--allow-unproven", *options)
    assert file.read_bytes() == before
    assert finished.status == (0 if OUTPUT.exists() else 1), finished.stderr
    assert {path.name for path in Path().iterdir()} <= {OUTPUT.name, "x.npy", "cache"}
    return finished.json


def test_full_torchscript_is_converted_frozen_and_compared_on_its_bundled_inputs(zoo):
    report = fix(zoo["full"])

    assert report["steps"][:2] == [
        "Converted it from full TorchScript.",
        "Froze it, which removes dead branches.",
    ]
    assert report["comparison"] == {
        "outcome": "same",
        "inputs": "bundled",
        "runs": 2,
        "worst_error": 0.0,
        "methods": ["forward"],
        "not_compared": [],
    }
    assert Model(OUTPUT.read_bytes()).extra_file("labels.txt") == b"cat"
    assert len(load_lite(OUTPUT.read_bytes()).run_method("get_all_bundled_inputs")) == 2
    assert assetgen("check", OUTPUT).status == 0


def test_it_says_when_it_had_no_inputs(zoo):
    finished = assetgen("fix", zoo["interpolate"], "--output", OUTPUT)

    assert finished.status == 1
    assert "Nothing proves that it gives the same outputs. Give --input" in finished.stdout
    assert fix(zoo["interpolate"])["unproven"] is True
    assert "The outputs were not compared: it has no bundled inputs" in finished.stdout
    assert "aten::_upsample_lanczos2d_aa.vec" not in Model(OUTPUT.read_bytes()).operators


@pytest.mark.parametrize(
    ("name", "runtime", "step", "bytecode"),
    [
        ("linear", "1.10", "Backported it to bytecode 7.", 7),
        ("linear_flat", "1.13.1", "Converted it from a flatbuffer to a zip.", 8),
        ("linear_on_cuda", "2.1.0", "Moved its tensors to the CPU.", 8),
        ("attention_5", "2.1.0", "Exported it again from its TorchScript.", 8),
    ],
)
def test_repairs_keep_the_outputs(zoo, given, name, runtime, step, bytecode):
    report = fix(zoo[name], "--runtime", runtime, *given)

    assert (report["steps"][0], report["findings"]) == (step, [])
    assert report["comparison"] == {
        "outcome": "same",
        "inputs": "given",
        "runs": 1,
        "worst_error": 0.0,
        "methods": ["forward"],
        "not_compared": [],
    }
    assert Model(OUTPUT.read_bytes()).bytecode_version == bytecode


def test_devices_named_in_the_code_move_too(zoo, given):
    report = fix(zoo["on_cuda"], *given)
    x = torch.from_numpy(zoo.input)

    assert report["findings"] == []
    assert torch.equal(load_lite(OUTPUT.read_bytes())(x), x + 1)
    assert torch.equal(torch.jit.load(OUTPUT)(x), x + 1)


def test_home_folders_are_stripped_and_wrong_inputs_are_no_proof(zoo, given):
    np.save("x.npy", np.ones(5, "float32"))
    assert "neither before nor after" in fix(zoo["from_windows_home"], *given)["comparison"]["reason"]
    assert not OUTPUT.exists()

    assert fix(zoo["from_windows_home"])["findings"] == []
    assert b"ada" not in OUTPUT.read_bytes()


def test_changed_outputs_leave_no_file(zoo, given):
    report = fix(zoo["interpolate_dropout"], *given)

    assert report["steps"][0].startswith("Switched it to eval mode")
    assert report["comparison"]["reason"].startswith("its outputs changed")
    assert report["output"] is None


@pytest.mark.parametrize(
    ("name", "runtime", "code", "setbacks"),
    [
        ("inverse", "2.1.0", "missing-feature", ["Freezing it does not help."]),
        ("interpolate_flat", "2.1.0", "unknown-operator", ["holds no TorchScript source"]),
    ],
)
def test_what_cannot_be_cured_leaves_no_file(zoo, name, runtime, code, setbacks):
    report = fix(zoo[name], "--runtime", runtime)

    assert (report["output"], report["findings"][0]["code"]) == (None, code)
    assert "assetgen fix" not in json.dumps(report)
    assert all(wanted in found for wanted, found in zip(setbacks, report["setbacks"], strict=True))


def test_a_sound_model_is_copied(zoo):
    assert fix(zoo["from_server"])["steps"] == []
    assert OUTPUT.read_bytes() == zoo["from_server"].read_bytes()


def test_bad_usage_touches_nothing(zoo):
    Path("link.ptl").symlink_to(zoo["stft"])
    Path("notes.ptl").write_text("notes")
    OUTPUT.write_text("precious")

    assetgen("fix", zoo["stft"], "--output", "link.ptl").assert_refused("one of this command's inputs")
    assetgen("fix", zoo["stft"], "--output", ".").assert_refused("is a folder")
    assetgen("fix", "notes.ptl", "--output", OUTPUT).assert_refused("notes.ptl", "a text file")
    assetgen("fix", zoo["stft"], "--output", OUTPUT, "--input", "notes.ptl").assert_refused(
        "it is not .npy, .npz or JSON"
    )
    assert OUTPUT.read_text() == "precious"


def test_a_scripted_upsample_is_frozen_for_an_old_runtime(zoo):
    finished = assetgen("fix", zoo["interpolate"], "--runtime", "1.10", "--output", "old.ptl", "--json")

    assert finished.json["steps"][0].startswith("Froze it")
    assert "aten::__interpolate" not in str(Model(Path("old.ptl").read_bytes()).operators)


def test_fix_keeps_the_caveat_of_a_profile_without_operators(zoo):
    versions = {"oldest_bytecode": 3, "newest_bytecode": 8, "newest_operators": 10}
    layer = {"format": 2, "origin": "Ours.", "versions": versions, "adds": {"features": ["compact-debug"]}}
    Path("bare.json").write_text(json.dumps(layer))

    finished = assetgen("fix", zoo["from_server"], "--runtime", "bare.json", "--output", "copy.ptl")

    assert "fits bare (operators not checked)" in finished.stdout


def test_a_with_block_costs_its_method_or_is_named_in_forward(zoo):
    other = assetgen("fix", zoo["full_other_no_grad"], "--output", "lite.ptl")
    forward = assetgen("fix", zoo["full_no_grad"], "--output", "none.ptl")

    lines = Path(zoo_models.__file__).read_text().splitlines()
    assert "Left out embed," in other.stdout
    assert {method.name for method in Model(Path("lite.ptl").read_bytes()).methods} == {"forward", "score"}
    forward.assert_refused(f"zoo_models.py:{lines.index('        with torch.no_grad():') + 1},")


class Regions(torch.nn.Module):
    def forward(self, x):
        return torchvision.ops.roi_align(x, torch.tensor([[0.0, 0, 0, 2, 2]]), 2)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
def test_a_model_with_torchvision_operators_is_converted(zoo, given):
    torch.jit.trace(Regions(), torch.from_numpy(zoo.input)).save("regions.pt")

    finished = assetgen("fix", "regions.pt", "--output", "lite.ptl", *given)

    assert finished.status == 0
    assert "org.pytorch:torchvision_ops" in finished.stdout
    assert "only if the app loads the library named above" in finished.stdout
    assert "torchvision::roi_align" in Model(Path("lite.ptl").read_bytes()).operators


def test_check_says_what_fix_can_cure(zoo):
    def fixable(name):
        [file] = assetgen("check", zoo[name], "--json").json["files"]
        [finding] = (finding for finding in file["findings"] if finding["severity"] == "error")
        assert ("`assetgen fix`" in finding["remedy"]) == (finding["fixable"] != "no")
        return finding["fixable"]

    names = ["newer_operator", "interpolate", "interpolate_flat", "inverse"]
    assert list(map(fixable, names)) == ["yes", "perhaps", "no", "no"]


def test_each_rewrite_is_measured_and_proved_on_the_device(zoo, given, android_sim):
    report = fix(zoo["full_newer_operator"], *given, "--device", "android-sim")

    [rewrite], [proof] = report["rewrites"], report["devices"]
    assert report["runtimes"] == ["android-1.13.1+full"]
    assert (rewrite["calls"], proof["outcome"]) == (1, "passed")
    assert max(rewrite["worst_error"], proof["worst_error"]) < 1e-5
    assert min(rewrite["milliseconds_before"], rewrite["milliseconds_after"], proof["milliseconds"]) > 0


def test_a_wrong_value_on_the_device_leaves_no_file(android_sim):
    np.save("x.npy", np.zeros(40, "int64"))
    export = torch.jit.trace(Largest(), torch.zeros(40, dtype=torch.int64))
    export._save_for_lite_interpreter("ties.ptl")

    finished = assetgen("fix", "ties.ptl", "--input", "x.npy", "--device", "android-sim", "--output", OUTPUT)

    assert (finished.status, OUTPUT.exists()) == (1, False)
    assert "on android-sim, wrong value" in finished.stdout
    assert "the first wrong layer is aten::topk" in finished.stdout


class Largest(torch.nn.Module):
    def forward(self, x):
        return x.topk(5)[1]
