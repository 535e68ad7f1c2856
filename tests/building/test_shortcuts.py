"""What a build skips to save time, held to the long way of doing it."""

import io
from pathlib import Path

import pytest
import torch

from assetgen.asset.file import AssetFile
from assetgen.compatibility.worker.compiled_operators import operators_in
from assetgen.ptl import bytecode, pickler
from assetgen.ptl.archive import Archive
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from support.commands import assetgen

CHECKS_ITS_INPUT = """
import torch
from assetgen.cases import Asset
asset = Asset("checked")
def reference(x):
    torch._check(x.dim() == 1, lambda: "one axis")
    torch._check(x.dim() == 2, lambda: "two axes")
asset.table({"aten::sin": lambda x: x.sin()}, inputs=lambda: [torch.randn(3)], reference=reference)
"""
HAS_TWO_HELPERS = """
import runpy, torch
from assetgen.cases import Asset
asset = Asset("helped")
for folder in ("sound", "broken"):
    helper = runpy.run_path(__file__.replace("helped.py", f"{folder}/helper.py"))["helper"]
    asset.table({"aten::sin": helper}, suffix=folder, inputs=lambda: [torch.randn(3)])
"""
LOADS_A_MODEL = """
import torch
from assetgen.cases import Asset
asset = Asset("loaded")
@asset.case("aten::linear", inputs=lambda: [torch.randn(2)])
def layer():
    return torch.jit.load("layer.pt")
"""


def generate(name, source):
    Path(f"{name}.py").write_text(source)
    [built] = assetgen("generate", name, "--module", f"{name}.py", "--out", "out", "--json").json["assets"]
    return built


@pytest.mark.parametrize("name", ["pointwise_ops", "general_quant_ops", "static_quant_ops"])
def test_the_targets_that_the_source_lacks_are_those_that_torchs_loader_loses(built_catalogue, name):
    data = (built_catalogue / f"assets/android/{name}.ptl").read_bytes()
    loaded = torch.jit.load(io.BytesIO(data))._c
    cases = AssetFile.of(Model(data)).description.cases

    for case in cases:
        present = set(operators_in(loaded._get_method(case.method).graph))
        assert set(case.not_in_source) == set(case.targets) - present
    assert any(case.not_in_source for case in cases)


def test_a_reopened_model_is_the_one_in_its_bytes(samples):
    model = Model((samples / "faults.ptl").read_bytes())
    writer = Writer(model)
    writer.remove_methods({"case_last"})
    writer.set_attributes({"inputs_last": None})
    data = writer.to_bytes()

    reopened, read = (
        pickler.dumps((bytecode.unparse(each.bytecode_version, each.methods), each.root))
        for each in (writer.reopen(data), Model(data))
    )

    assert reopened == read
    assert writer.reopen(data).method("case_last") is None


def test_a_check_of_torchs_that_fails_still_raises():
    [failure] = generate("checked", CHECKS_ITS_INPUT)["failures"]

    assert (failure["stage"], failure["message"]) == ("reference", "RuntimeError: two axes")


def test_an_error_names_its_own_file_among_two_of_one_name():
    for folder, body in {"sound": "x.sin()", "broken": "x.no_such_method()"}.items():
        Path(folder).mkdir()
        Path(folder, "helper.py").write_text(f"helper = lambda x: {body}\n")

    [failure] = generate("helped", HAS_TWO_HELPERS)["failures"]

    assert f'File "{Path("broken/helper.py").resolve()}", line 1' in failure["message"]


def test_the_paths_in_a_model_that_was_compiled_elsewhere_are_removed():
    torch.jit.script(torch.nn.Linear(2, 3)).save("layer.pt")
    folder = str(Path(torch.__file__).parent).encode()

    [file, *_] = generate("loaded", LOADS_A_MODEL)["files"]

    assert any(folder in record for record in Archive(Path("layer.pt").read_bytes()).values())
    assert not any(folder in record for record in Archive(Path(file).read_bytes()).values())
