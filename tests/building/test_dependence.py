from assetgen.asset.file import AssetFile
from assetgen.ptl.model import Model
from support import MODULES
from support.commands import assetgen

WEAK = ["sin", "tanh", "asin", "relu", "abs", "exp", "log", "cos", "mm"]


def test_a_target_is_checked_only_if_the_result_depends_on_it(tmp_path):
    listed = tmp_path / "ops.yaml"
    listed.write_text(f"root_operators: {[f'aten::{name}' for name in [*WEAK, 'sqrt']]}")

    [asset] = assetgen("generate", "weak", "--module", MODULES / "weak.py", "--json").json["assets"]

    assert [warning.split()[1] for warning in asset["warnings"]] == [f"aten::{name}" for name in WEAK]
    assert assetgen("run", "weak").status == 0
    options = ["coverage", "weak", "--production", listed, "--level", "checked", "--fail-under"]
    assert [assetgen(*options, percent).status for percent in (10, 11)] == [0, 1]


def test_a_loop_that_becomes_endless_fails_and_one_that_is_only_long_does_not():
    [asset] = assetgen("generate", "loops", "--module", MODULES / "loops.py", "--json").json["assets"]

    assert (asset["cases"], asset["warnings"]) == (
        4,
        [
            "loops::uses_none_of_many: aten::mul.int does not count as checked: "
            "the case still passes when its result is wrong."
        ],
    )


def test_every_target_of_the_catalogue_is_checked(built_catalogue):
    files = sorted(built_catalogue.glob("assets/*/*.ptl"))
    cases = [case for file in files for case in AssetFile.of(Model(file.read_bytes())).description.cases]

    assert (len(cases) > 1000, [case.name for case in cases if case.unchecked]) == (True, [])
