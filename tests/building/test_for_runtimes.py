"""An asset's source, `generate --runtime`, and a torch that cannot build every asset."""

import io
import os
from pathlib import Path

import pytest
import torch

from assetgen.asset.file import AssetFile
from assetgen.compatibility.check import find_faults
from assetgen.compatibility.runtimes import find_profile
from assetgen.ptl.full import FullModel
from assetgen.ptl.model import Model
from assetgen.storage.difference import compare_models
from support import MODULES, REPOSITORY
from support.android import FULL_LIBRARY
from support.commands import assetgen

MODULE = ("--module", MODULES / "for_runtimes.py", "--no-builtin")


def asset_in(file):
    return AssetFile.of(Model(Path(file).read_bytes()))


def test_cases_that_a_runtime_cannot_run_are_left_out_and_named():
    finished = assetgen("generate", "android", *MODULE, "--runtime", FULL_LIBRARY, "--out", "out")

    asset = asset_in("out/mixed.ptl")
    assert finished.status == 0
    assert [case.name for case in asset.description.cases] == ["sin", "gelu", "upsample"]
    assert asset.is_sealed
    assert find_faults(asset.model, find_profile(FULL_LIBRARY)) == []
    assert torch.jit.load("out/mixed.ptl")() == 3
    assert not Path("out/newer.ptl").exists()
    for words in (
        f"Left out mixed::squeeze_dims, since {FULL_LIBRARY} cannot run it [unknown-operator]",
        f"Left out mixed::cos, since it is declared to fail on {FULL_LIBRARY}",
        "That leaves no case of newer",
        "3 cases left out",
    ):
        assert words in " ".join(finished.stdout.split())


@pytest.mark.slow
def test_a_fault_of_the_whole_file_costs_only_the_cases_that_bring_it():
    """GELU raises the file's operator version, and this runtime reads only older bytecode."""
    finished = assetgen("generate", "mixed", *MODULE, "--runtime", "android-1.11.0", "--out", "out", "--json")

    [report] = finished.json["assets"]
    assert {each["case"] for each in report["left_out"]} == {"gelu", "squeeze_dims"}
    assert assetgen("check", "out/mixed.ptl", "--runtime", "android-1.11.0").status == 0


def test_a_stored_asset_never_loses_cases_to_a_runtime():
    assetgen("generate", *MODULE, "--runtime", "1.13").assert_refused("--out or --pytorch-root")
    assetgen("generate", *MODULE, "--runtime", "andriod", "--out", "out").assert_refused(
        "no runtime 'andriod'"
    )


def test_an_asset_that_this_torch_cannot_build_is_left_as_stored(tmp_path, monkeypatch):
    assert assetgen("generate", "for_x86", *MODULE).status == 0
    stored = Path("assets/desktop/for_x86.ptl").read_bytes()
    # Stands in for torch on ARM, in every process that is started from here on.
    Path("sitecustomize.py").write_text("import torch\ntorch._C._supported_qengines = lambda: [2]\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    finished = assetgen("generate", "for_x86", "newer", *MODULE, "--json")

    assert finished.status == 0
    assert {each["name"]: each["state"] for each in finished.json["assets"]} == {
        "for_x86": "skipped",
        "newer": "new",
    }
    assert "for_x86 was not built, and is left as it was: it needs fbgemm" in finished.stderr
    assert Path("assets/desktop/for_x86.ptl").read_bytes() == stored
    assert assetgen("generate", "for_x86", *MODULE).status == 3


@pytest.mark.parametrize(
    "file",
    [
        "assets/android/android_api_module.ptl",
        "assets/android/static_quant_ops.ptl",
        "assets/history/spectral_ops@1.ptl",
    ],
)
def test_each_one_case_copy_runs_from_its_source(file):
    torch.backends.quantized.engine = "qnnpack"
    asset = asset_in(REPOSITORY / file)

    for case in asset.description.cases[::4]:
        copy = asset.cut([case.name])
        assert torch.jit.load(io.BytesIO(copy)).self_check() == int(case.is_self_checked)
        assert len(FullModel(copy).calls) < len(FullModel(asset.model.data).calls)


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("history/vision_function_ops@*", "android/vision_function_ops", "unknown-operator"),
        ("history/vulkan_ops@2", "history/vulkan_ops@3", "unparsable-type"),
    ],
)
def test_source_that_a_full_library_refused_gets_a_revision(old, new, fault):
    before, now = (asset_in(max(REPOSITORY.glob(f"assets/{name}.ptl"))).model for name in (old, new))

    [change] = compare_models(before, now).other

    assert change.startswith("faults of the source from")
    assert (fault in change, change.endswith("to none")) == (True, True)


def test_a_projects_own_assets_must_fit_its_runtimes():
    Path("assetgen.toml").write_text('runtimes = ["android-1.13.1"]\n')

    finished = assetgen("generate", "mixed", *MODULE, "--json")

    [asset] = finished.json["assets"]
    assert finished.status == 1
    assert [failure["case"] for failure in asset["failures"]] == ["squeeze_dims"]
    assert "android-1.13.1 has no operator aten::squeeze.dims" in asset["failures"][0]["message"]


def test_a_file_is_written_in_a_format_that_the_projects_runtimes_load():
    Path("assetgen.toml").write_text('runtimes = ["android-1.10.0"]\n')
    Path("mine.py").write_text(
        "import torch\nfrom assetgen.cases import Asset\n"
        "asset = Asset('mine')\n"
        "asset.case('aten::sin', name='sin', inputs=lambda: [torch.rand(3)])(lambda x: x.sin())\n"
    )

    finished = assetgen("generate", "mine", "--module", "mine.py", "--no-builtin")

    assert finished.status == 0, finished.out
    assert assetgen("check", "assets/android/mine.ptl").status == 0
    assert '"android-1.10.0"' in Path("assets/manifest.json").read_text()


def test_a_built_in_asset_that_does_not_fit_the_project_gets_a_warning():
    Path("assetgen.toml").write_text('runtimes = ["android-1.13.1"]\n')

    finished = assetgen("generate", "tensor_view_ops", "--json")

    assert finished.status == 0
    assert "does not fit the project's android-1.13.1" in finished.json["assets"][0]["warnings"][-1]
