import subprocess
from pathlib import Path

import pytest

from assetgen.devices import arm64 as provider
from assetgen.testing import DeviceContract
from support.commands import assetgen


class TestArm64(DeviceContract):
    @pytest.fixture
    def device(self, arm64):
        return arm64


def test_results_name_the_kernels_that_ran(arm64, samples):
    finished = assetgen("run", samples / "tiny_model.ptl", "--device", "arm64", "--json")

    assert [(each["runtime"], each["outcome"]) for each in finished.json["results"]] == [
        ("torch-2.1.0+arm64", "passed")
    ]


def test_what_is_missing_is_named(samples, tmp_path, monkeypatch):
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(provider.platform, "machine", lambda: "x86_64")

    assetgen("run", samples, "--device", "arm64").assert_refused("assetgen setup arm64", status=3)
    assert assetgen("setup", "arm64").stderr.endswith(
        "\nsudo apt-get install g++-aarch64-linux-gnu qemu-user-static\n"
    )


def test_a_wheel_with_another_hash_is_not_used(tmp_path, monkeypatch):
    def download(command, **options):
        (options["scratch"] / "torch.whl").write_text("forged")

    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path))
    monkeypatch.setattr(provider, "_packages", dict)
    monkeypatch.setattr(provider, "run_tool", download)

    assetgen("setup", "arm64").assert_refused("wrong SHA-256", status=3)


def test_the_wheels_reads_past_small_weights_kill_no_runner(arm64, built_catalogue, tmp_path, monkeypatch):
    source, guard = Path(__file__).with_name("guard_pages.c"), tmp_path / "guard_pages.so"
    subprocess.run(["aarch64-linux-gnu-gcc", "-shared", "-fPIC", source, "-o", guard], check=True)
    monkeypatch.setenv("QEMU_SET_ENV", f"LD_PRELOAD={guard}")

    finished = assetgen(
        "run", built_catalogue / "assets/android/transformer_ops.ptl", "--device", "arm64", "--json"
    )

    assert {each["outcome"] for each in finished.json["results"]} == {"passed"}
