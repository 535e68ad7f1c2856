"""Runs on the real lite build, and on the Vulkan driver that this machine has."""

import shutil
from pathlib import Path

import pytest

from assetgen.asset.description import ExpectedFailure
from assetgen.testing import DeviceContract
from assetgen.testing.damage import with_operator
from support.commands import assetgen, outcomes
from support.damage import redescribe
from support.lite import assert_the_android_set_passes_on_1_13
from support.models import save


class TestMobile(DeviceContract):
    hang_timeout = 1.0

    @pytest.fixture
    def device(self, mobile):
        return mobile


def test_the_android_set_passes_and_results_name_the_driver(mobile, built_catalogue):
    results = assert_the_android_set_passes_on_1_13("mobile", built_catalogue)

    assert {result["runtime"] for result in results} == {"lite-1.13.1"}
    passed = [result for result in results if result["outcome"] == "passed"]
    assert {(r["backend"] == "vulkan", bool(r["driver"])) for r in passed} == {(True, True), (False, False)}


def test_without_a_driver_vulkan_is_unsupported(mobile, built_catalogue, monkeypatch):
    for name in ("VK_DRIVER_FILES", "VK_ICD_FILENAMES"):
        monkeypatch.setenv(name, "none.json")

    finished = assetgen(
        "run", *built_catalogue.glob("assets/android/*vulkan*"), "--device", "mobile", "--json"
    )

    found = {(result["outcome"], result["message"]) for result in finished.json["results"]}
    assert (finished.status, found) == (3, {("unsupported", "this machine has no Vulkan driver")})


@pytest.mark.parametrize(
    ("operator", "outcome", "message"),
    [
        ("aten::_is_all_true", "unsupported", "needs 2.0"),
        ("aten::_upsample_lanczos2d_aa", "error", "cannot be found"),  # no phone has it
        ("aten::inverse", "error", "2 dimensions"),  # no later phone has LAPACK either
        ("aten::trace", "error", "expected a matrix"),  # the release has it, so the failure is the case's
    ],
)
def test_only_what_a_later_mobile_release_cures_is_unsupported(mobile, samples, operator, outcome, message):
    Path("new.ptl").write_bytes(
        with_operator((samples / "faults.ptl").read_bytes(), "first", "aten::sin", operator)
    )

    first, *others = assetgen("run", "new.ptl", "--device", "mobile", "--json").json["results"]

    assert (first["outcome"], {result["outcome"] for result in others}) == (outcome, {"passed"})
    assert message in first["message"]


def test_anyone_elses_model_that_needs_a_later_release_has_failed(mobile):
    import torch

    class Attention(torch.nn.Module):
        def forward(self):
            x = torch.ones(1, 2, 2)
            return torch.nn.functional.scaled_dot_product_attention(x, x, x)

    assert outcomes(assetgen("run", save(Attention(), "m.ptl"), "--device", "mobile", "--json")) == {
        "forward": "error"
    }


@pytest.mark.parametrize(
    ("on", "outcome"),
    [("android-1.13.*", "expected failure"), ("lite-*", "expected failure"), ("android-2.*", "wrong value")],
)
def test_faults_declared_for_the_same_android_release_apply(mobile, faulty, on, outcome):
    file = redescribe(faulty("wrong"), "wrong", expected_failure=ExpectedFailure("known", on))

    assert outcomes(assetgen("run", file, "--device", "mobile", "--json"))["wrong"] == outcome


def test_bench_warns_that_the_build_is_not_optimised(mobile, samples):
    finished = assetgen("bench", shutil.copy(samples / "tiny_model.ptl", "."), "--device", "mobile", "--json")

    assert "mobile: It is built without optimisation" in finished.stderr
    assert "no guide to speed" in finished.json["measurements"][-1]["caveat"]
