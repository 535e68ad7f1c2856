"""Installs assetgen, and follows the manual's recipes from nothing but what they say to commit."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from assetgen import __version__
from support import REPOSITORY, require
from support.android import copy_android_cache
from support.commands import assetgen
from support.manual import PAGES, blocks, commands, workflows


def git(*arguments):
    identity = ["-c", "user.name=Tests", "-c", "user.email=tests@example.invalid"]
    return subprocess.run(
        ["git", *identity, *map(str, arguments)], check=True, capture_output=True, text=True
    ).stdout


def statuses(lines):
    return [assetgen(*shlex.split(line)[1:]).status for line in lines]


def test_every_workflow_is_valid():
    require(shutil.which("actionlint"), "actionlint is not installed")
    samples = [text for page in PAGES for text in workflows(page)]
    for number, text in enumerate(samples):
        Path(f"{number}.yml").write_text(text)

    linted = subprocess.run(
        ["actionlint", *Path().glob("*.yml"), *REPOSITORY.glob(".github/workflows/*.yml")],
        capture_output=True,
        text=True,
    )

    assert len(samples) >= 2
    assert (linted.returncode, linted.stdout) == (0, "")


def test_nothing_installs_the_package_of_this_name_from_pypi():
    for page in PAGES:
        assert not re.search(r"pip install( -\S+)* ['\"]?assetgen(?! @)\b", page.read_text()), page


@pytest.mark.slow
def test_the_project_that_init_starts_passes_its_audit():
    assert statuses(["assetgen init", "assetgen generate", "assetgen run", "assetgen audit"]) == [0] * 4


@pytest.mark.slow
def test_the_tutorials_job_passes_in_a_fresh_clone_once_a_retrained_model_is_accepted(monkeypatch):
    page = REPOSITORY / "docs/your-own-model.md"
    export = [sys.executable, "-W", "ignore", "-c", *blocks(page, "python")]
    first_steps, new_version = (block.splitlines() for block in blocks(page, "sh"))
    job = commands(page)[len(first_steps + new_version) :]
    git("init")

    subprocess.run(export, check=True)
    assert set(statuses(first_steps)) == {0}
    subprocess.run(export, check=True)  # Unseeded, so the weights differ.
    assert statuses(new_version) == [1, 1, 0]

    git("add", *re.findall(r"`(.*?)`", re.search(r"^Commit (.*?)\. ", page.read_text(), re.MULTILINE)[1]))
    git("commit", "--message", "Add the model")
    git("clone", ".", "clone")
    monkeypatch.chdir("clone")
    assert statuses(job) == [0, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["wheel", "git URL"])
def test_it_installs_and_works_outside_the_checkout(form, android_cache, tmp_path):
    for name in git("-C", REPOSITORY, "ls-files", "-z", ":!assets", ":!tests").split("\0")[:-1]:
        Path("source", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, Path("source", name))
    if form == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "source"], check=True)
        [package] = Path("source/dist").glob("*.whl")
    else:
        for arguments in (["init"], ["add", "."], ["commit", "--message", "All"]):
            git("-C", "source", *arguments)
        package = f"git+{(tmp_path / 'source').as_uri()}"
    # The environment borrows torch and the other dependencies, and not the checkout, which a hook provides.
    venv.create("new")
    borrowed = [folder for folder in sys.path if folder.endswith("site-packages")]
    Path(sysconfig.get_path("purelib", vars={"base": "new"}), "borrowed.pth").write_text("\n".join(borrowed))
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    subprocess.run(["new/bin/python", "-m", "pip", "install", *options, package], check=True)
    shutil.rmtree("source")
    copy_android_cache(android_cache, tmp_path / "cache/android")
    shutil.rmtree("cache/android/sim")

    def installed(line):
        variables = os.environ | {"ASSETGEN_CACHE": str(tmp_path / "cache")}
        return subprocess.check_output(["new/bin/assetgen", *line.split()], env=variables, text=True)

    assert __version__ in installed("--version")
    installed("generate shuffle_ops")
    installed("setup android-sim")
    assert "android-1.13.1+full" in installed("run shuffle_ops --device android-sim --strict")
