"""Outcomes and exit statuses."""

from dataclasses import replace

import pytest
import torch

from assetgen.asset.description import ExpectedFailure
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from support.commands import assetgen, outcomes
from support.damage import redescribe
from support.models import save

pytestmark = pytest.mark.usefixtures("native")


def run(*arguments):
    return assetgen("run", *arguments, "--device", "native", "--json")


class Constant(torch.nn.Module):
    def forward(self):
        return torch.ones(2).sin()


class NeedsInput(torch.nn.Module):
    def forward(self, x: torch.Tensor):
        return x.sin()


def test_an_error_is_the_runtimes_own_message_and_no_more(faulty):
    [result] = run(faulty("raises"), "-k", "raises").json["results"]

    assert result["message"] == "select(): index 99 out of range for tensor of size [4] at dimension 0"


def test_a_model_without_expected_output_ran_but_did_not_pass(tmp_path):
    finished = assetgen("run", save(Constant(), tmp_path / "constant.ptl"), "--device", "native")

    assert finished.status == 0
    assert "1 case in 1 file: 1 ran" in finished.stdout
    assert "passed" not in finished.stdout


def test_a_failure_is_expected_only_on_the_runtimes_that_it_names(samples):
    finished = run(samples / "known_faults.ptl", "--strict")

    assert outcomes(finished) == {"sin": "passed", "cos": "expected failure", "exp": "passed"}
    assert finished.json["results"][1]["message"].startswith("cos is not tan\n")
    assert finished.status == 0


def test_an_unexpected_pass_fails_the_run(faulty):
    finished = run(
        redescribe(faulty(), "last", expected_failure=ExpectedFailure("it overflows")), "-k", "last"
    )

    assert (finished.status, outcomes(finished)) == (1, {"last": "unexpected pass"})
    assert "it overflows" in finished.json["results"][0]["message"]


@pytest.mark.parametrize(
    ("case", "outcome"), [("wrong", "expected failure"), ("raises", "error"), ("last", "unexpected pass")]
)
def test_a_declared_outcome_excuses_no_other(faulty, case, outcome):
    declared = ExpectedFailure("it overflows", outcome="wrong value")
    file = redescribe(faulty("wrong", "raises"), case, expected_failure=declared)

    assert outcomes(run(file, "-k", case)) == {case: outcome}


def test_an_unknown_outcome_cannot_be_declared():
    with pytest.raises(ValueError, match="'crashed', 'timed out', not 'crash'"):
        ExpectedFailure("it overflows", outcome="crash")


def test_unsupported_fails_only_a_strict_run(faulty, samples):
    files = redescribe(faulty(), needs=("vulkan",)), samples / "tiny_model.ptl"

    lenient, strict = run(*files), run(*files, "--strict")

    assert lenient.json["outcomes"] == strict.json["outcomes"] == {"passed": 1, "unsupported": 6}
    assert (lenient.status, strict.status) == (0, 1)
    assert "without vulkan" in lenient.json["results"][0]["message"]
    assert [result["backend"] for result in lenient.json["results"]][-2:] == ["vulkan", "xnnpack"]


def test_a_run_in_which_nothing_ran_says_so(tmp_path):
    finished = assetgen("run", save(NeedsInput(), tmp_path / "model.ptl"), "--device", "native")

    assert finished.status == 3
    assert "x: Tensor" in finished.stdout
    assert "--input" in finished.stdout
    assert "Nothing ran" in finished.stdout


def test_lacking_inputs_does_not_hide_that_a_model_cannot_load(tmp_path):
    model = Model(save(NeedsInput(), tmp_path / "model.ptl").read_bytes())
    forward, writer = model.method("forward"), Writer(model)
    unknown = tuple(entry._replace(name="aten::not_yet") for entry in forward.operator_table)
    writer.set_methods([replace(forward, operator_table=unknown)])
    (tmp_path / "model.ptl").write_bytes(writer.to_bytes())

    finished = run("model.ptl")

    assert (finished.status, outcomes(finished)) == (1, {"forward": "error"})
    assert "aten::not_yet" in finished.json["results"][0]["message"]


@pytest.mark.parametrize(
    ("faults", "case", "text", "outcome"),
    [
        (["raises"], "raises", "out of range", "passed"),
        (["raises"], "raises", "division by zero", "error"),
        ([], "raises", "out of range", "wrong value"),
        (["first"], "first", "not_yet", "error"),  # raised by loading, not by the call
    ],
)
def test_a_case_that_must_raise(faulty, faults, case, text, outcome):
    finished = run(redescribe(faulty(*faults), case, raises=text), "-k", case)

    assert outcomes(finished) == {case: outcome}


def test_the_real_stored_models(real_files):
    finished = run(real_files / "pytorch" / "storage")

    assert (finished.status, finished.json["outcomes"]) == (0, {"ran": 33, "unsupported": 1})
