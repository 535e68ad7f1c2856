"""Follows docs/selective-build.md. The whole build stands in for the selective one, which takes too long."""

import shlex
from pathlib import Path

import numpy as np
import torch
import yaml

from assetgen.compatibility.runtimes import find_built_in
from assetgen.compatibility.selective_build import narrow
from assetgen.devices.mobile.selection import list_for_the_build, require_dependencies
from assetgen.devices.mobile.source import prepare_source
from assetgen.jobs.warm_torch import warm_torch
from support import MODULES, REPOSITORY
from support.commands import assetgen
from support.manual import blocks, commands
from support.models import save

PAGE = REPOSITORY / "docs/selective-build.md"


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution = torch.nn.Conv2d(3, 4, 3)

    def forward(self, x):
        return self.convolution(x).sin()


def test_the_page_leads_from_a_model_to_a_passing_job(mobile):
    project, listed = Path("assetgen.toml"), Path("selected_operators.yaml")
    project.write_text(f'modules = "{MODULES / "selective.py"}"\nbuiltin = false\n')
    Path("models").mkdir()
    save(Net(), "models/net.ptl")
    np.save("image.npy", torch.randn(1, 3, 8, 8).numpy())

    with warm_torch():
        for command in commands(PAGE):
            words = shlex.split(command.partition(" >>")[0])[1:]
            if words[0] != "setup":
                finished = assetgen(*words)
                assert finished.status == 0, f"{command}\n{finished.stdout}{finished.stderr}"
            if words[0] == "oplist":
                project.write_text(project.read_text() + blocks(PAGE, "toml")[0])

    assert {file.stem for file in Path("assets/android").glob("*.ptl")} == {"net", "net_calls", "picked"}
    assert Path("results.xml").read_text().count("<testcase") == 5

    # What `setup mobile --selected-ops` would give PyTorch's build.
    profile = narrow(find_built_in("lite-1.13.1"), listed)
    operators = sorted(filter(profile.selects, profile.operators))
    require_dependencies(operators, listed)
    entries = yaml.safe_load(list_for_the_build(listed, operators, prepare_source()))["operators"]
    assert not any(entry["include_all_overloads"] for entry in entries.values())
    assert entries["aten::conv2d"]["is_root_operator"]
    assert not entries["aten::_slow_conv2d_forward"]["is_root_operator"]  # the kernel of a lite build


def test_a_list_without_its_dependencies_is_refused_before_the_build():
    Path("ops.yaml").write_text("[aten::sin]")

    assetgen("setup", "mobile", "--selected-ops", "ops.yaml").assert_refused("aten::empty", "--op-dependency")
