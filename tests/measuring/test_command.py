"""The options of `coverage`, and its answers to bad input."""

import subprocess
import sys
from pathlib import Path

import pytest

from assetgen.coverage.production import DEFAULT_NAME
from support.commands import assetgen


@pytest.fixture
def asset(make_asset):
    return make_asset("trig.ptl", "cos")


@pytest.fixture
def refuse():
    """Asserts that a command gives one line and exit 2, and leaves an earlier output as it was."""
    output = Path("earlier.yaml")
    output.write_text("earlier")

    def assert_refused(arguments, *fragments):
        assetgen(*arguments, "--output", output).assert_refused(*fragments)
        assert output.read_text() == "earlier"

    return assert_refused


def test_gaps_come_heaviest_first(asset, production):
    lines = assetgen("coverage", asset, *production).stdout.splitlines()

    assert [line.split() for line in lines[-3:]] == [
        ["aten::sin", "8"],
        ["aten::exp", "2"],
        ["aten::tanh", "1"],
    ]


def test_a_long_list_of_gaps_is_cut_unless_all_are_asked_for(asset):
    Path("long.yaml").write_text(f"root_operators: {[f'aten::op{n}' for n in range(20)]}")

    short, long = (
        assetgen("coverage", asset, "--production", "long.yaml", *more) for more in ([], ["--all"])
    )

    assert (short.stdout.count("aten::op"), long.stdout.count("aten::op")) == (15, 20)
    assert "5 more" in short.stdout


@pytest.mark.parametrize(
    "form", [[], ["--json"], ["--markdown"], ["--operator", "aten::cos"], ["--against", "trig.ptl"]]
)
def test_every_report_names_its_list(asset, form):
    assert DEFAULT_NAME in assetgen("coverage", asset, *form, "--output", "out.yaml").stdout
    assert DEFAULT_NAME in Path("out.yaml").read_text()


@pytest.mark.parametrize(("percent", "status"), [("25", 0), ("25.01", 1), ("nan", 1)])
def test_the_gate(asset, production, percent, status):
    assert assetgen("coverage", asset, *production, "--fail-under", percent).status == status


def test_the_gate_follows_the_level(make_asset, production):
    gate = ["coverage", make_asset("gpu.ptl", "sin", needs=("vulkan",)), *production, "--fail-under", 25]

    assert (assetgen(*gate).status, assetgen(*gate, "--level", "checked").status) == (0, 1)


def test_the_cases_that_cover_an_operator(asset, production):
    command = ["coverage", asset, *production, "--operator", "aten::c*", "--operator", "aten::sin"]

    assert assetgen(*command).stdout.splitlines() == [
        "aten::cos (weight 4 in list.yaml)",
        "    trig::wrong: present, checked",
        "aten::sin (weight 8 in list.yaml)",
        "    not covered",
    ]
    assert [len(each["users"]) for each in assetgen(*command, "--json").json["operators"]] == [1, 0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "it is empty"),
        (b"# only a comment\n---\n", "it is empty"),
        (b"\x00\x01\x02", "not YAML text"),
        pytest.param(b"- " * 2000, "not YAML text", id="deep"),
        (b"root_operators: [aten::sin", "line 1 is not valid YAML"),
        (b"root_operators:\n\taten::sin: 1", "use spaces"),
        (b"- aten::sin", "production import"),
        (b"root_operators:", "counts no operator"),
        (b"root_operators: {aten::sin: 0}", "counts no operator"),
        (b"root_operators: 3", "line 1 needs a list"),
        (b"root_operators:\n- sin", "line 2 has 'sin'"),
        (b"root_operators:\n- [aten::sin]", "line 2 has a nested value"),
        (b"root_operators:\n  aten::sin: -1", "line 2 has '-1'"),
        (b"root_operators:\n  aten::sin: 1\n  aten::sin: 2", "line 3 gives aten::sin a second"),
        (b"root_operators: [aten::sin]\nroot_operators: [aten::cos]", "line 2 has a second"),
        (b"root_operators: [aten::sin]\n---\nroot_operators: [aten::cos]", "more than one"),
    ],
)
def test_a_bad_list_is_refused(asset, refuse, content, cause):
    if content is not None:
        Path("bad.yaml").write_bytes(content)

    refuse(["coverage", asset, "--production", "bad.yaml"], "bad.yaml", cause)


@pytest.mark.parametrize("size", [None, 0, 3, 2000])
@pytest.mark.parametrize(
    "command", [["coverage", "trig.ptl"], ["coverage", "trig.ptl", "--against"], ["production", "scan"]]
)
def test_a_missing_empty_or_truncated_model_is_refused(asset, refuse, command, size):
    if size is not None:
        Path("bad.ptl").write_bytes(asset.read_bytes()[:size])

    refuse([*command, "bad.ptl"], "bad.ptl")


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--json", "--markdown"], "not both"),
        (["--level", "passed"], "--device"),
        (["--operator", "aten::cos", "--markdown"], "leave out"),
        (["--operator", "aten::coss"], "Did you mean aten::cos?"),
    ],
)
def test_bad_usage_is_refused(asset, refuse, options, advice):
    refuse(["coverage", asset, *options], advice)


@pytest.mark.parametrize("victim", ["list.yaml", "trig.ptl", "old.ptl"])
def test_an_input_is_never_the_output(asset, make_asset, production, victim):
    old = make_asset("old.ptl", "sin")
    before = Path(victim).read_bytes()

    assetgen("coverage", asset, "--against", old, *production, "--output", victim).assert_refused(victim)

    assert Path(victim).read_bytes() == before


def test_coverage_needs_no_torch(asset):
    script = "import sys; sys.modules['torch'] = None; from assetgen.cli.main import main; main()"

    output = subprocess.check_output([sys.executable, "-c", script, "coverage", asset], text=True)

    assert output.startswith("Coverage of 1 file")
