"""Where `generate` puts files, and in which form."""

import shutil
import subprocess
from pathlib import Path

import pytest
import torch
import yaml

from assetgen.asset.file import AssetFile
from assetgen.project import catalogue
from assetgen.ptl.archive import Archive
from assetgen.ptl.model import Model
from support import REPOSITORY, SAMPLES
from support.commands import assetgen
from support.models import load_lite

FOR_PHONES = ["faults", "kinds", "tiny_model"]


@pytest.fixture(autouse=True)
def _only_the_samples(samples, monkeypatch):
    """The build cache has them, so most of these tests start no torch."""
    monkeypatch.setattr(catalogue, "_installed_entries", lambda module: [])
    monkeypatch.setenv("ASSETGEN_MODULES", str(SAMPLES))


def models_in(folder):
    return sorted(file.relative_to(folder).as_posix() for file in Path(folder).rglob("*.ptl"))


@pytest.mark.parametrize(
    ("target", "files"),
    [
        ("android", [f"android/{name}.ptl" for name in FOR_PHONES]),
        ("ios", [f"ios/{name}.ptl" for name in FOR_PHONES]),
        ("android-test", [f"android/{name}_temp.ptl" for name in FOR_PHONES]),
        ("ios-test", [f"ios/{name}_temp.ptl" for name in FOR_PHONES]),
        ("desktop", ["desktop/known_faults.ptl"]),
        ("faults", ["android/faults.ptl", "ios/faults.ptl"]),
    ],
)
def test_each_form_writes_its_files(target, files):
    assert assetgen("generate", target).status == 0

    assert models_in("assets") == files


def test_git_ignores_on_the_fly_files_and_no_others():
    subprocess.run(["git", "init", "--quiet"], check=True)
    assetgen("generate", "android-test", "faults")

    listing = subprocess.check_output(
        ["git", "ls-files", "--others", "--exclude-standard", "*.ptl"], text=True
    )

    assert listing.split() == ["assets/android/faults.ptl", "assets/ios/faults.ptl"]


def test_out_writes_plain_files_and_leaves_the_workspace_alone(tmp_path):
    assetgen("generate", "android", "ios", "--out", "some folder/é")

    assert models_in(tmp_path) == [f"some folder/é/{name}.ptl" for name in FOR_PHONES]
    assert not Path("assets").exists()


@pytest.fixture
def checkout(tmp_path):
    reports = tmp_path / "pytorch/test/mobile/model_test"
    reports.mkdir(parents=True)
    (reports / "model_ops.yaml").write_text("root_operators:\n  aten::sin: 3\n  aten::erf: 1\n")
    return tmp_path / "pytorch", reports


def test_a_checkout_gets_upstreams_layout_and_report(checkout):
    root, reports = checkout

    assert assetgen("generate", "--pytorch-root", root).status == 0

    folders = ["android/pytorch_android/src/androidTest/assets", "ios/TestApp/models"]
    assert models_in(root) == [f"{folder}/{name}.ptl" for folder in folders for name in FOR_PHONES]
    report = yaml.safe_load((reports / "coverage.yaml").read_text())
    assert (report["_coverage"], report["uncovered_ops"]) == (50.0, {"aten::erf": 1})


def test_one_asset_leaves_the_checkouts_report_alone(checkout):
    root, reports = checkout

    assert assetgen("generate", "faults", "--pytorch-root", root).status == 0

    assert len(models_in(root)) == 2
    assert not (reports / "coverage.yaml").exists()


def test_a_bad_list_stops_everything_before_the_build(checkout):
    root, reports = checkout
    (reports / "model_ops.yaml").write_text("")
    (reports / "coverage.yaml").write_text("precious")

    assetgen("generate", "android", "--pytorch-root", root).assert_refused("model_ops.yaml", "empty")

    assert (models_in(root), (reports / "coverage.yaml").read_text()) == ([], "precious")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fualts"], "Did you mean faults?"),
        (["andriod"], "Did you mean android?"),
        (["--out", "a", "--pytorch-root", "."], "not both"),
        (["--pytorch-root", "nowhere"], "not a folder"),
        (["known_faults", "--pytorch-root", "."], "no asset for a platform"),
        (["faults", "--out", SAMPLES], "Cannot write"),
        (["tiny_model", "--weights", "pretrained"], "NAME=pretrained"),
        (["tiny_model", "--weights", "tiny_model=absent.pt"], "absent.pt"),
        (["faults", "--weights", "tiny_model=pretrained"], "not being built"),
    ],
)
def test_bad_usage_is_one_line(arguments, message):
    assetgen("generate", *arguments).assert_refused(message)


def test_a_model_takes_weights_from_a_file():
    torch.save({"weight": torch.zeros(3, 2, 1, 1), "bias": torch.tensor([1.0, 2.0, 3.0])}, "trained.pt")

    assert assetgen("generate", "tiny_model", "--weights", "tiny_model=trained.pt", "--out", ".").status == 0

    assert load_lite(Path("tiny_model.ptl").read_bytes())(torch.ones(1, 2, 1, 1)).flatten().tolist() == [
        1,
        2,
        3,
    ]


def test_bytes_do_not_depend_on_folder_process_or_jobs_and_hold_no_path(samples, tmp_path, monkeypatch):
    moved = tmp_path / "a much longer folder name" / "samples.py"
    moved.parent.mkdir()
    shutil.copy(SAMPLES, moved)
    monkeypatch.setenv("ASSETGEN_MODULES", str(moved))
    monkeypatch.setenv("PYTHONHASHSEED", "random")

    assetgen("generate", "tiny_model", "kinds", "--jobs", 1, "--no-cache", "--out", "again")

    for name in ("kinds.ptl", "tiny_model.ptl"):
        data = (tmp_path / "again" / name).read_bytes()
        assert data == (samples / name).read_bytes()
        for folder in (REPOSITORY, tmp_path, Path(torch.__file__).parents[1]):
            assert str(folder).encode() not in b"".join(Archive(data).values())


@pytest.mark.parametrize("version", [4, 7, 9])
def test_other_bytecode_versions_check_themselves_too(version):
    assert assetgen("generate", "faults", "tiny_model", "--bytecode", version, "--out", ".").status == 0

    for name, cases in (("faults", 6), ("tiny_model", 1)):
        model = Model(Path(f"{name}.ptl").read_bytes())
        assert model.bytecode_version == version
        assert AssetFile.of(model).is_sealed
        assert load_lite(model.data).run_method("self_check") == cases
