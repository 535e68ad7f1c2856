"""The record that each released commit wrote, in every command that joins runs."""

import json
import shutil
from pathlib import Path

import pytest

from support.commands import assetgen


@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_a_released_record_is_listed_compared_merged_reported_and_repeated(release):
    shutil.copytree(Path(__file__).with_name(release), ".", dirs_exist_ok=True)
    record = json.loads(Path("run.json").read_text())
    record["results"][0]["outcome"] = "error"
    Path("failed.json").write_text(json.dumps(record | {"started": "2027-01-01T00:00:00+00:00"}))
    Path(".assetgen/runs").mkdir(parents=True)
    shutil.copy("run.json", ".assetgen/runs/20261225T133405.577261Z-0badcafe.json")

    [listed] = assetgen("results", "list", "--json").json["runs"]
    assert (listed["devices"], listed["outcomes"], listed["commit"]) == (["host"], {"passed": 2}, None)
    for name in (listed["id"], "0badcafe", "latest"):
        assert assetgen("results", "diff", name, "failed.json", "--json").json["regressions"] == 1

    report = assetgen("results", "report", "run.json", "failed.json", "--html", "report.html", "--markdown")
    assert "1 newly failing" in report.stdout
    assert "passed on host" in Path("report.html").read_text()

    merged = assetgen("results", "merge", "failed.json", "--json")
    assert merged.json["outcomes"] == {"passed": 1, "error": 1}
    assert "nothing shows whether a part is missing" in merged.stderr
    assert assetgen("run", "--failed", "--json").json["outcomes"] == {"passed": 1}
