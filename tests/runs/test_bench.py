"""`assetgen bench`"""

import json
import re
from pathlib import Path

import pytest
import torch

from assetgen.bench.measurement import Measurement
from assetgen.devices.protocol import Timed
from support import SAMPLES
from support.commands import assetgen
from support.damage import redescribe
from support.models import save

pytestmark = pytest.mark.usefixtures("native")

FIGURES = ("load_seconds", "p50_seconds", "p90_seconds", "iterations_per_second", "peak_bytes")


def bench(*arguments):
    return assetgen("bench", *arguments, "--device", "native")


def by_case(finished):
    return {row["case"]: row for row in finished.json["measurements"]}


@pytest.fixture(scope="module")
def write_baseline(native, samples):
    """Writes a real benchmark of `tiny_model`, with changes to its row."""
    document = bench(samples / "tiny_model.ptl", "--json").json

    def write(**changes):
        rows = [row | changes for row in document["measurements"]]
        Path("baseline.json").write_text(json.dumps(document | {"measurements": rows}))

    return write


class Countdown(torch.nn.Module):
    def __init__(self, calls):
        super().__init__()
        self.calls = calls

    def forward(self):
        self.calls -= 1
        if self.calls < 0:
            raise ValueError("one call too many")


def test_three_levels_stand_side_by_side(samples):
    finished = bench(samples / "tiny_model.ptl", "--device", "host", "--module", SAMPLES)

    eager, host, native = (re.split(r"  +", line.strip()) for line in finished.stdout.splitlines()[1:4])
    assert finished.status == 0
    assert [(row[1], row[3]) for row in (eager, host, native)] == [
        ("eager", "cpu"),
        ("host", "xnnpack"),
        ("native", "xnnpack"),
    ]
    assert eager[4] == "-"  # nothing is loaded
    assert all(float(figure.replace(",", "")) > 0 for figure in eager[5:] + host[4:] + native[4:])


def test_the_figures_of_known_times():
    times = tuple(milliseconds / 1000 for milliseconds in range(11, 0, -1))

    found = Measurement("asset", "case", "host", "torch", "cpu").completed_by(Timed(times, 7))

    assert (found.p50_seconds, found.p90_seconds, found.iterations_per_second, found.peak_bytes) == (
        pytest.approx((0.006, 0.010, 11 / 0.066, 7))
    )


@pytest.mark.parametrize(("calls", "status"), [(5, 0), (4, 1)])
def test_a_model_is_called_as_often_as_was_asked(tmp_path, calls, status):
    finished = bench(save(Countdown(calls), tmp_path / "model.ptl"), "--warmup=2", "--iterations=3")

    assert finished.status == status
    assert ("one call too many" if status else "its result was not checked") in finished.stdout


def test_a_failing_case_gets_no_time_and_the_others_do(faulty):
    finished = bench(faulty("first", "wrong", "crashes"), "--json")

    rows = by_case(finished)
    for case, outcome in {"first": "error", "wrong": "wrong value", "crashes": "crashed"}.items():
        row = rows.pop(case)
        assert row["not_timed"].startswith(outcome)
        assert not any(row[figure] for figure in FIGURES)
    assert [all(row[key] for key in (*FIGURES, "output_checked")) for row in rows.values()] == [True] * 3
    assert finished.status == 1


def test_eager_is_not_timed_for_a_file_that_its_source_would_not_build(faulty):
    finished = bench(faulty("wrong"), "-k", "wrong", "--module", SAMPLES, "--json")

    eager, _ = finished.json["measurements"]
    assert eager["p50_seconds"] is None
    assert "not what this file was built from" in eager["not_timed"]


def test_a_broken_source_costs_only_the_eager_level(faulty):
    source = "from assetgen.cases import Asset\nfaults = Asset('faults')\nraise RuntimeError('unfinished')\n"
    Path("broken.py").write_text(source)

    finished = bench(faulty(), "-k", "last", "--module", "broken.py", "--json")

    eager, native = finished.json["measurements"]
    assert "unfinished" in eager["not_timed"]
    assert native["p50_seconds"] > 0
    assert finished.status == 0


def test_cases_that_cannot_be_repeated_are_not_timed(faulty):
    file = redescribe(faulty("raises"), "raises", raises="out of range")
    redescribe(file, "crashes", changes_inputs=True)

    finished = bench(file, "-k", "::*ra*es", "--json")

    assert "meant to raise" in by_case(finished)["raises"]["not_timed"]
    assert "changes its inputs" in by_case(finished)["crashes"]["not_timed"]
    assert (finished.status, finished.stderr) == (3, "assetgen: Nothing could be timed on a device.\n")


@pytest.mark.parametrize(
    ("earlier", "options", "status"), [(1e3, (), 0), (1e-12, (), 1), (1e-12, ("--threshold=1e30",), 0)]
)
def test_only_a_slowdown_beyond_the_threshold_fails(samples, write_baseline, earlier, options, status):
    write_baseline(p50_seconds=earlier)

    finished = bench(samples / "tiny_model.ptl", "--baseline", "baseline.json", *options)

    assert finished.status == status
    assert "p50 change" in finished.stdout
    assert ("tiny_model::classify on native is" in finished.stderr) == bool(status)


def test_a_baseline_of_other_cases_is_never_a_success(samples, write_baseline):
    write_baseline(case="another")

    finished = bench(samples / "tiny_model.ptl", "--baseline", "baseline.json")

    assert finished.status == 2
    assert "nothing was compared" in finished.stderr


def test_a_case_that_the_baseline_lacks_is_named(samples, write_baseline):
    write_baseline(p50_seconds=1e3)

    finished = bench(
        samples / "tiny_model.ptl", samples / "faults.ptl", "-k", "::*las", "--baseline", "baseline.json"
    )

    assert finished.status == 0
    assert finished.stderr == "faults::last on native has no time in the baseline, so it was not compared.\n"


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"asset": "tiny_model"', '"asset": null', "got `null` - at `$.measurements[0].asset`"),
        ('"format": 1', '"format": "1"', "its `format` is '1', not 1"),
        ('"format": 1', '"format": 2', "upgrade assetgen"),
        ('"settings"', '"options"', "missing required field `settings`"),
        ('"settings"', "\n// mine", "line 2 is not valid JSON"),
    ],
)
def test_an_edited_baseline_is_refused_with_the_cause(samples, write_baseline, old, new, complaint):
    write_baseline()
    Path("baseline.json").write_text(Path("baseline.json").read_text().replace(old, new))

    bench(samples, "--baseline", "baseline.json").assert_refused(complaint)


def test_a_baseline_with_other_threads_is_refused(samples, write_baseline):
    write_baseline()

    bench(samples, "--baseline", "baseline.json", "--threads", "2").assert_refused("--threads 1")


@pytest.mark.parametrize("seconds", ["NaN", "-1", "Infinity", '"fast"', "1]"])
def test_a_malformed_baseline_is_refused(samples, seconds):
    row = f'{{"asset": "a", "case": "c", "level": "native", "p50_seconds": {seconds}}}'
    Path("baseline.json").write_text(
        f'{{"format": 1, "settings": {{"threads": 1}}, "measurements": [{row}]}}'
    )

    bench(samples, "--baseline", "baseline.json").assert_refused("baseline.json", "bench --json")


def test_files_of_one_name_keep_their_own_times(faulty):
    faulty(name="a/same.ptl")
    faulty("wrong", name="b/same.ptl")

    rows = bench("a", "b", "-k", "last", "--json").json["measurements"]

    assert [row["asset"] for row in rows] == ["a/same.ptl", "b/same.ptl"]
