"""`storage diff` of whole sets and of commits, and `generate --python`, whose upgrades it is for."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support import require
from support.commands import assetgen, outcomes

MODULE = """
import torch
from assetgen.cases import Asset

steady = Asset("steady")
steady.table({{"aten::exp": lambda x: torch.exp(x)}}, inputs=lambda: [torch.randn(4)])
moving = Asset("moving")
moving.table({{"aten::sin": lambda x: torch.sin(x)}}, inputs=lambda: [torch.randn(4) * {scale}])
moving.table({{"aten::{name}": lambda x: torch.{name}(x)}}, inputs=lambda: [torch.randn(4)])
"""


def declare(scale, name):
    Path("assetgen.toml").write_text('modules = "ours.py"\nbuiltin = false\n')
    Path("ours.py").write_text(MODULE.format(scale=scale, name=name))


def test_a_commit_a_folder_and_the_previous_set_show_the_same_change():
    require(shutil.which("git"), "git is not installed")
    declare(1, "cos")
    assert assetgen("generate").status == 0
    shutil.copytree("assets/android", "before")
    for words in (["init"], ["add", "."], ["-c", "user.name=A", "-c", "user.email=a@b", "commit", "-m", "A"]):
        subprocess.run(["git", *words], check=True, capture_output=True)
    declare(2, "tanh")
    assert assetgen("generate").status == 0

    for sides in (["HEAD"], ["git:HEAD", "ios"], ["before", "android"], ["android"]):
        report = assetgen("storage", "diff", *sides, "--json").json
        assert (report["added_operators"], report["removed_operators"]) == (["aten::tanh"], ["aten::cos"])
        assert list(report["changed_cases"]) == ["moving::sin"]
        assert "expected values" in report["changed_cases"]["moving::sin"][-1]
        assert report["old_size"] == sum(file.stat().st_size for file in Path("before").iterdir())
    assert "1 asset unchanged" in assetgen("storage", "diff", "HEAD").stdout
    assert len(assetgen("storage", "diff", "HEAD", "steady", "--json").json["assets"]) == 1
    assetgen("storage", "diff", "git:nowhere").assert_refused("no commit 'nowhere'")


def test_another_torch_builds_the_files(old_python):
    declare(1, "cos")

    finished = assetgen("generate", "--python", old_python, "--out", "old")

    assert finished.status == 0, finished.stdout + finished.stderr
    assert assetgen("generate", "--out", "new").status == 0  # and not from the other's cache
    report = assetgen("storage", "diff", "old", "new", "--json").json
    assert report["old_torch"] == ["2.1.0"] != report["new_torch"]
    assert set(outcomes(assetgen("run", "old", "--json")).values()) == {"passed"}


@pytest.mark.parametrize(("python", "words"), [("9.9.9", "not set up"), ("/bin/true", "is not a Python")])
def test_a_python_that_cannot_build_is_refused(python, words):
    declare(1, "cos")

    assert words in assetgen("generate", "--python", python).stderr
