"""What run records add."""

import json

import numpy as np
import pytest

from assetgen.runs.results import Outcome
from assetgen.testing.damage import with_first_expected_value
from support.commands import assetgen


def passed(file, device):
    return sorted(assetgen("coverage", file, "--device", device, "--json").json["passed"][device]["cases"])


def checked(file):
    return sorted(assetgen("coverage", file, "--json").json["checked"]["cases"])


def test_a_real_run_counts(make_asset):
    file = make_asset("assets/android/trig.ptl", "sin", "cos")

    assert assetgen("run", "-k", "first").status == 0

    assert passed(file, "host") == ["aten::sin"]


@pytest.mark.parametrize("outcome", [outcome for outcome in Outcome if outcome is not Outcome.PASSED])
def test_only_the_latest_result_counts_and_only_a_pass(make_asset, record_run, outcome):
    file = make_asset("trig.ptl", "sin", "cos")
    record_run(file, "host", first=outcome)
    record_run(file, "host", wrong=outcome)

    assert passed(file, "host") == ["aten::sin"]


def test_a_partial_run_leaves_the_other_cases_as_they_were(make_asset, record_run):
    file = make_asset("trig.ptl", "sin", "cos")
    record_run(file, "host")
    record_run(file, "host", only=["wrong"], wrong=Outcome.CRASHED)

    assert passed(file, "host") == ["aten::sin"]


def test_results_follow_the_bytes_and_not_the_name(make_asset, record_run):
    file = make_asset("trig.ptl", "sin")
    record_run(file, "host")
    moved = file.rename("moved.ptl")

    assert passed(moved, "host") == ["aten::sin"]
    assert passed(make_asset("trig.ptl", "sin", "cos"), "host") == []


@pytest.mark.parametrize("devices", [["--device", "adb:1", "--device", "host"], ["--device", "all"]])
def test_each_device_is_a_level_with_its_own_gate(make_asset, record_run, production, devices):
    file = make_asset("trig.ptl", "sin", "cos")
    record_run(file, "host")
    record_run(file, "adb:1", first=Outcome.WRONG_VALUE)

    finished = assetgen("coverage", file, *production, *devices, "--level", "passed", "--fail-under", 50)

    text = " ".join(finished.stdout.split())
    assert "passed on adb:1 1 of 4 25.00% 4 of 15" in text
    assert "passed on host 2 of 4 50.00% 12 of 15" in text
    assert "not passed on adb:1 (mobile) weight aten::sin 8" in text
    assert finished.status == 1
    assert "adb:1" in finished.stderr
    assert "host" not in finished.stderr


def test_a_device_without_runs_is_explained(make_asset, record_run):
    file = make_asset("trig.ptl", "sin")
    record_run(file, "host")

    finished = assetgen("coverage", file, "--device", "hots", "--json")

    assert (finished.status, finished.json["passed"]["hots"]["covered"]) == (0, 0)
    assert "no run on hots" in finished.stderr
    assert "runs on host" in finished.stderr


def test_no_runs_at_all_fail_the_gate(make_asset):
    gate = ["--device", "all", "--level", "passed", "--fail-under", 0.1]

    assert assetgen("coverage", make_asset("trig.ptl", "sin"), *gate).status == 1


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda record: "",
        lambda record: "[]",
        lambda record: "[" * 100_000,
        lambda record: json.dumps(record)[:200],
        lambda record: json.dumps(record | {"format": 99}),
        lambda record: json.dumps(record | {"results": [record["results"][0] | {"sha256": []}]}),
    ],
)
def test_a_corrupt_record_is_a_warning(make_asset, record_run, corrupt):
    file = make_asset("trig.ptl", "sin")
    record_run(file, "host")
    damaged = record_run(file, "host")
    damaged.write_text(corrupt(json.loads(damaged.read_text())))

    finished = assetgen("coverage", file, "--device", "host", "--json")

    assert (finished.status, list(finished.json["passed"]["host"]["cases"])) == (0, ["aten::sin"])
    (warning,) = finished.stderr.splitlines()
    assert damaged.name in warning


def test_records_are_ordered_by_their_time_and_not_their_name(make_asset, record_run):
    file = make_asset("trig.ptl", "sin")
    earlier = record_run(file, "host")
    record_run(file, "host", first=Outcome.ERROR)
    earlier.write_text(earlier.read_text().replace("+00:00", ""))
    earlier.rename(earlier.with_name("z.json"))

    assert passed(file, "host") == []


@pytest.mark.parametrize("need", ["vulkan", "autograd"])
def test_a_rehearsed_asset_is_checked_only_by_a_device(make_asset, record_run, need):
    file = make_asset("rehearsed.ptl", "sin", "cos", needs=(need,))
    assert checked(file) == []

    record_run(file, "adb:1", wrong=Outcome.WRONG_VALUE)
    record_run(file, "host", first=Outcome.UNSUPPORTED, wrong=Outcome.UNSUPPORTED)
    assert checked(file) == ["aten::sin"]

    file.write_bytes(with_first_expected_value(file.read_bytes(), "wrong", np.float32(100)))
    record_run(file, "adb:1")
    assert checked(file) == []
