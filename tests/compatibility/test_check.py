import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from assetgen.asset.description import EXTRA_FILE, ExpectedFailure
from assetgen.asset.file import AssetFile
from assetgen.build.worker.finishing import with_renamed_operators
from assetgen.compatibility.check import platform_errors
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from assetgen.testing.damage import with_operator
from support import zoo_models
from support.commands import assetgen

# `test_misleading_models.py` has this finding.
ALSO_WARNED_OF = {"quantized_by_fbgemm": "channels-last"}


def check(file, runtime="android-2.1.0", *options):
    """The exit status and the report. Home folders are left out: they depend on where the tests are."""
    finished = assetgen("check", file, "--runtime", runtime, "--json", *options)
    (report,) = finished.json["files"]
    if not file.name.startswith("from_"):
        report["findings"] = [finding for finding in report["findings"] if finding["code"] != "home-path"]
    return finished.status, report


@pytest.mark.parametrize(
    ("name", "runtime", "code", "fragments"),
    [
        (
            "interpolate",
            "2.1.0",
            "unknown-operator",
            ["aten::_upsample_lanczos2d_aa.vec", "freezing", "tracing"],
        ),
        ("interpolate_flat", "ios", "unknown-operator", ["aten::_upsample_lanczos2d_aa.vec"]),
        ("newer_operator", "2.1.0", "unknown-operator", ["aten::rms_norm", "other operators"]),
        ("attention", "1.13.1", "unknown-operator", ["Use android-2.1.0"]),
        ("sort_tuples", "2.1.0", "unknown-operator", ["aten::sorted.any"]),
        ("stft", "2.1.0", "argument-count", ["9 arguments", "takes 8", "`align_to_window`"]),
        ("attention_5", "2.1.0", "argument-count", ["aten::scaled_dot_product_attention is", "`enable_gqa`"]),
        ("linear", "1.10", "bytecode-version", ["bytecode 8", "Backport it to bytecode 7"]),
        ("linear_7", "1.10", "debug-format", ["even after a backport"]),
        (
            "gelu_7",
            "1.10",
            "operator-version",
            ["version 10 because of aten::gelu", "backport does not help"],
        ),
        ("linear_flat", "android-1.13.1", "flatbuffer", ["switched off"]),
        ("inverse", "2.1.0", "missing-feature", ["aten::linalg_inv needs LAPACK", "loads, then"]),
        ("inverse_or_raise", "ios", "missing-feature", ["aten::linalg_pinv needs LAPACK"]),
        ("spectral_norm", "2.1.0", "missing-feature", ["LAPACK"]),
        ("lstm", "2.1.0", "unparsable-type", ["PackedSequence", "Wrap"]),
        ("named_tuple_in_list", "2.1.0", "unparsable-type", ["Pair"]),
        ("empty_tuple", "2.1.0", "unparsable-type", ["Tuple[()]"]),
        ("union_in_list", "2.1.0", "unparsable-type", ["Union"]),
        ("enum", "2.1.0", "enum-value", ["mode holds the enum Mode"]),
        ("uint16", "2.1.0", "unknown-dtype", ["codes", "uint16"]),
        ("newer_dtype", "2.1.0", "unknown-dtype", ["uint16"]),
        ("nms", "2.1.0", "external-operator", ["torchvision::nms", "separate native library"]),
        ("linear_on_cuda", "2.1.0", "foreign-device", ["weight and 1 more", "cuda:0", "Export from the CPU"]),
        ("on_cuda", "2.1.0", "foreign-device", ["cuda:0"]),
        ("vulkan_then_log", "ios", "foreign-device", ["vulkan"]),
        ("vulkan_log", "2.1.0", "no-gpu-kernel", ["aten::log has no Vulkan kernel"]),
        ("silu_for_vulkan", "2.1.0", "no-gpu-kernel", ["aten::silu has no Vulkan kernel"]),
        ("gelu_for_metal", "ios", "no-gpu-kernel", ["aten::gelu has no Metal kernel"]),
        ("vulkan_gelu", "1.13.1", "no-gpu-kernel", ["aten::gelu"]),
        ("vulkan_select", "1.13.1", "no-gpu-kernel", ["aten::select.int", "only dim=0"]),
        ("no_kernel", "ios", "no-kernel", ["knows quantized::conv2d_unpack", "loads, then"]),
        ("sparse", "ios", "missing-feature", ["aten::to_sparse needs sparse tensors"]),
        ("stores_sparse", "2.1.0", "missing-feature", ["stored is sparse"]),
        ("conjugate", "ios", "missing-feature", ["aten::conj conjugates", "conj_physical"]),
        ("half_convolution", "2.1.0", "wrong-dtype", ["layer stem", "float16", "no kernel", "in float32"]),
        ("double_for_xnnpack", "2.1.0", "wrong-dtype", ["float64", "no kernel", "in float32"]),
        ("float_between_stubs", "ios", "wrong-dtype", ["layer stem", "is given a quantized tensor"]),
        ("no_quant_stub", "2.1.0", "wrong-dtype", ["layer stem", "QuantStub"]),
        ("mismatched_layers", "2.1.0", "wrong-shape", ["layer 1", "takes 3", "given 2"]),
        ("dynamic_half", "2.1.0", "missing-feature", ["layer head", "QNNPACK", "does not load"]),
        ("vulkan_integers", "2.1.0", "wrong-dtype", ["int64 to Vulkan"]),
        ("nnapi", "2.1.0", "missing-feature", ["NNAPI"]),
        ("full_classifier", "2.1.0", "wrong-form", ["assetgen fix", "android-2.1.0+full"]),
        ("full_newer_operator", "2.1+full", "unknown-operator", ["aten::rms_norm"]),
        ("dynamic_half_lstm", "2.1.0", "missing-feature", ["The layer cells is quantized to float16"]),
        ("vulkan_unpacked_no_bias", "2.1.0", "no-gpu-kernel", ["convolution that has no bias"]),
        ("vulkan_unpacked_linear", "1.13.1", "no-gpu-kernel", ["bias requires a gradient"]),
        ("full_nms", "2.1+full", "external-operator", ["torchvision_ops"]),
        ("linear_flat", "2.1+full", "wrong-form", ["only bytecode"]),
    ],
)
def test_errors(zoo, name, runtime, code, fragments):
    status, report = check(zoo[name], runtime)
    finding = report["findings"][0]

    assert (status, report["fits"], finding["code"], finding["severity"]) == (1, False, code, "error")
    for fragment in fragments:
        assert fragment in f"{finding['message']} {finding['remedy']}"


@pytest.mark.parametrize(
    ("runtime", "is_missing"), [("android-1.10", True), ("ios-1.9", True), ("1.11", False)]
)
def test_there_is_no_fft_before_1_11(zoo, runtime, is_missing):
    _, report = check(zoo["stft_frozen"], runtime)

    assert any("aten::stft needs FFT" in finding["message"] for finding in report["findings"]) is is_missing


@pytest.mark.parametrize(
    ("name", "code", "fragment"),
    [
        ("inverse_in_branch", "missing-feature", "inside a branch"),
        ("stft_in_branch", "argument-count", "inside a branch"),
        ("attention_in_branch_5", "argument-count", "inside a branch"),
        ("training", "training-mode", "training mode"),
        ("always_drops", "random-output", "each call gives another result"),
        ("dropout_traced", "random-output", "each call gives another result"),
        ("quantized_by_fbgemm", "duplicate-weights", "stored twice"),
        ("no_forward", "no-forward", "no `forward`"),
        ("gather_by_int32", "known-fault", "`index` is int32"),
        ("writes_into_temporaries", "known-fault", "after freeing them"),
        ("half_pooling", "known-fault", "aten::avg_pool2d has been seen to fail"),
        ("from_linux_home", "home-path", "/home/ada,"),
        ("from_mac_home", "home-path", "/Users/ada,"),
        ("from_windows_home", "home-path", "C:\\Users\\ada,"),
        ("mask", "java-output", "a bool tensor"),
        ("half", "java-output", "a float16 tensor"),
        ("keyed_by_float", "java-output", "Dict[float, Tensor]"),
    ],
)
def test_warnings(zoo, name, code, fragment):
    status, report = check(zoo[name])
    (finding,) = (each for each in report["findings"] if each["code"] != ALSO_WARNED_OF.get(name))

    assert (status, report["fits"], finding["code"], finding["severity"]) == (0, True, code, "warning")
    assert fragment in finding["message"]


@pytest.mark.parametrize(
    ("name", "runtime", "oldest"),
    [
        ("interpolate_frozen", "2.1.0", "android-1.12.0"),
        ("interpolate_traced", "2.1.0", "android-1.12.0"),
        ("stft_frozen", "ios", "ios-1.12.0"),
        ("attention_6", "2.1.0", "android-2.1.0"),
        ("linear_4", "2.1.0", "android-1.12.0"),
        ("linear_flat", "2.1.0", "android-2.1.0"),
        ("linear_int8", "2.1.0", "android-1.12.0"),
        ("linear_xnnpack", "2.1.0", "android-1.12.0"),
        ("lstm_wrapped", "2.1.0", "android-1.12.0"),
        ("named_tuple", "2.1.0", "android-1.12.0"),
        ("frobenius_norm", "2.1.0", "android-1.12.0"),
        ("inverse", "torch-2.1.0", "torch-1.12.0"),
        ("vulkan_then_log", "2.1.0", "android-1.12.0"),
        ("vulkan_gelu", "2.1.0", "android-2.1.0"),
        ("mask_as_bytes", "2.1.0", "android-1.12.0"),
        ("mask", "ios", "ios-1.12.0"),
        ("quantized", "ios", "ios-1.12.0"),
        ("mode_without_effect", "2.1.0", "android-1.12.0"),
        ("full_sort", "2.1+full", "android-1.12.0+full"),
        ("sort_tuples", "2.1+full", "android-1.12.0+full"),
        ("from_server", "2.1.0", "android-1.12.0"),
    ],
)
def test_sound_models_have_no_findings(zoo, name, runtime, oldest):
    status, report = check(zoo[name], runtime)

    assert (status, report["findings"], report["oldest_runtime"]["name"]) == (0, [], oldest)


def test_the_report_gives_method_line_and_remedy(zoo):
    source = Path(zoo_models.__file__)
    line = source.read_text().splitlines().index("    return torch.linalg.inv(x)") + 1

    finished = assetgen("check", zoo["inverse"])

    assert finished.stdout.startswith(f"{zoo['inverse']}: will not run on android-2.1.0 (1 error")
    assert f"  error [missing-feature] in forward at {source}:{line}\n" in finished.stdout
    assert "    Compute the result before export" in finished.stdout
    assert finished.stdout.endswith("  No known android runtime fits.\n")


def test_an_old_runtime_has_operators_of_its_own(real_files, zoo):
    finished = assetgen("check", real_files / "apps" / "neural", "--runtime", "1.9")
    _, report = check(zoo["interpolate"], "1.10")

    assert finished.status == 0
    assert "Oldest runtime that fits: android-1.9.0." in finished.stdout
    assert "unknown-operator" in [finding["code"] for finding in report["findings"]]


def test_a_verdict_on_source_says_what_it_leaves_open(zoo):
    finished = assetgen("check", zoo["full_sort"], "--runtime", "2.1+full")

    assert "fits android-2.1.0+full (" in finished.stdout
    assert "argument types and dtypes not checked)" in finished.stdout


def test_an_operator_of_caffe2_has_no_library_to_build(zoo):
    model = Model(zoo["linear"].read_bytes())
    writer = Writer(model)
    renamed = {"aten::linear": "_caffe2::RoIAlign"}
    writer.set_methods(with_renamed_operators(method, renamed) for method in model.methods)
    Path("caffe2.ptl").write_bytes(writer.to_bytes())

    _, report = check(Path("caffe2.ptl"))

    assert report["findings"][0]["remedy"].startswith("Export without Caffe2 operators")


def test_an_unreadable_file_does_not_hide_the_others(zoo):
    Path("empty.ptl").touch()

    finished = assetgen("check", "empty.ptl", zoo["stft"], zoo["linear"], "--json")

    assert finished.status == 2
    assert [entry.get("fits") for entry in finished.json["files"]] == [None, False, True]
    assert "empty.ptl" in finished.stderr


def test_an_assets_errors_name_the_case_unless_it_expects_to_fail(samples):
    sound = AssetFile.of(Model((samples / "kinds.ptl").read_bytes()))
    case, old = next(
        (case, entry.name)
        for case in sound.description.cases
        for entry in sound.method_of(case).operator_table
        if entry[1:] == ("", 1) and entry.name.startswith("aten::")
    )
    broken = Model(with_operator(sound.model.data, case.name, old, "aten::inverse"))
    writer = Writer(broken)
    excused = replace(
        sound.description, cases=(replace(case, expected_failure=ExpectedFailure("no LAPACK")),)
    )
    writer.set_extra_file(EXTRA_FILE, excused.to_json())

    assert platform_errors(sound.model, "android") == platform_errors(sound.model, "ios") == []
    assert [(error.case, error.method) for error in platform_errors(broken, "ios")] == [
        (case.name, case.method)
    ]
    assert platform_errors(broken, "desktop") == platform_errors(Model(writer.to_bytes()), "ios") == []


@pytest.mark.parametrize("command", ["inspect", "check"])
def test_nothing_heavy_is_imported(zoo, command):
    arguments = [sys.executable, "-X", "importtime", "-m", "assetgen", command, zoo["linear_xnnpack"]]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}

    assert "assetgen.ptl.model" in imported
    assert not imported & {"torch", "numpy", "rich", "yaml"}
