"""Verdicts against real runs: on the published Android library, on a lite build and on desktop torch."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from assetgen.asset.file import AssetFile
from assetgen.compatibility.check import find_faults, has_errors, judge
from assetgen.compatibility.dataflow import follow
from assetgen.compatibility.runtimes import find_profile
from assetgen.devices.host import HostDevice
from assetgen.devices.protocol import Call, TensorFile
from assetgen.ptl.full import FullModel, read_either
from assetgen.ptl.model import BUNDLED_INPUTS, Model
from assetgen.ptl.writer import Writer
from assetgen.runs.execution import execute
from assetgen.runs.plan import Plan, PlannedCall, plan_files
from assetgen.runs.results import Outcome
from support import REPOSITORY
from support.android import FULL_LIBRARY
from support.commands import assetgen
from support.models import save

# What only a phone lacks, or has. The lite build settles these.
MOBILE_ONLY = {
    "inverse", "inverse_or_raise", "spectral_norm", "sort_tuples", "vulkan_then_log", "vulkan_gelu",
    "silu_for_vulkan", "vulkan_select", "vulkan_softmax", "sparse", "sparse_by_layout", "stores_sparse",
    "no_kernel", "conjugate", "conjugate_in_list", "stores_complex", "hermitian_transform",
    "inverse_hermitian_transform", "inverse_transform_of_real", "covariance", "correlation", "dot_products",
    "hermitian_transform_2d", "vulkan_log_softmax", "vulkan_unpacked",
}  # fmt: skip
# The real files' arguments, by the start of their names. A tuple is the shape of a tensor.
REAL_ARGUMENTS = {
    "_model": [(1, 3, 32, 32)],
    "android_api_module": [(1,)],
    "delegate_test": [(1,), (1,)],
    "model": [(1, 1, 64, 64)],
    "script_module": [1],
    "test_versioned_div_scalar": [(1,), 2.0],
    "test_versioned_div_tensor": [(1,), (1,)],
    "test_versioned_gelu": [(1,)],
    "test_versioned_l": [1, 2],
    "test_versioned_random": [(1,)],
}


def tensor(array):
    file = Path("x".join(map(str, array.shape))).absolute()
    array.tofile(file)
    return TensorFile(array.dtype.name, array.shape, file)


@pytest.fixture
def zoo_calls(zoo):
    call = Call("forward", arguments=(tensor(zoo.input),))
    return {zoo[name]: call for name in zoo.names if name != "full"}


@pytest.fixture
def further_zoo_calls(zoo):
    call = Call("forward", arguments=(tensor(zoo.input),))
    for_nnapi = Call("forward", arguments=(tensor(zoo.input[0, 0, 0]),) * 4)
    return {zoo[name]: call for name in ("full", *zoo.other_names)} | {zoo["nnapi"]: for_nnapi}


@pytest.fixture
def real_calls(real_files):
    def call(file):
        row = next((row for start, row in REAL_ARGUMENTS.items() if file.name.startswith(start)), [])
        arguments = (tensor(np.ones(each, np.float32)) if isinstance(each, tuple) else each for each in row)
        return Call("forward", arguments=tuple(arguments))

    files = [*real_files.rglob("*.ptl"), *real_files.rglob("*.ff")]
    assert len(files) > 40
    return {file: call(file) for file in files}


@pytest.fixture
def asset_calls(built_catalogue):
    files = sorted(built_catalogue.glob("assets/android/*.ptl"))
    assert len(files) > 30
    return {
        file: Call("forward", bundled=bool(Model(file.read_bytes()).method(BUNDLED_INPUTS))) for file in files
    }


class VulkanInput(torch.nn.Module):
    def forward(self):
        return (torch.ones(1, 1, 4, 4).to("vulkan"),)


ON_VULKAN = """\
  def on_vulkan(self: {}) -> Tensor:
    return (self).forward(torch.to(torch.ones([1, 1, 4, 4]), torch.device("vulkan")), )
"""


def called_as_an_app_would(file, call, from_java=False):
    """An app moves the inputs of a model that is marked for Vulkan. A runner needs a method that does."""
    model = read_either(file.read_bytes())
    if not (isinstance(model.root.state, dict) and model.root.state.get("optimized_for_vulkan")):
        return file, call
    mover = Model(save(VulkanInput(), Path("mover.ptl")).read_bytes()).method("forward")
    writer = Writer(model)
    writer.drop_debug_records()
    moved = replace(mover, qualified_name=f"{model.root.cls}.moved", signature=None)
    writer.revise_methods([*model.methods, moved])
    with writer.editing_source() as source:
        source.add_methods(model.root.cls, {"on_vulkan": ON_VULKAN.format(model.root.cls)})
    Path(file.name).write_bytes(writer.to_bytes())
    return Path(file.name), Call("on_vulkan") if from_java else Call("forward", arguments_method="moved")


def disagreements(device, calls, *runtimes):
    """For each runtime, the files on which its verdict is not what happened."""
    plans = [Plan(file, "", "qnnpack", (), (PlannedCall("forward", call),)) for file, call in calls.items()]
    ran = {Path(result.file): result.outcome is Outcome.RAN for result in execute(plans, device, 120, Path())}
    models = {file: Model(file.read_bytes()) for file in calls}
    return [
        {file.stem for file, model in models.items() if ran[file] == has_errors(model, find_profile(runtime))}
        for runtime in runtimes
    ]


@pytest.mark.parametrize("calls", ["zoo_calls", "real_calls", "asset_calls"])
def test_whole_files_on_the_lite_build(mobile, calls, request):
    moved = dict(called_as_an_app_would(*each) for each in request.getfixturevalue(calls).items())

    assert disagreements(mobile, moved, "lite-1.13.1", "android-1.13.1") == [set(), set()]


def test_every_case_of_the_catalogue_on_the_lite_build(mobile, built_catalogue, tmp_path):
    files = [*built_catalogue.glob("assets/android/*.ptl"), *built_catalogue.glob("assets/desktop/*.ptl")]
    # With no needs and no excuses, the build itself has to fail.
    plans = [
        replace(plan, needs=(), engine="qnnpack", asset=None) for plan in plan_files(files, "", [], tmp_path)
    ]

    results = list(execute(plans, mobile, 120, tmp_path))

    profile = find_profile("lite-1.13.1")
    findings = {file.stem: find_faults(Model(file.read_bytes()), profile) for file in files}
    predicted = {(name, each.case) for name, found in findings.items() for each in found if each.is_error}
    assert predicted == {(result.asset, result.case) for result in results if result.outcome.fails()}
    assert len(results) > 1400
    assert len(predicted) > 50


@pytest.mark.parametrize("calls", ["zoo_calls", "further_zoo_calls", "real_calls", "asset_calls"])
def test_whole_files_on_the_published_library(android_sim, calls, request):
    """An error says that the file fails. A warning with one of these codes says that it may."""
    may_fail = ("java-output", "known-fault", "no-forward")
    moved = dict(
        called_as_an_app_would(*each, from_java=True) for each in request.getfixturevalue(calls).items()
    )
    plans = [Plan(file, "", "qnnpack", (), (PlannedCall("forward", call),)) for file, call in moved.items()]

    results = list(execute(plans, android_sim, 120, Path()))

    def agrees(result):
        findings = find_faults(read_either(Path(result.file).read_bytes()), find_profile(FULL_LIBRARY))
        has_error = any(each.is_error for each in findings)
        is_warned_of = any(each.code in may_fail and each.method in (None, "forward") for each in findings)
        return (has_error or is_warned_of) if result.outcome.fails() else not has_error

    assert len(results) == len(moved)
    assert {result.asset: result.message for result in results if not agrees(result)} == {}


def test_every_case_of_the_catalogue_on_the_published_library(android_sim, built_catalogue, tmp_path):
    files = [*built_catalogue.glob("assets/android/*.ptl"), *built_catalogue.glob("assets/desktop/*.ptl")]
    plans = [
        replace(plan, needs=(), engine="qnnpack", asset=None) for plan in plan_files(files, "", [], tmp_path)
    ]

    results = list(execute(plans, android_sim, 120, tmp_path))

    findings = {
        file.stem: find_faults(Model(file.read_bytes()), find_profile(FULL_LIBRARY)) for file in files
    }
    predicted = {(name, each.case) for name, found in findings.items() for each in found if each.is_error}
    warned = {
        (name, each.case) for name, found in findings.items() for each in found if each.code == "known-fault"
    }
    assert predicted == {(result.asset, result.case) for result in results if result.outcome.fails()}
    assert warned >= {("blas_lapack_ops", "vdot_complex"), ("lookalike_ops", "dot")}
    assert len(results) > 1400
    assert len(predicted) > 40


def test_the_full_librarys_profile_is_what_it_says_of_itself(android_sim):
    finished = assetgen("runtime", "derive", "android-sim", "--output", "derived.json")

    derived, built_in = find_profile("derived.json"), find_profile(FULL_LIBRARY)
    assert finished.status == 0
    assert (derived.is_full, derived.versions) == (True, built_in.versions)
    for section in ("features", "dtypes", "classes", "operators"):
        assert derived.sections[section] == built_in.sections[section]


def test_whole_files_on_desktop_torch(old_python, zoo_calls, real_calls, asset_calls):
    assets = {file.stem: AssetFile.of(Model(file.read_bytes())) for file in asset_calls}
    needs_vulkan = {name for name, asset in assets.items() if "vulkan" in asset.description.needs}

    found = disagreements(
        HostDevice(old_python), zoo_calls | real_calls | asset_calls, "torch-2.1.0", "android-2.1.0"
    )

    # Only a phone's profile makes errors of the first group.
    assert found == [
        {"half_convolution", "dynamic_half", "dynamic_half_lstm", "no_quant_stub"},
        MOBILE_ONLY | needs_vulkan,
    ]


def test_no_phone_asset_has_what_failed_on_a_lite_build_of_2_1(built_catalogue, real_files):
    def rows(name):
        return [line.split("\t") for line in (real_files / "lite-2.1" / name).read_text().splitlines()]

    runnable = {name for name, keys in rows("operators.tsv") if keys != "-"}
    failures = {name: message for name, _, message in rows("failures.tsv")[1:]}
    for file in [*built_catalogue.glob("assets/android/*.ptl"), *built_catalogue.glob("assets/ios/*.ptl")]:
        asset = AssetFile.of(Model(file.read_bytes()))
        for case in asset.description.cases:
            method = asset.method_of(case)
            operators = {
                str(entry) for entry in method.operator_table if not entry.name.startswith("prepacked::")
            }
            assert operators <= runnable, case.name
            if (message := failures.get(f"{file.stem}::{case.name}")) and not case.is_expected_to_fail(
                "lite-2.1.0"
            ):
                # It kept its name, so it must have lost the operator that failed.
                assert "no fallback function is registered" in message, case.name
                assert not any(operator in message for operator in operators), case.name


def test_check_finds_each_case_that_failed_on_a_lite_build_of_2_1(real_files):
    """In the revisions that were measured, which the history keeps."""
    rows = [line.split("\t") for line in (real_files / "lite-2.1/failures.tsv").read_text().splitlines()]
    failed = {name for name, outcome, _ in rows if outcome == "error"}

    predicted = {
        f"{asset}::{finding.case}"
        for asset in {name.partition("::")[0] for name in failed}
        for finding in find_faults(
            Model((REPOSITORY / f"assets/history/{asset}@1.ptl").read_bytes()), find_profile("android-2.1.0")
        )
        if finding.is_error
    }

    assert predicted == failed


def test_the_profile_of_2_1_is_what_its_table_gives(real_files):
    script = REPOSITORY / "tools/derive_lite_profile.py"
    subprocess.run([sys.executable, script, real_files / "lite-2.1/operators.tsv", "layer.json"], check=True)

    assert (
        Path("layer.json").read_text()
        == (REPOSITORY / "assetgen/data/runtimes/parts/lite-2.1.json").read_text()
    )


def test_every_statement_of_real_bytecode_leaves_the_stack_empty(real_files):
    """Finding surplus arguments in bytecode 4 and 5 rests on this."""
    models = [Model(file.read_bytes()) for file in real_files.rglob("*.ptl")]
    profile = find_profile("torch-2.1.0")
    flows = [follow(method, profile, model.operator_version) for model in models for method in model.methods]

    assert sum(len(flow.calls) for flow in flows) > 1000
    assert [imbalance for flow in flows for imbalance in flow.imbalances] == []


def test_verdicts_on_source_against_the_full_interpreter(old_python, zoo):
    names = [
        name
        for name in (*zoo.names, "full_sort", "full_interpolate", "full_nms", "full_newer_operator")
        if "flat" not in name
    ]
    load = (
        "import sys, torch\ntorch.backends.quantized.engine = 'qnnpack'\nfor file in sys.argv[1:]:\n"
        "    try: torch.jit.load(file); print(file)\n    except Exception: pass"
    )

    loaded = subprocess.run(
        [old_python, "-c", load, *(zoo[name] for name in names)], capture_output=True, text=True, check=True
    ).stdout.split()

    profile = find_profile("2.1+full")
    # From the source alone, which shows only the faults that keep a file from loading.
    verdicts = {name: judge(FullModel(zoo[name].read_bytes()), profile) for name in names}
    fits = {name for name, verdict in verdicts.items() if not verdict.errors}
    loads = {Path(file).stem for file in loaded}
    assert loads - fits == {"stores_sparse"}  # which only a desktop has
    assert fits - loads == set()
