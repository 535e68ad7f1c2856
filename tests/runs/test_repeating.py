"""`run --failed`, `--repeat` and `--pool`."""

import itertools
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import assetgen as api
from assetgen.jobs.runs.failure import repro_command
from assetgen.project.workspace import Workspace
from assetgen.runs.record import save_run
from support.commands import assetgen, outcomes
from support.models import save
from support.nightly import result, run_of

BOTH = ("--device", "adb:a", "--device", "adb:b")


def rows(finished, *keys):
    return [tuple(row[key] for key in keys) for row in finished.json["results"]]


def declare(keys=""):
    Path("assetgen.toml").write_text(f'[[known-failures]]\ncase = "faulty::wrong"\nreason = "Heat"\n{keys}')


def test_only_the_failures_are_repeated_and_each_where_it_failed(handsets, faulty, wrong):
    a, b = handsets
    a.copies = {"faulty.ptl": iter([wrong])}
    b.copies = {"other.ptl": itertools.repeat(faulty("raises", name="raises.ptl"))}
    assetgen("run", "--failed").assert_refused("no latest run")
    assetgen("run", faulty(), faulty(name="other.ptl"), *BOTH)

    again = assetgen("run", "--failed", "--json")

    assert rows(again, "device", "asset", "case", "outcome") == [
        (a.id, "faulty", "wrong", "passed"),
        (b.id, "other", "raises", "error"),
    ]
    assert [change["change"] for change in assetgen("results", "diff", "--json").json["changes"]] == ["fixed"]
    elsewhere = assetgen("run", "--failed", "--device", a.id, "--json")
    assert rows(elsewhere, "device", "case", "outcome") == [(a.id, "raises", "passed")]
    assetgen("run", "--failed").assert_refused("no failure to repeat")


def test_a_models_failure_is_repeated_with_its_inputs_and_its_check(handsets):
    save(torch.nn.ReLU(), Path("relu.ptl"))
    np.save("x.npy", np.float32([1, -2]))
    np.save("y.npy", np.float32([1, 5]))
    first = api.run("relu.ptl", inputs="x.npy", expected="y.npy", check="atol=0.5", devices="adb:a")
    [failure] = first.failures

    for words in (["run", "--failed"], shlex.split(repro_command(failure))[1:]):
        [again] = assetgen(*words, "--json").json["results"]

        assert (again["outcome"], again["message"]) == ("wrong value", failure.message)
        assert again["values"] == [
            {"place": "tensor 0 [1]", "expected": "5.0", "actual": "0.0", "differs": True}
        ]


@pytest.mark.parametrize(
    ("keys", "pattern", "outcome", "attempts", "status"),
    [
        (None, "+-+", "flaky", {"passed": 2, "wrong value": 1}, 1),
        (None, "+++", "passed", {"passed": 3}, 0),
        (None, "---", "wrong value", {"wrong value": 3}, 1),
        ("", "-+", "flaky", {"expected failure": 1, "unexpected pass": 1}, 1),
        ("flaky = true", "+-", "expected failure", {"passed": 1, "expected failure": 1}, 0),
        ("flaky = true", "++", "passed", {"passed": 2}, 0),
        ('flaky = true\noutcome = "crashed"', "+-", "flaky", {"passed": 1, "wrong value": 1}, 1),
    ],
)
def test_a_case_that_passes_only_sometimes_has_never_passed(
    handsets, faulty, wrong, keys, pattern, outcome, attempts, status
):
    handsets[0].copies = {"faulty.ptl": (wrong if sign == "-" else None for sign in pattern)}
    if keys is not None:
        declare(keys)

    finished = assetgen(
        "run", faulty(), "-k", "wrong", "--device", "adb:a", "--repeat", len(pattern), "--json"
    )

    assert (rows(finished, "outcome", "attempts"), finished.status) == ([(outcome, attempts)], status)


def test_a_flaky_case_is_repeated_as_often_again(handsets, faulty, wrong):
    handsets[0].copies = {"faulty.ptl": itertools.cycle([None, wrong])}
    first = assetgen("run", faulty(), "--device", "adb:a", "--repeat", 2)

    assert "In 2 attempts: 1 passed, 1 wrong value." in first.stdout
    assert outcomes(assetgen("run", "--failed", "--json")) == {"wrong": "flaky"}


def test_a_lost_device_makes_no_case_flaky_or_steady(handsets, faulty):
    handsets[0].replies_left = 8  # a greeting, a load and six cases

    finished = assetgen("run", faulty(), "--device", "adb:a", "--repeat", 2, "--json")

    assert rows(finished, "outcome", "not_run", "attempts") == [("error", True, {"passed": 1})] * 6


@pytest.fixture
def models(faulty):
    for name in "abcd":
        faulty(name=f"models/{name}.ptl")
    return "models"


def test_a_pool_runs_each_case_once_and_gives_a_lost_devices_work_to_the_others(handsets, models):
    a, b = handsets
    b.replies_left = 5  # two greetings, a load and two cases

    finished = assetgen("run", "--pool", a.id, b.id, models, "--json")

    assert (finished.status, finished.json["outcomes"]) == (0, {"passed": 24})
    assert len(set(rows(finished, "asset", "case"))) == 24
    assert rows(finished, "device").count((b.id,)) == 2
    assert finished.json["lost_devices"] == {b.id: "the cable came out"}
    assert "adb:b left the pool" in finished.stderr
    assert "adb:a ran 24 cases" in assetgen("run", models, "--pool", a.id, "--pool", b.id).stdout
    assert assetgen("results", "diff", "--json").json["unchanged"] == 24


def test_what_is_left_when_a_whole_pool_is_lost_is_an_error(handsets, models):
    for handset in handsets:
        handset.replies_left = 5

    finished = assetgen("run", models, "--pool", "adb:a", "adb:b", "--json")

    assert (finished.status, finished.json["outcomes"]) == (1, {"passed": 4, "error": 20})
    assetgen("run", "--failed").assert_refused("No device of the pool started", status=3)
    handsets[0].replies_left = None
    assert assetgen("run", "--failed", "--json").json["outcomes"] == {"passed": 20}


def test_a_pool_takes_the_longest_file_first(handsets, models):
    times = {"a": 0.1, "b": 3.0, "c": 0.5, "d": 1.0}
    save_run(run_of(*(result(asset=name, seconds=each) for name, each in times.items())), Workspace(Path()))

    assetgen("run", models, "--pool", "adb:a")

    assert handsets[0].loaded == ["b", "d", "c", "a"]


@pytest.mark.parametrize("greeting", [{"runtime": "android-1.13.1"}, {"abi": "x86"}])
def test_a_pool_of_unlike_devices_is_refused(handsets, models, greeting):
    handsets[1].greeting = greeting

    assetgen("run", models, "--pool", "adb:a", "adb:b").assert_refused(
        "same runtime and ABI", *greeting.values()
    )
    assert handsets[0].loaded == []


def test_bad_options_are_refused(handsets, models):
    assetgen("run", models, "--pool", "adb:a", "--device", "adb:a").assert_refused("both --device and --pool")
    assetgen("run", models, "--repeat", 0).assert_refused("--repeat")
    save_run(run_of(result(outcome="error", file="models/a.ptl", device="adb:a")), Workspace(Path()))
    shutil.rmtree(models)
    assetgen("run", "--failed").assert_refused("models/a.ptl")
