"""Run records stay few, and no verdict changes for it."""

import json
from datetime import datetime, timedelta, timezone
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assetgen.project.workspace import Workspace
from assetgen.runs import history
from assetgen.runs.history import latest_passes, prune_runs, read_verdicts
from assetgen.runs.record import save_run
from assetgen.runs.results import Outcome, Result, Run
from support.commands import assetgen

START = datetime(2026, 1, 1, tzinfo=timezone.utc)
RESULTS = st.tuples(st.sampled_from("ab"), st.sampled_from(["old", "new"]), st.booleans())


@pytest.fixture(autouse=True)
def _with_a_short_history(monkeypatch):
    monkeypatch.setattr(history, "RECENT_RUNS", 2)


def record(workspace, minute, *results, device="host", path="ops.ptl", by_an_older_release=False):
    rows = tuple(
        Result("ops", case, Outcome.PASSED if passed else Outcome.ERROR, device, "torch", "cpu", path, sha)
        for case, sha, passed in results
    )
    file = save_run(Run(START + timedelta(minutes=minute), 1.0, False, rows, {}), workspace)
    return file.rename(str(file).replace(".run.", ".")) if by_an_older_release else file


def test_a_run_keeps_the_recent_records_the_latest_results_and_an_older_releases_files(samples):
    workspace = Workspace(Path())
    older = record(workspace, 0, ("a", "old", True), by_an_older_release=True)
    only_on_a_phone = record(workspace, 1, ("a", "old", True), device="adb:1")
    *_, last = [record(workspace, minute, ("a", "old", True)) for minute in range(2, 8)]
    unreadable = workspace.runs / "broken.run.json"
    unreadable.write_text("{")

    assert assetgen("run", samples / "kinds.ptl").status == 0

    [new] = set(workspace.runs.iterdir()) - {older, only_on_a_phone, last, unreadable}
    assert json.loads(new.read_text())["results"][0]["asset"] == "kinds"
    assert len(list(workspace.runs.iterdir())) == 5


def test_each_revision_keeps_its_result_and_a_file_that_is_gone_does_not():
    workspace = Workspace(Path())
    record(workspace, 0, ("a", "old", True), path="assets/android/ops.ptl")
    gone = record(workspace, 1, ("a", "other", True), path="/nowhere/ops.ptl")
    for minute in (2, 3):
        record(workspace, minute, ("a", "new", True), path="assets/android/ops.ptl")

    assert prune_runs(workspace) == [gone]


def test_an_older_releases_records_go_when_asked():
    workspace = Workspace(Path())
    files = [record(workspace, minute, ("a", "old", True), by_an_older_release=True) for minute in range(4)]

    assetgen("storage", "prune", "--runs", "--keep-days", "365").assert_refused("--keep-days")
    assert assetgen("storage", "prune", "--runs", "--dry-run").stdout == "Would drop 2 run records.\n"
    assert assetgen("storage", "prune", "--runs", "--json").json["dropped"] == [f.name for f in files[:2]]
    assert sorted(workspace.runs.iterdir()) == files[2:]


@settings(max_examples=60)
@given(
    runs=st.lists(
        st.tuples(st.lists(RESULTS, min_size=1, unique_by=lambda r: r[0]), st.booleans()),
        min_size=4,
        max_size=8,
    )
)
def test_pruning_never_revives_a_pass_or_loses_a_latest_one(runs):
    with TemporaryDirectory() as folder:
        workspace, truth, latest = Workspace(Path(folder)), {}, {}
        for minute, (results, is_older) in enumerate(runs):
            record(workspace, minute, *results, by_an_older_release=is_older)
            prune_runs(workspace)
            truth |= {(sha, case): passed for case, sha, passed in results}
            latest |= {case: sha for case, sha, _ in results}
        passes = latest_passes(read_verdicts(workspace)[0])["host"]

    assert all(truth[each] for each in passes)
    assert all((sha, case) in passes for case, sha in latest.items() if truth[sha, case])


def test_a_failure_stays_while_it_overrules_an_older_releases_pass():
    workspace = Workspace(Path())
    record(workspace, 0, ("a", "old", True), by_an_older_release=True)
    failure = record(workspace, 1, ("a", "old", False))
    needless, *_ = [record(workspace, minute, ("a", "new", True)) for minute in range(2, 5)]

    assert (prune_runs(workspace), failure.exists()) == ([needless], True)
