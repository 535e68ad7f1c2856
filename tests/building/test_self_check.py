"""The checks can fail: in the file itself on plain torch, and on the host."""

import io
from dataclasses import replace

import numpy as np
import pytest
import torch

from assetgen.asset.file import AssetFile
from assetgen.ptl import pickler
from assetgen.ptl.inert import Instance
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from assetgen.storage.difference import compare_models
from assetgen.testing.damage import with_first_expected_value, with_operator
from support.commands import assetgen
from support.models import load_lite

ALTERATIONS = {
    "abs": lambda data: with_first_expected_value(data, "abs", np.float32(9)),
    "add_Scalar": lambda data: with_first_expected_value(data, "add_Scalar", np.int64(2**60 + 2)),
    "log": lambda data: with_operator(data, "log", "aten::log", "aten::log2"),
    "gt_Scalar": lambda data: with_operator(data, "gt_Scalar", "aten::gt", "aten::add"),  # the dtype
    "sin_": lambda data: with_operator(data, "sin_", "aten::sin_", "aten::sin"),  # no longer in place
    "rand": lambda data: with_operator(data, "rand", "aten::rand", "aten::randn"),
}


@pytest.fixture(scope="module")
def kinds(samples):
    return (samples / "kinds.ptl").read_bytes()


def test_forward_runs_every_case_and_leaves_the_inputs_as_they_were(kinds):
    module, cases = load_lite(kinds), AssetFile.of(Model(kinds)).description.cases

    assert [module.forward(), module.forward(), module.run_method("self_check")] == [len(cases)] * 3


def test_the_source_of_the_checking_code_does_what_its_bytecode_does(kinds):
    lite, full = load_lite(kinds), torch.jit.load(io.BytesIO(kinds))
    cases = AssetFile.of(Model(kinds)).description.cases

    assert full() == len(cases)
    for case in cases:
        assert getattr(full, case.outputs_method)()[0] == lite.run_method(case.outputs_method)[0]


def test_exporting_an_asset_again_keeps_each_case_in_its_own_method(kinds):
    again = torch.jit.load(io.BytesIO(kinds))._save_to_buffer_for_lite_interpreter()

    users = [method.name for method in Model(again).methods if "aten::log" in method.operators]
    assert (users, load_lite(again).forward()) == (["case_log"], load_lite(kinds).forward())


def test_a_change_to_the_comparing_code_is_a_difference(kinds):
    model = Model(kinds)
    writer = Writer(model)
    writer.set_methods(
        replace(each, constants=(*each.constants, 0)) if each.name == "compare" else each
        for each in model.methods
    )

    assert compare_models(model, Model(writer.to_bytes())).other == ["the code around the cases"]


def test_cases_share_their_checking_routines_and_a_cut_keeps_only_its_own(kinds):
    asset = AssetFile.of(Model(kinds))

    def routines(model):
        return [method.name for method in model.methods if method.name.startswith(("_copy", "_collect"))]

    assert len(routines(asset.model)) < 2 * len(asset.description.cases)
    assert len(routines(Model(asset.cut(["abs"])))) == 2
    assert load_lite(asset.cut(["abs"])).forward() == 1


def test_an_error_in_a_case_shows_its_source_through_the_checking_code(samples):
    model = Model((samples / "faults.ptl").read_bytes())
    writer, (tensor, _) = Writer(model), model.attributes["inputs_raises"]
    spoiled = Instance(model.root.cls, model.attributes | {"inputs_raises": (tensor, 99)})
    writer.records["data.pkl"] = pickler.dumps(spoiled)  # `set_attributes` would drop the debug records

    with pytest.raises(IndexError, match=r'File "[\w/]*samples\.py", line \d+'):
        load_lite(writer.to_bytes()).forward()


@pytest.mark.parametrize("case", ALTERATIONS)
def test_plain_forward_names_an_altered_case(kinds, case):
    with pytest.raises(torch.jit.Error, match=f"case {case}: "):
        load_lite(ALTERATIONS[case](kinds)).forward()


def test_run_names_each_altered_case_and_no_other(kinds, tmp_path):
    for alter in ALTERATIONS.values():
        kinds = alter(kinds)
    (tmp_path / "kinds.ptl").write_bytes(kinds)

    finished = assetgen("run", "kinds.ptl", "--json")

    failed = {row["case"]: row["outcome"] for row in finished.json["results"] if row["outcome"] != "passed"}
    assert failed == dict.fromkeys(ALTERATIONS, "wrong value")
    assert finished.status == 1


def test_forward_leaves_out_declared_failures(samples):
    assert load_lite((samples / "known_faults.ptl").read_bytes()).forward() == 1


def test_a_model_keeps_its_own_forward_and_bundles_its_input(samples):
    data = (samples / "tiny_model.ptl").read_bytes()
    module, asset = load_lite(data), AssetFile.of(Model(data))

    [(image,)] = module.run_method("get_all_bundled_inputs")

    [expected] = asset.expected(asset.description.cases[0]).tensors
    np.testing.assert_allclose(module.forward(image), expected, atol=1e-5)
    assert module.run_method("self_check") == 1
    assert [method.name for method in asset.model.methods].count("forward") == 1


def test_a_case_method_holds_only_its_own_operators(kinds):
    model = Model(kinds)

    assert model.method("case_abs").operators == {"aten::abs"}
    assert "aten::_upsample_lanczos2d_aa.vec" not in model.operators  # in a branch that the literals rule out


def test_the_file_is_full_torchscript_too(samples):
    assert torch.jit.load(samples / "faults.ptl")() == 6
