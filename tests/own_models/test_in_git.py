"""Stored models on their way through real git and Git LFS."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import require
from support.commands import assetgen, outcomes
from support.models import save_classifier

pytestmark = pytest.mark.slow


def git(*arguments, check=True):
    return subprocess.run(["git", *arguments], check=check, capture_output=True, text=True)


def commit():
    git("add", "--all")
    git("commit", "--message", "Work")


@pytest.fixture(autouse=True)
def _repository(tmp_path, monkeypatch):
    require(shutil.which("git"), "git is not installed")
    (tmp_path / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    git("init", "--initial-branch", "main", "ours")
    monkeypatch.chdir("ours")


def add(nudge=0.0, inputs=4, classes=6):
    save_classifier("../net.ptl", nudge, inputs, classes)
    np.save("../x.npy", np.ones((1, inputs), np.float32))
    assert assetgen("add", "../net.ptl", "--input", "../x.npy", "--replace-expected").status == 0


def test_a_model_of_over_100_mb_goes_through_lfs(monkeypatch):
    require(shutil.which("git-lfs"), "Git LFS is not installed")
    git("lfs", "install")
    git("init", "--bare", "--initial-branch", "main", "../remote.git")
    assetgen("init")
    add(inputs=5200, classes=5000)
    assert Path("../net.ptl").stat().st_size > 100e6
    commit()
    assert int(git("cat-file", "-s", "HEAD:assets/android/net.ptl").stdout) < 1000
    remote = Path("../remote.git").resolve().as_uri()
    git("push", remote, "main")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
        git("clone", remote, "../theirs")
    os.chdir("../theirs")

    unpulled = assetgen("run", "android", "--junit", "../junit.xml")

    assert unpulled.status != 0
    assert "git lfs pull" in " ".join(unpulled.stdout.split())
    assert "<error" in Path("../junit.xml").read_text()
    assert "not pulled" in assetgen("storage", "verify").stdout
    assetgen("add", "assets/android/net.ptl", "--name", "copy").assert_refused("Git LFS pointer")
    git("lfs", "pull")
    assert outcomes(assetgen("run", "android", "--json")) == {"forward": "passed"}


def test_a_large_file_goes_into_git_unless_the_project_says_otherwise():
    add(inputs=1500, classes=1000)
    commit()

    assert "assets/ios/net.ptl" in git("ls-files").stdout


def test_an_ignored_file_is_counted_in_a_fresh_clone():
    Path("assetgen.toml").write_text('large-files = "ignore"\n')
    add()
    save_classifier("../big.ptl", inputs=4, classes=400_000)
    assetgen("add", "../big.ptl", "--input", "../x.npy")
    commit()
    git("clone", ".", "../theirs")
    os.chdir("../theirs")

    finished = assetgen("run", "android@all", "--strict", "--junit", "../junit.xml", "--json")

    absent = [each["asset"] for each in finished.json["results"] if each["outcome"] == "unsupported"]
    assert (finished.status, absent) == (1, ["big"])
    assert "big" in Path("../junit.xml").read_text()
    assert assetgen("run", "android@all").status == 0


@pytest.mark.parametrize("is_resolved_by_hand", [False, True])
def test_a_merge_keeps_both_second_revisions(is_resolved_by_hand):
    add()
    commit()
    git("switch", "--create", "side")
    add(nudge=1)
    theirs = Path("../net.ptl").read_bytes()
    commit()
    git("switch", "main")
    add(nudge=2)
    commit()
    assert git("merge", "side", check=False).returncode == 1
    assert "storage merge" in assetgen("storage", "verify").stderr
    if is_resolved_by_hand:
        git("checkout", "--ours", ".")
        commit()

    assert assetgen("storage", "merge").status == 0

    assert assetgen("storage", "verify").status == 0
    results = assetgen("run", "net@all", "--json").json["results"]
    assert [each["outcome"] for each in results] == ["passed"] * 3
    assert theirs in [Path(each["file"]).read_bytes() for each in results]


def test_pruning_counts_from_the_replacement():
    add()
    manifest = json.loads(Path("assets/manifest.json").read_text())
    manifest["assets"]["net"]["revisions"][0]["date"] = "2020-01-01T00:00:00Z"
    Path("assets/manifest.json").write_text(json.dumps(manifest))
    add(nudge=1)

    assetgen("storage", "prune")
    assert Path("assets/history/net@1.ptl").exists()
    assetgen("storage", "prune", "--keep-days", 0)
    assert not list(Path("assets/history").iterdir())
