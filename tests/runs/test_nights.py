"""Whole nights: runs in shards, merged, compared and reported."""

import itertools
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import yaml

from support import REPOSITORY
from support.commands import assetgen
from support.manual import workflows


def git(*words):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def test_three_nights_on_two_devices_in_two_shards(handsets, faulty, wrong):
    a, b = handsets
    for name in ("one", "two"):
        faulty(name=f"models/{name}.ptl")
    raises = faulty("raises", name="raises.ptl")
    git("init")
    git("commit", "--allow-empty", "--message", "Start")

    def night(label, shards=(1, 2)):
        options = ["--device", a.id, "--device", b.id, "--repeat", 2, "--label", label, "--json"]
        for number in shards:
            finished = assetgen(
                "run", "models", "--shard", f"{number}/2", "--workspace", f"job{number}", *options
            )
            Path(f"{label}-{number}.json").write_text(finished.stdout)
        parts = (f"{label}-{number}.json" for number in shards)
        return assetgen("results", "merge", *parts, "--output", f"{label}.json", "--junit", f"{label}.xml")

    for number in (1, 2):
        Path(f"job{number}").mkdir()
    a.copies = {"one.ptl": itertools.repeat(raises)}
    assert night("monday").status == 0
    a.copies = {"two.ptl": iter([None, wrong])}
    b.copies = {"one.ptl": itertools.repeat(wrong)}
    assert night("tuesday").status == 0
    night("wednesday", shards=[1]).assert_refused("shard 2/2 is missing on adb:a, adb:b")

    listed = assetgen("results", "list", "--json").json["runs"]
    assert [(run["label"], run["commit"], run["devices"], run["outcomes"]) for run in listed] == [
        ("tuesday", git("rev-parse", "HEAD"), [a.id, b.id], {"passed": 22, "wrong value": 1, "flaky": 1}),
        ("monday", git("rev-parse", "HEAD"), [a.id, b.id], {"passed": 23, "error": 1}),
    ]
    tuesday = assetgen("results", "diff", listed[1]["id"], "latest", "--json")
    assert tuesday.status == 1
    assert [(c["change"], c["asset"], c["case"], c["device"]) for c in tuesday.json["changes"]] == [
        ("newly failing", "one", "wrong", b.id),
        ("newly flaky", "two", "wrong", a.id),
        ("fixed", "one", "raises", a.id),
    ]
    assert tuesday.json["changes"][1]["after"]["attempts"] == {"passed": 1, "wrong value": 1}
    assert assetgen("results", "diff", "monday.json", "tuesday.json", "--json").json == tuesday.json
    junit = ElementTree.parse("tuesday.xml").getroot()
    assert (junit.get("tests"), [each.get("type") for each in junit.iter("failure")]) == (
        "24",
        ["wrong value", "flaky"],
    )

    wednesday = assetgen("results", "diff", "tuesday.json", "wednesday-1.json")
    assert (wednesday.status, Path("wednesday.json").exists()) == (1, False)
    assert "only shard 1 of 2" in wednesday.stdout
    assert "12 regressions: 12 gone, 12 unchanged (1 still failing)." in wednesday.stdout

    summary = assetgen("results", "report", "--markdown").stdout
    assert "2 regressions: 1 newly failing, 1 newly flaky, 1 fixed, 21 unchanged." in summary
    assert "| `two::wrong` | `adb:a` | flaky (1 passed, 1 wrong value) |" in summary


def test_a_merged_run_counts_for_coverage_and_stands_for_its_parts(handsets, faulty):
    for name in ("one", "two"):
        faulty(name=f"models/{name}.ptl")
    Path("ours.yaml").write_text("root_operators: [aten::sin]")
    gate = [
        "coverage",
        "models",
        "--production",
        "ours.yaml",
        "--device",
        "adb:a",
        "--level",
        "passed",
        "--fail-under",
        100,
    ]
    for number in (1, 2):
        finished = assetgen("run", "models", "--shard", f"{number}/2", "--device", "adb:a", "--json")
        Path(f"{number}.json").write_text(finished.stdout)

    assetgen("results", "merge", "1.json", "2.json", "--output", "all.json")

    assetgen("results", "diff").assert_refused("no previous run")
    assert assetgen("results", "diff", "all.json", "latest", "--json").json["unchanged"] == 12
    shutil.rmtree(".assetgen")
    assert assetgen(*gate).status == 1
    assetgen("results", "merge", "1.json", "2.json")
    assert assetgen(*gate).status == 0
    report = assetgen("results", "report", "--production", "ours.yaml", "--json").json
    assert report["coverage"]["levels"] == {"present": 1, "checked": 1, "passed on adb:a": 1}

    faulty("wrong", name="models/one.ptl")
    Path("2.json").write_text(
        assetgen("run", "models", "--shard", "2/2", "--device", "adb:a", "--json").stdout
    )
    assetgen("results", "merge", "1.json", "2.json").assert_refused("different revisions", "other bytes")


def test_the_manuals_nightly_workflow_fails_on_the_night_of_a_regression(handsets, faulty, wrong):
    shown = map(yaml.safe_load, workflows(REPOSITORY / "docs/ci.md"))
    [jobs] = (workflow["jobs"] for workflow in shown if workflow["name"] == "Nightly")
    Path("assets").mkdir()
    faulty(name="assets/android/one.ptl")
    faulty(name="assets/android/two.ptl")

    def play(job, shard=""):
        statuses = []
        for line in (step["run"] for step in job["steps"] if step.get("run", "").startswith("assetgen")):
            line = line.replace("${{ matrix.shard }}", str(shard)).replace(
                "${{ matrix.phones }}", "adb:a adb:b"
            )
            line = line.replace("shard-*.json", " ".join(map(str, Path().glob("shard-*.json"))))
            command, _, output = line.partition(" >")
            finished = assetgen(*command.split()[1:])
            Path(output.strip('> "$') or "output").write_text(finished.stdout)
            statuses.append(finished.status)
        return statuses

    def night():
        for machine in jobs["phones"]["strategy"]["matrix"]["include"]:
            play(jobs["phones"], machine["shard"])
        return play(jobs["report"])

    assert night() == [0, 0, 2]
    for handset in handsets:
        handset.copies = {"two.ptl": itertools.repeat(wrong)}
    assert night() == [0, 0, 1]
    assert "1 regression: 1 newly failing, 11 unchanged." in Path("GITHUB_STEP_SUMMARY").read_text()
    assert "two::wrong" in Path("night.html").read_text()
