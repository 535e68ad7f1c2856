"""What commit 0d36e09 stored. It wrote `format-1/`, which never changes."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from assetgen.asset.description import EXTRA_FILE, AssetDescription
from assetgen.bench.baseline import load_baseline
from assetgen.bench.timing import Settings
from assetgen.compatibility.runtimes import find_profile
from assetgen.devices import host
from assetgen.devices.protocol import decode_record
from assetgen.ptl.model import Model
from assetgen.runs.record import load_run, to_document
from assetgen.storage.manifest import dump_manifest, load_manifest
from support.commands import assetgen

STORED = Path(__file__).with_name("format-1")


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


def test_a_workspace_opens_runs_and_needs_no_new_revision():
    assert assetgen("storage", "verify", "--module", "team.py").status == 0
    assert assetgen("run", "team_ops@all", "--json").json["outcomes"] == {"passed": 3}

    [asset] = assetgen("generate", "team_ops", "--module", "team.py", "--json").json["assets"]

    assert (asset["state"], asset["revision"]) == ("unchanged", 2)


def test_a_manifest_and_a_description_are_written_as_they_were():
    manifest = Path("assets/manifest.json")
    description = Model(Path("assets/android/team_ops.ptl").read_bytes()).extra_file(EXTRA_FILE)

    assert dump_manifest(load_manifest(manifest)) == manifest.read_bytes()
    assert AssetDescription.from_json(description).to_json() == description


def test_a_run_record_opens_whole_and_has_gained_only_these_keys():
    stored = json.loads(Path("run.json").read_text())

    written = to_document(load_run(Path("run.json")))

    assert written.pop("unavailable_devices") == {}
    assert (written.pop("commit"), written.pop("label")) == (None, None)
    assert written.pop("devices") == ["host"]
    gained = {"driver": None, "outputs": [], "abi": None, "unchecked": []}
    assert [{key: result.pop(key) for key in gained} for result in written["results"]] == [gained] * 2
    assert written | {"assetgen": stored["assetgen"]} == stored


def test_a_baseline_opens_and_has_gained_only_these_keys():
    stored = json.loads(Path("baseline.json").read_text())

    new = assetgen("bench", "team_ops", "--baseline", "baseline.json", "--threshold", 1e9, "--json").json

    assert load_baseline(Path("baseline.json"), Settings()) == {
        (row["asset"], row["case"], row["level"]): row["p50_seconds"] for row in stored["measurements"]
    }
    assert len(new["changes"]) == 2
    assert (new.keys(), new["settings"]) == (stored.keys(), stored["settings"])
    assert new["measurements"][0].keys() ^ stored["measurements"][0].keys() == {"driver", "caveat"}


def test_a_derived_profile_keeps_what_its_format_could_not_name():
    layer = json.loads(Path("profile.json").read_text())
    Path("on-android.json").write_text(json.dumps(layer | {"extends": ["android-2.1.0"]}))

    assert find_profile("profile.json").sections == find_profile("torch-2.1.0").sections
    assert all(map(find_profile("on-android.json").has, ["sparse", "conjugation", "fft", "blas"]))


def test_a_job_gets_the_records_that_it_got():
    def kinds(file):
        return [type(decode_record(line)) for line in Path(file).read_bytes().splitlines()]

    subprocess.run([sys.executable, host._RUNNER, "job", "again"], check=True)

    assert kinds("again") == kinds("results")
    assert len(set(kinds("results"))) == 6
