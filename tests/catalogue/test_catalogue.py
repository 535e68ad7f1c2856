"""The built-in assets, held to what upstream's apps and our own documents say of them."""

import subprocess
import sys

from assetgen.asset.file import count_calls
from assetgen.project.catalogue import find_assets
from assetgen.ptl.archive import Archive
from assetgen.ptl.model import Model
from support import REPOSITORY
from support.commands import assetgen

UPSTREAM_OPERATOR_ASSETS = """
    pointwise reduction comparison other_math spectral blas_lapack sampling tensor_general tensor_creation
    tensor_indexing tensor_typing tensor_view convolution pooling padding activation normalization recurrent
    transformer linear dropout sparse distance_function loss_function vision_function shuffle nn_utils
    general_quant dynamic_quant static_quant fused_quant torchscript_builtin torchscript_collection
"""
NOT_FOR_PYTHON = {"autograd_ops", "mobilenet_v2_vulkan", "vulkan_ops"}

# What upstream's iOS tests do, and then a value check.
PLAIN_TORCH = """
import sys, torch
from torch.jit.mobile import _load_for_lite_interpreter
torch.set_num_threads(1)
torch.backends.quantized.engine = "qnnpack"
for file in sys.argv[1:]:
    module = _load_for_lite_interpreter(file)
    bundled = module.find_method("get_all_bundled_inputs")
    module.forward(*(module.run_method("get_all_bundled_inputs")[0] if bundled else ()))
    assert module.run_method("self_check") > 0
    print(file)
assert not any(name.startswith("assetgen") for name in sys.modules)
"""


def test_upstreams_names_are_there_for_its_platforms():
    platforms = {name: entry.platforms for name, entry in find_assets().items()}

    for name in [*(f"{stem}_ops" for stem in UPSTREAM_OPERATOR_ASSETS.split()), "mobilenet_v2", "resnet18"]:
        assert platforms[name] == ("android", "ios")
    assert platforms["android_api_module"] == platforms["mobilenet_v2_vulkan"] == ("android",)


def test_everything_that_python_can_run_passes_on_host(built_catalogue):
    finished = assetgen("run", *built_catalogue.glob("assets/*/"), "--json")

    outcomes = {(row["asset"], row["outcome"]) for row in finished.json["results"]}
    assert outcomes == {
        (name, "unsupported" if name in NOT_FOR_PYTHON else "passed") for name in find_assets()
    }
    assert finished.status == 0


def test_the_android_set_checks_itself_on_plain_torch(built_catalogue):
    """tests/compatibility/test_agreement.py does the same on torch 2.1.0."""
    files = [
        str(file) for file in built_catalogue.glob("assets/android/*.ptl") if file.stem not in NOT_FOR_PYTHON
    ]

    output = subprocess.check_output([sys.executable, "-W", "ignore", "-c", PLAIN_TORCH, *files], text=True)

    assert [line for line in output.splitlines() if line.endswith(".ptl")] == files
    assert len(files) >= 36


def test_each_desktop_asset_lacks_something_on_a_phone(built_catalogue):
    finished = assetgen("check", built_catalogue / "assets/desktop")

    assert finished.stdout.count("will not run on android-2.1.0") == 6
    for library in ("autograd", "FBGEMM", "LAPACK", "sparse tensors"):
        assert f"needs {library}, which android-2.1.0 is built without" in finished.stdout


def test_no_asset_holds_a_path_of_this_machine(built_catalogue):
    for file in built_catalogue.glob("assets/*/*.ptl"):
        data = b"".join(Archive(file.read_bytes()).values())  # the debug records are compressed
        assert not any(str(path).encode() in data for path in (REPOSITORY, sys.prefix, built_catalogue)), file


def test_no_sample_is_drawn_into_uninitialised_memory(built_catalogue):
    calls = count_calls(Model((built_catalogue / "assets/android/sampling_ops.ptl").read_bytes()))

    assert "aten::bernoulli_.Tensor" in calls
    assert [name for name in calls if "empty" in name] == []


def test_coverage_of_metas_list(built_catalogue, real_files):
    production = real_files / "pytorch/op-lists/model_ops.yaml"

    report = assetgen(
        "coverage", "android", "--workspace", built_catalogue, "--production", production, "--json"
    ).json

    assert report["checked"]["distinct_operators"] >= 1000
    assert set(report["checked"]["uncovered"]) == {
        "aten::backward",
        "aten::coalesce",
        "aten::is_coalesced",
        "aten::sparse_coo_tensor.indices",
        "aten::sparse_resize_and_clear_",
        "quantized::linear_dynamic_fp16",
        "quantized::linear_prepack_fp16",
        "quantized::linear_unpack_fp16",
    }


def test_the_committed_assets_are_intact_and_as_new_as_their_source():
    finished = assetgen("storage", "verify", "--workspace", REPOSITORY, "--json")

    assert [finding for finding in finished.json["findings"] if finding["is_fault"]] == []
    assert set(assetgen("storage", "list", "--workspace", REPOSITORY, "--json").json["assets"]) == set(
        find_assets()
    )
