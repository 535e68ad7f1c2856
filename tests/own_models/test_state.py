import json
import zipfile
from pathlib import Path

import pytest
import torch
from torch import Tensor

from assetgen.asset.model_cases import read_model_cases
from assetgen.compatibility.state import may_keep_state
from assetgen.ptl.model import Model
from support.commands import assetgen, outcomes
from support.models import save
from support.own_models import Accumulator, assert_state_lasts_for_one_case

X = ("--input", "[1.0, 2.0]")


def test_state_lasts_for_one_case_on_the_host():
    assert_state_lasts_for_one_case("host")


def test_state_lasts_for_one_case_on_the_lite_build(mobile):
    assert_state_lasts_for_one_case("mobile")


def test_state_lasts_for_one_case_on_the_published_library(android_sim):
    assert_state_lasts_for_one_case("android-sim")


@pytest.mark.parametrize(
    ("second", "verdict", "message"),
    [
        (Accumulator(), "same", "in each of 5 calls in a row"),
        (Accumulator(kept=0.5), "different", "In call 2 of 5 (forward), "),
        (Accumulator(reset_to=1.0), "different", "In call 5 of 5 (forward), "),
    ],
)
def test_compare_calls_a_model_with_state_several_times(second, verdict, message):
    save(Accumulator(), "first.ptl")
    save(second, "second.ptl")

    [case] = assetgen("compare", "first.ptl", "second.ptl", *X, "--json").json["cases"]

    assert (case["verdict"], case["message"][: len(message)]) == (verdict, message)


def test_compare_finds_the_state_of_full_torchscript_too():
    torch.jit.script(Accumulator().eval()).save("first.pt")
    torch.jit.script(Accumulator(kept=0.5).eval()).save("second.pt")

    [case] = assetgen("compare", "first.pt", "second.pt", *X, "--json").json["cases"]

    assert (case["verdict"], case["message"][:14]) == ("different", "In call 2 of 5")


def test_add_records_a_sequence_that_a_later_version_is_held_to():
    save(Accumulator(), "sum.ptl")
    assert assetgen("add", "sum.ptl", *X).status == 0
    assert assetgen("add", "sum.ptl", "--method", "reset").status == 0
    stored = read_model_cases(Path("assets/android/sum.ptl"))
    assert {case.name: [call.method for call in case.calls] for case in stored} == {
        "forward": ["forward", "forward", "forward", "reset", "forward"],
        "reset": ["forward", "reset", "forward"],
    }

    save(Accumulator(kept=0.5), "sum.ptl")

    assert assetgen("add", "sum.ptl", *X).status == 1
    finished = assetgen("run", "sum", "--repro-dir", "repro", "--json")
    assert outcomes(finished) == {"forward": "wrong value", "reset": "passed"}
    [repeated] = Path("repro").glob("*/sum.ptl")
    assert outcomes(assetgen("run", repeated, "--json")) == {"forward": "wrong value"}


def test_only_a_sequence_needs_the_newer_format():
    def stored_format():
        with zipfile.ZipFile("assets/android/sum.cases.npz") as archive:
            return json.loads(archive.read("cases.json"))["format"]

    save(Accumulator(), "sum.ptl")
    assetgen("add", "sum.ptl", *X, "--expected", "[1, 2]")
    assert stored_format() == 1
    assetgen("add", "sum.ptl", "--method", "reset")
    assert stored_format() == 2


def test_a_call_that_raises_is_named_and_the_next_case_runs():
    save(Accumulator(), "sum.ptl")

    finished = assetgen(
        "run", "sum.ptl", "--call", "reset", "--call", "forward [1.0,2.0,3.0]", "--call", "reset", "--json"
    )

    [result] = finished.json["results"]
    assert result["outcome"] == "error"
    assert result["message"].startswith("In call 2 of 3 (forward): ")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "reset"], "--call reset"),
        (["--call", "reset", *X], "leave out --method and --input"),
        (["--call", ""], "Write a method and its inputs"),
        (["--call", "forward 'x"], "Write a method and its inputs"),
        (["--call", "reset", "--call", "restart"], "no restart method"),
    ],
)
def test_calls_that_cannot_be_made_are_refused(options, cause):
    save(Accumulator(), "sum.ptl")

    assetgen("add", "sum.ptl", *options).assert_refused(cause)


class Holder(torch.nn.Module):
    history: list[Tensor]

    def __init__(self):
        super().__init__()
        self.register_buffer("buffer", torch.zeros(2, 2))
        self.count, self.history = 0, []


class Counts(Holder):
    def forward(self, x):
        self.count += 1
        return x * self.count


class Appends(Holder):
    def forward(self, x):
        self.history.append(x)
        return torch.cat(self.history)


class WritesARow(Holder):
    def forward(self, x):
        self.buffer[0][:1] += x
        return self.buffer.sum()


class WritesAResult(Holder):
    def forward(self, x):
        return torch.add(self.buffer, x, out=self.buffer)


class HasAChildWithState(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.child = Counts()

    def forward(self, x):
        return self.child(x)


class ChangesOnlyItsOwnValues(Holder):
    def forward(self, x):
        parts = [(self.buffer * x).relu_(), self.buffer.clone().add_(1)]
        parts.append(x.mul_(2))
        return torch.cat(parts)


@pytest.mark.parametrize(
    "kind", [Counts, Appends, WritesARow, WritesAResult, HasAChildWithState, Accumulator]
)
def test_state_is_found_in_the_bytecode(kind):
    save(kind(), "model.ptl")

    assert may_keep_state(Model(Path("model.ptl").read_bytes()))


@pytest.mark.parametrize("module", [ChangesOnlyItsOwnValues(), torch.nn.BatchNorm2d(2)])
def test_changing_a_value_of_the_call_or_only_in_training_is_no_state(module):
    save(module.eval(), "model.ptl")

    assert not may_keep_state(Model(Path("model.ptl").read_bytes()))


def test_the_app_models_keep_no_state(real_files):
    files = list(real_files.glob("apps/*/*.ptl"))

    assert [may_keep_state(Model(file.read_bytes())) for file in files] == [False, False]
