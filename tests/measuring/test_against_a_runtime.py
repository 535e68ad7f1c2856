import json
from pathlib import Path

from assetgen import measure_coverage
from support.commands import assetgen


def test_the_list_is_what_the_runtime_has_kernels_for(samples):
    listed = measure_coverage(samples / "faults.ptl", runtime="android-2.1.0").coverage.production

    assert (listed.name, listed.counts["aten::sin"]) == ("android-2.1.0", 1)
    assert "aten::coalesce" in listed.counts
    assert "aten::_coalesce" not in listed.counts


def test_a_runtime_whose_operators_are_unknown_is_refused(samples):
    versions = {"oldest_bytecode": 3, "newest_bytecode": 8, "newest_operators": 10}
    Path("bare.json").write_text(json.dumps({"format": 2, "origin": "Ours.", "versions": versions}))

    assetgen("coverage", samples, "--runtime", "bare.json").assert_refused("not known")
    assetgen("coverage", samples, "--runtime", "android-2.1.0", "--production", "x").assert_refused(
        "not both"
    )
