"""No phone is credited with what it cannot run."""

from pathlib import Path

import pytest
import yaml

from support.commands import assetgen


@pytest.fixture
def mixed_workspace(make_asset):
    make_asset("assets/android/shared.ptl", "sin")
    make_asset("assets/ios/shared.ptl", "sin")
    make_asset("assets/android/droid.ptl", "cos", platforms=("android",))
    make_asset("assets/desktop/desk.ptl", "exp", platforms=("desktop",))


def weights(report):
    return {name: scope["checked"]["weight"] for name, scope in report["platforms"].items()}


def test_each_form_tells_the_platforms_apart(mixed_workspace, production):
    text = " ".join(assetgen("coverage", *production).stdout.split())
    markdown = assetgen("coverage", *production, "--markdown").stdout

    assert weights(assetgen("coverage", *production, "--json").json) == {
        "android": 12,
        "ios": 8,
        "desktop": 2,
        "all": 14,
    }
    for name, covered in [("android", 2), ("ios", 1), ("desktop", 1), ("all", 3)]:
        assert f"{name} checked {covered} of 4" in text
        assert f"| {name} | checked | {covered} of 4 |" in markdown


def test_upstreams_keys_and_the_gate_leave_out_desktop_assets(mixed_workspace, production):
    finished = assetgen("coverage", *production, "--json", "--output", "out.yaml", "--fail-under", 75)

    assert finished.status == 1
    assert finished.json["covered_ops"] == {"aten::sin": 8, "aten::cos": 4}
    assert yaml.safe_load(Path("out.yaml").read_text()).items() <= finished.json.items()


def test_desktop_assets_count_when_only_they_are_asked_for(mixed_workspace, production):
    finished = assetgen("coverage", "desktop", *production, "--json", "--fail-under", 25)

    assert finished.status == 0
    assert (finished.json["scope"], finished.json["covered_ops"]) == ("desktop", {"aten::exp": 2})
    assert finished.json["platforms"] == {}


def test_desktop_assets_do_not_stand_in_for_missing_ones(make_asset):
    make_asset("assets/desktop/desk.ptl", "exp", platforms=("desktop",))

    assetgen("coverage", "--fail-under", 0).assert_refused("no asset for a phone", "coverage desktop")


def test_a_stale_copy_gets_no_credit_from_the_fresh_one(make_asset, production):
    make_asset("assets/android/shared.ptl", "sin", "cos")
    make_asset("assets/ios/shared.ptl", "sin")

    report = assetgen("coverage", *production, "--json").json

    assert weights(report) == {"android": 12, "ios": 8, "all": 12}
    assert report["checked"]["cases"]["aten::sin"] == ["shared::first"]


def test_a_desktop_case_is_marked_among_an_operators_cases(mixed_workspace):
    assert "desk::last (desktop only)" in assetgen("coverage", "--operator", "aten::exp").stdout
