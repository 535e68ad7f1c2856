"""The rules of `results diff` and `results merge`, on runs that are made up."""

import json
from pathlib import Path

import pytest

from assetgen.runs.changes import compare_runs
from assetgen.runs.results import ShardMark
from support.commands import assetgen
from support.nightly import result, run_of, write_run

FLAKY = result(outcome="flaky", attempts={"passed": 2, "crashed": 1})
LOST = result(outcome="error", not_run=True)


def as_run(side):
    """Beside a case that never changes."""
    return run_of(result("cos"), *([result(outcome=side)] if isinstance(side, str) else filter(None, [side])))


@pytest.mark.parametrize(
    ("before", "after", "kind", "is_regression"),
    [
        ("passed", "wrong value", "newly failing", True),
        ("unsupported", "crashed", "newly failing", True),
        ("unexpected pass", "error", "newly failing", True),
        (LOST, "error", "newly failing", True),
        ("passed", "unsupported", "newly unsupported", True),
        ("error", "unsupported", "newly unsupported", True),
        ("passed", None, "gone", True),
        ("error", None, "gone", True),
        ("passed", LOST, "not run", True),
        ("passed", FLAKY, "newly flaky", True),
        ("crashed", FLAKY, "newly flaky", False),
        ("error", "passed", "fixed", False),
        ("expected failure", "unexpected pass", "fixed", False),
        (FLAKY, result(attempts={"passed": 3}), "fixed", False),
        (FLAKY, "passed", "other change", False),
        (LOST, "passed", "other change", False),
        ("error", "crashed", "other change", False),
        ("error", "expected failure", "other change", False),
        (None, "error", "new", False),
        (result(worst_error=1e-6), result(worst_error=1e-4), "error grew", False),
        (result(worst_error=0.0), result(worst_error=1e-7), None, False),
        ("error", "error", None, False),
    ],
)
def test_each_change_has_one_kind(before, after, kind, is_regression):
    found = compare_runs(as_run(before), as_run(after))

    assert [change.kind.value for change in found.changes] == [kind] * bool(kind)
    assert bool(found.regressions) == is_regression


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({}, "same file and runtime"),
        ({"sha256": "b"}, "the asset changed"),
        ({"runtime": "android-2.2"}, "the runtime changed from android-2.1.0 to android-2.2"),
        ({"driver": "new"}, "the driver changed from old to new"),
    ],
)
def test_a_diff_says_what_else_changed(changed, cause):
    write_run("a.json", result(driver="old"))
    write_run("b.json", result(outcome="error", **changed))

    finished = assetgen("results", "diff", "a.json", "b.json")
    [change] = assetgen("results", "diff", "a.json", "b.json", "--json").json["changes"]

    assert f"ops::sin on phone: passed -> error; {cause}\n" in finished.stdout
    assert (change["asset_changed"], change["runtime_changed"]) == ("asset" in cause, "from" in cause)
    assert (finished.status, assetgen("results", "diff", "b.json", "a.json").status) == (1, 0)


def test_files_are_matched_across_checkouts_and_namesakes_are_told_apart():
    before = run_of(result(file="/monday/assets/android/ops.ptl"))
    after = run_of(result(file="assets/android/ops.ptl"), result(file="assets/ios/ops.ptl"))

    assert [(each.kind.value, each.asset) for each in compare_runs(before, after).changes] == [
        ("new", "ios/ops")
    ]


def test_two_lone_devices_are_compared_but_a_device_among_others_is_gone():
    assert compare_runs(run_of(result(device="a")), run_of(result(device="b"))).notes == [
        "b is compared with a."
    ]
    before, after = (run_of(result(device="a"), result(device=other)) for other in "bc")
    assert [each.kind.value for each in compare_runs(before, after).changes] == ["gone", "new"]


def shards(text, total=2):
    """`a1 b2` is shard 1 on the device a, and shard 2 on b. The device z has another runtime."""
    return [
        write_run(
            f"{index}.json",
            result(asset=f"ops{number}", device=device, runtime="old" if device == "z" else "new"),
            shard=ShardMark(int(number), total, "names", "bytes"),
        )
        for index, (device, number) in enumerate(text.split())
    ]


@pytest.mark.parametrize(
    ("text", "total", "complaint"),
    [
        ("a1 a2 b1 b2", 2, None),
        ("a1 b2", 2, None),
        ("a1 b2 a3", 3, None),
        ("a1 a2 b1", 2, "shard 2/2 is missing on b"),
        ("a1 z2", 2, "shard 2/2 is missing on a"),
        ("a2", 3, "shards 1/3, 3/3 are missing"),
        ("a1", 10**9, "11/1000000000 and more are missing"),
        ("a1 a1 a2", 2, "shard 1/2 on a is in both 0.json and 1.json"),
    ],
)
def test_a_merge_needs_every_shard_once(text, total, complaint):
    finished = assetgen("results", "merge", *shards(text, total), "--output", "all.json")

    if complaint:
        finished.assert_refused(complaint)
    assert Path("all.json").exists() == Path(".assetgen").exists() == (not complaint)


@pytest.mark.parametrize(
    ("other", "options", "complaint"),
    [
        (result(device="b"), {"commit": "2" * 40}, "b.json ran at commit 222222222222"),
        (result(device="b", sha256="b"), {}, "android/ops.ptl differs between a.json and b.json"),
        (result(), {}, "ops::sin on phone is in both"),
        (result(device="b"), {"strict": True}, "--strict"),
        (result(device="b"), {"failures_of": "1234"}, "only repeats"),
    ],
)
def test_runs_that_make_no_whole_are_refused(other, options, complaint):
    files = write_run("a.json", result(), commit="1" * 40), write_run("b.json", other, **options)

    assetgen("results", "merge", *files).assert_refused(complaint)


def test_bad_input_is_refused_and_nothing_is_lost():
    good = Path(write_run("a.json", result())).read_text()
    Path("empty.json").touch()
    Path("other.json").write_text('{"format": 1, "measurements": []}')

    assetgen("results", "merge", "a.json", "a.json").assert_refused("named twice")
    assetgen("results", "merge", "a.json", "--output", "a.json").assert_refused("inputs")
    assetgen("results", "report", "a.json", "--html", "a.json").assert_refused("inputs")
    assetgen("results", "report", "a.json").assert_refused("--html")
    assetgen("results", "report", "--markdown").assert_refused("no run")
    for name in ("empty.json", "other.json", "absent.json", "0123abcd"):
        assetgen("results", "diff", "a.json", name).assert_refused(name)
    assert Path("a.json").read_text() == good


def test_names_stay_text_in_markdown():
    write_run("a.json", result("a|b <img>", "error", message="@team `x`\nmore"), label="[x](y)")

    text = assetgen("results", "report", "a.json", "--markdown").stdout

    assert "| `ops::a\\|b <img>` | phone | error | `` @team `x` `` |" in text
    assert "[x](y)" in text.split("`")[1]


def test_a_record_is_listed_alike_however_it_is_laid_out_and_a_damaged_one_is_named():
    rows = (result(f"case{n}", device=f'"é{n % 2}', message='\n   "device": "no",') for n in range(1000))
    text = Path(write_run("a.json", *rows, label='\n "results": [\n')).read_text()
    runs = Path(".assetgen/runs")
    runs.mkdir(parents=True)
    (runs / "new.json").write_text(text)
    (runs / "old.json").write_text(text.replace('"devices"', '"unread"'))
    (runs / "compact.json").write_text(json.dumps(json.loads(text)))
    (runs / "cut.json").write_text(text[:-100])

    finished = assetgen("results", "list", "--json")

    first, *others = (run | {"record": None} for run in finished.json["runs"])
    assert (first["devices"], first["outcomes"], others) == (['"é0', '"é1'], {"passed": 1000}, [first] * 2)
    assert "cut.json" in finished.stderr
