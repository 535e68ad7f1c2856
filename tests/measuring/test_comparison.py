"""Gains and losses, and Markdown."""

from pathlib import Path

import pytest

from assetgen.runs.results import Outcome
from support.commands import assetgen


def moves(finished):
    return {
        (change["scope"], change["level"]): (list(change["gained"].items()), list(change["lost"].items()))
        for change in finished.json["against"]["changes"]
        if change["gained"] or change["lost"]
    }


def test_gains_and_losses_come_heaviest_first(make_asset, production):
    old = [make_asset("a.ptl", "cos"), make_asset("b.ptl", "sin")]
    new = make_asset("new.ptl", "exp")

    finished = assetgen("coverage", new, "--against", old[0], "--against", old[1], *production, "--json")

    expected = [("aten::exp", 2)], [("aten::sin", 8), ("aten::cos", 4)]
    assert moves(finished) == {("mobile", "present"): expected, ("mobile", "checked"): expected}
    assert finished.json["covered_ops"] == {"aten::exp": 2}


def test_moving_a_case_to_the_desktop_is_a_loss_for_phones(make_asset, production):
    make_asset("old/trig.ptl", "sin", "cos")
    make_asset("new/trig.ptl", "sin")
    make_asset("new/desk.ptl", "cos", platforms=("desktop",))

    text = " ".join(assetgen("coverage", "new", "--against", "old", *production).stdout.split())

    assert "lost weight level assets aten::cos 4 present, checked android, ios gained" in text
    assert text.endswith("aten::cos 4 present, checked desktop")
    assert "all checked 2 of 4 +0" in text


def test_a_loss_on_a_device_shows(make_asset, record_run, production):
    old, new = make_asset("old.ptl", "sin"), make_asset("new.ptl", "sin", torch="2.12.0")
    record_run(old, "adb:1")
    record_run(new, "adb:1", first=Outcome.ERROR)

    finished = assetgen("coverage", new, "--against", old, "--device", "adb:1", *production, "--json")

    assert moves(finished) == {("mobile", "passed on adb:1"): ([], [("aten::sin", 8)])}


def test_equal_sets_say_so(make_asset):
    file = make_asset("trig.ptl", "sin")

    assert assetgen("coverage", file, "--against", file).stdout.endswith("No operator was gained or lost.\n")


def test_a_comparison_as_markdown(make_asset, production):
    old, new = make_asset("old.ptl", "sin", "cos"), make_asset("new.ptl", "cos", "exp")

    assert assetgen("coverage", new, "--against", old, *production, "--markdown").stdout.splitlines() == [
        "### Coverage of 1 file against `list.yaml`, compared with `old.ptl`",
        "",
        "| assets | level | operators |  | weighted |  | distinct in the files |  |",
        "|---|---|---:|---:|---:|---:|---:|---:|",
        "| mobile | present | 2 of 4 | +0 | 6 of 15 | -6 | 2 | +0 |",
        "| mobile | checked | 2 of 4 | +0 | 6 of 15 | -6 | 2 | +0 |",
        "",
        "| lost | weight | level | assets |",
        "|---|---:|---|---|",
        "| `aten::sin` | 8 | present, checked | mobile |",
        "",
        "| gained | weight | level | assets |",
        "|---|---:|---|---|",
        "| `aten::exp` | 2 | present, checked | mobile |",
    ]


@pytest.mark.parametrize(
    ("name", "in_title", "in_cell"),
    [
        ("@team <b>{}", "`@team <b>{}`", "`passed on @team <b>{}`"),
        ("www.example.com", "`www.example.com`", "`passed on www.example.com`"),
        ("a|b", "`a|b`", r"`passed on a\|b`"),
        ("`a``", "``` `a`` ```", "``` passed on `a`` ```"),
        ("a\n# b", r"`a\n# b`", r"`passed on a\n# b`"),
    ],
)
def test_markdown_keeps_names_as_text(make_asset, name, in_title, in_cell):
    Path(name).write_text("root_operators: [aten::__is__]")

    finished = assetgen(
        "coverage", make_asset("a.ptl", "sin"), "--production", name, "--device", name, "--markdown"
    )

    assert finished.stdout.startswith(f"### Coverage of 1 file against {in_title}\n")
    assert f"| mobile | {in_cell} | 0 of 1 |" in finished.stdout
    assert "| `aten::__is__` | 1 |" in finished.stdout
