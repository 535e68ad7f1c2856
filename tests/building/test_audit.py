from pathlib import Path

import pytest

from assetgen.build.aliases import why_alike
from support import MODULES
from support.commands import assetgen


@pytest.mark.slow
def test_a_mutant_survives_until_a_case_in_any_asset_tells_it_apart():
    assetgen("generate", "loose", "tight", "--module", MODULES / "mistakable.py")
    Path("ops.yaml").write_text("root_operators: {aten::sub.int: 9, aten::gt.Scalar: 5, aten::abs: 1}")

    loose = assetgen("audit", "loose", "--production", "ops.yaml", "--json")
    both = assetgen("audit", "loose", "tight", "--json")

    survivors = {each["target"]: each["passes_as"] for each in loose.json["survivors"]}
    assert (loose.status, list(survivors)) == (1, ["aten::sub.int", "aten::gt.Scalar", "aten::abs"])
    assert survivors["aten::sub.int"] == ["aten::__xor__.int"]
    assert "aten::ge.Scalar" in survivors["aten::gt.Scalar"]
    assert "a wrong result" in survivors["aten::abs"]
    assert (both.status, both.json["survivors"], both.json["aliases"]) == (0, [], 3)


@pytest.mark.slow
def test_a_failing_case_proves_nothing(faulty):
    finished = assetgen("audit", faulty("wrong"), "--json")

    assert (finished.status, finished.json["failing"]) == (1, ["faulty::wrong"])


def test_a_special_case_is_an_alias_in_one_direction_only():
    assert why_alike("aten::view", "aten::reshape")
    assert not why_alike("aten::reshape", "aten::view")
