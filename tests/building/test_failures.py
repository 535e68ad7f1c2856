import pytest

from support import MODULES
from support.commands import assetgen

BROKEN = MODULES / "broken.py"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    out = tmp_path_factory.mktemp("broken")
    (out / "broken.ptl").write_bytes(b"the last good build")
    finished = assetgen(
        "generate", "sound", "broken", "crashing", "empty", "--module", BROKEN, "--out", out, "--json"
    )
    return finished, out


def failures_of(finished):
    return [failure for asset in finished.json["assets"] for failure in asset["failures"]]


def marked_line(case):
    lines = BROKEN.read_text().splitlines()
    return next(number for number, line in enumerate(lines, start=1) if line.endswith(f"  # {case}"))


@pytest.mark.parametrize(
    ("case", "stage", "cause"),
    [
        ("bad_inputs", "prepare", "no data today"),
        ("unscriptable", "script", "Set"),
        ("raises_in_eager", "reference", "invalid for input of size 4"),
        ("too_small", "reference", "cannot fail"),
        ("all_nan", "reference", "all NaN"),
        ("wrong_mean", "reference", "the mean is"),
        ("does_not_raise", "reference", "should raise 'boom'"),
        ("unexportable", "export", "FORK"),
        ("folded", "verify", "no aten::add.int"),
        ("unused", "verify", "no aten::tan"),
        ("never_taken", "verify", "never take"),
        ("undeclared_randomness", "verify", "disagrees with eager"),
        ("passes_after_all", "verify", "but passes"),
        ("needs_lapack", "check", "LAPACK"),
        ("too_new", "check", "aten::stft"),
        ("crash", "prepare", "SIGSEGV"),
    ],
)
def test_a_bad_case_is_reported_with_its_stage_and_line(build, case, stage, cause):
    [failure] = [failure for failure in failures_of(build[0]) if failure["case"] == case]

    assert (failure["stage"], failure["file"], failure["line"]) == (stage, str(BROKEN), marked_line(case))
    assert cause in failure["message"]


def test_other_assets_are_still_built_and_old_files_kept(build):
    finished, out = build

    assert finished.status == 1
    assert {asset["name"]: asset["state"] for asset in finished.json["assets"]} == {
        "sound": "written",
        "broken": "failed",
        "crashing": "failed",
        "empty": "failed",
    }
    assert sorted(file.name for file in out.iterdir()) == ["broken.ptl", "sound.ptl"]
    assert (out / "broken.ptl").read_bytes() == b"the last good build"
    assert "cos" not in [failure["case"] for failure in failures_of(finished)]


def test_a_hang_and_an_import_error_each_cost_one_asset(tmp_path):
    (tmp_path / "typo.py").write_text(
        'from assetgen.cases import Asset\nasset = Asset("typo")\nimport nowhere\n'
    )

    finished = assetgen(
        "generate", "hanging", "typo", "--module", BROKEN, "--module", "typo.py", "--timeout", 2
    )

    assert finished.status == 1
    assert f"broken.py:{marked_line('hang')}: hanging::hang failed at stage prepare" in finished.stdout
    assert "more than 2 s" in finished.stdout
    assert "typo.py:3: typo failed at stage import" in finished.stdout
    assert not (tmp_path / "assets").exists()
