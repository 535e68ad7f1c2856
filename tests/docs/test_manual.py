"""Runs what the manual shows, in a workspace with a few real assets and the files that its examples name."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pytest
import torch

from assetgen.asset.file import AssetFile
from assetgen.cli.main import cli
from assetgen.ptl.model import Model
from support import REPOSITORY, require
from support.commands import EXECUTABLE, assetgen
from support.manual import PAGES, blocks, commands
from support.models import save

# These need a phone, a Mac, a terminal or a download, so they are only parsed. Other tests cover each.
NOT_RUN_HERE = re.compile(
    r"setup | watch | conformance| --to |--device \"?(adb:|android-sim|avd:|ios:|mobile)|/opt/"
    r"|^assetgen( tui.*)?$"
)
MAY_FIND_SOMETHING = re.compile(r"--baseline|--fail-under|--diff| audit ")
CUT_DOWN = {"pointwise_ops": ["abs", "log"], "convolution_ops": ["conv1d"], "linear_ops": ["bilinear"]}
UPSTREAMS_ASSETS = "pytorch/android/pytorch_android/src/androidTest/assets"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture(scope="session")
def examples(shared_folder, built_catalogue):
    def fill(folder):
        models = folder / "models"
        models.mkdir()
        shutil.copy(built_catalogue / "assets/ios/shuffle_ops.ptl", models)
        for revision in (1, 2):
            for name, cases in CUT_DOWN.items():
                asset = AssetFile.of(Model((built_catalogue / f"assets/ios/{name}.ptl").read_bytes()))
                (models / f"{name}.ptl").write_bytes(asset.cut(cases[:revision]))
            assert assetgen("storage", "import", models, "--workspace", folder).status == 0
        for copy in ("app/models", "old-assets", UPSTREAMS_ASSETS):
            shutil.copytree(models, folder / copy)
        for name in ("model", "app", "old", "new"):
            save(torch.nn.Softplus(len(name)), folder / f"{name}.ptl")
        np.save(folder / "image.npy", np.ones((1, 3, 8, 8), np.float32))
        for name, text in {
            "ours.yaml": "root_operators: [aten::abs]",
            "configs.yaml": "- root_operators: [aten::abs]",
            "ops.txt": "aten::log",
            "extracted.py": repr(["graph(%x : Tensor):\n  %y : Tensor = aten::relu(%x)\n  return (%y)"]),
            "default_op_deps.yaml": "- {name: 'aten::abs', depends: [name: 'aten::as_strided']}",
        }.items():
            (folder / name).write_text(text)

    return shared_folder("examples", fill)


@pytest.mark.parametrize("command", [command for page in PAGES for command in commands(page)])
def test_each_command_parses(command):
    words = shlex.split(re.split(r" [|>]", command)[0])[1:]
    subject, context = cli, click.Context(cli)
    while isinstance(subject, click.Group) and words:
        subject = subject.get_command(context, words.pop(0))

    assert subject.make_context("assetgen", words).args == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_link_leads_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
        file, _, anchor = target.partition("#")
        linked = page.parent / file if file else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), target


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if blocks(page, "python") or not all(map(NOT_RUN_HERE.search, commands(page)))
        if page.stem != "selective-build"  # test_selective_page.py follows it
    ],
    ids=lambda page: page.stem,
)
def test_a_pages_examples_run(page, examples, built_catalogue, request):
    shutil.copytree(examples, ".", dirs_exist_ok=True)
    shown = [command for command in commands(page) if not NOT_RUN_HERE.search(command)]
    script = "\n".join(shown)
    if "mobilenet_v2" in script:
        shutil.copy(built_catalogue / "assets/ios/mobilenet_v2.ptl", "assets/ios")
    if "native" in script:
        request.getfixturevalue("native")
    if "| dot" in script:
        require(shutil.which("dot"), "Graphviz is not installed")
    if "host:2.1.0" in script:
        old_python = shlex.quote(request.getfixturevalue("old_python"))
        shown = [command.replace("host:2.1.0", f"host:{old_python}") for command in shown]

    for block in blocks(page, "python"):
        if named := re.match(r"# (\w+\.py)\n", block):
            Path(named[1]).write_text(block)
        else:
            subprocess.run([sys.executable, "-W", "ignore", "-c", block], check=True)
    variables = {"PATH": f"{EXECUTABLE.parent}:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": "summary.md"}
    for command in shown:
        finished = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        allowed = (0, 1) if MAY_FIND_SOMETHING.search(command) else (0,)
        assert finished.returncode in allowed, f"{command}\n{finished.stdout}{finished.stderr}"
        assert "Traceback" not in finished.stderr


def test_the_architecture_page_has_the_enforced_layers_and_every_top_level_module():
    page = (REPOSITORY / "docs/architecture.md").read_text()
    rows = [
        re.findall(r"`(\w+)`", line.split("|")[1]) for line in page.splitlines() if line.startswith("| `")
    ]
    enforced = re.search(
        r"^layers = \[(.*?)\]", (REPOSITORY / "pyproject.toml").read_text(), re.MULTILINE | re.DOTALL
    )
    modules = {
        file.stem
        for file in (REPOSITORY / "assetgen").glob("[!_]*")
        if file.suffix == ".py" or any(file.glob("*.py"))
    }

    assert rows == [layer.split(" | ") for layer in re.findall('"(.*)"', enforced[1])]
    assert {name for row in rows for name in row} == modules - {"released"} | {
        "devices",
        "ops_modules",
        "tui",
    }
