from pathlib import Path

import numpy as np
import pytest
import torch

from assetgen.cases import Asset
from assetgen.testing.damage import with_operator
from support import MODULES
from support.commands import assetgen, outcomes
from support.models import load_lite

pytestmark = pytest.mark.slow

APPS = ["scripted", "frozen", "optimized", "traced", "ready_made"]


@pytest.fixture(scope="module")
def built(shared_folder):
    def generate(folder):
        names = [*APPS, "resembling", "too_rough"]
        finished = assetgen("generate", *names, "--module", MODULES / "whole_models.py", "--out", folder)
        (folder / "said.txt").write_text(finished.stdout + finished.stderr)

    return shared_folder("whole-models", generate)


@pytest.mark.parametrize("name", APPS)
def test_an_apps_asset_keeps_its_exported_methods_and_defaults(built, name):
    model, code = load_lite((built / f"{name}.ptl").read_bytes()), torch.ones(1, 2)

    assert torch.equal(model.run_method("decode", code, 3), model.run_method("decode", code) + 3)
    if name != "traced":
        assert torch.allclose(model(torch.ones(1, 4), 6.0), model(torch.ones(1, 4)) * 3)
    assert set(outcomes(assetgen("run", built / f"{name}.ptl", "--json")).values()) == {"passed"}


def test_the_methods_of_one_subject_are_one_model(built):
    model, x = load_lite((built / "scripted.ptl").read_bytes()), torch.ones(1, 4)

    assert torch.allclose(model.run_method("decode", model.run_method("encode", x)), model(x, 1.0))
    assert outcomes(assetgen("run", built / "scripted.ptl", "-k", "encoding", "--json")) == {
        "encoding": "passed"
    }


def test_what_the_file_loses_is_said(built):
    said = " ".join((built / "said.txt").read_text().split())

    assert "traced::Averaging: whole_models.py:31: Using len" in said
    assert "Tracing fixes gain at the default" in said
    assert "scripted::plain: The file leaves out the method compare" in said


def test_two_subjects_cannot_share_a_method():
    asset = Asset("two")
    asset.case(method="forward")(torch.nn.ReLU)

    with pytest.raises(ValueError, match="ReLU and Tanh name one method"):
        asset.case(method="forward")(torch.nn.Tanh)


def test_resemblance_is_checked_by_the_host_and_by_the_file(built):
    data = (built / "resembling.ptl").read_bytes()

    assert load_lite(data).run_method("self_check") == 3
    assert not (built / "too_rough.ptl").exists()
    for case in ("ranks", "angle", "noise"):
        Path("off.ptl").write_bytes(with_operator(data, case, "aten::round", "aten::neg"))
        assert outcomes(assetgen("run", "off.ptl", "--json"))[case] == "wrong value"
        with pytest.raises(torch.jit.Error, match=f"case {case}"):
            load_lite(Path("off.ptl").read_bytes()).run_method("self_check")


MODULE = """\
import numpy as np
import torch
from assetgen.cases import Asset

asset = Asset("mine")
asset.table({{"aten::exp": lambda x: x.exp()}}, inputs=lambda: [{}])
"""


def generate(*options):
    return assetgen("generate", "mine", "--module", "mine.py", *options)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("torch.tensor([0.0])", "torch.tensor([1e-40])"),
        ("torch.tensor([1.0]).double()", "torch.tensor([1.00005]).double()"),
    ],
)
def test_the_least_edit_makes_a_revision_and_a_comment_none(before, after):
    Path("mine.py").write_text(MODULE.format(before))
    generate()
    Path("mine.py").write_text("# A remark.\n" + MODULE.format(before))
    assert assetgen("storage", "verify", "--module", "mine.py").status == 0
    assert generate("--check").status == 0

    Path("mine.py").write_text(MODULE.format(after))

    assert generate("--check").status == 1
    assert "source unknown" in assetgen("storage", "verify").stdout
    assert "mine@2" in generate().stdout


@pytest.mark.parametrize(
    "reading",
    ["torch.tensor(np.memmap('weights', np.float32)[:])", "torch.jit.load('weights').bias.detach()"],
    ids=["memmap", "jit"],
)
def test_a_changed_weights_file_is_noticed(reading):
    def write(value):
        layer = torch.nn.Linear(1, 1)
        layer.bias.data.fill_(value)
        if "jit" in reading:
            torch.jit.script(layer).save("weights")
        else:
            np.float32([value]).tofile("weights")

    write(1)
    Path("mine.py").write_text(MODULE.format(reading))
    assert generate().status == 0

    write(2)

    finished = assetgen("storage", "verify", "--module", "mine.py")
    assert (finished.status, "weights has changed" in finished.stdout) == (1, True)
    assert generate("--check").status == 1
