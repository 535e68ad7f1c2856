"""Verdicts against really loading and running on torch 2.1.0."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from assetgen.asset.file import AssetFile
from assetgen.compatibility.check import find_faults
from assetgen.compatibility.dataflow import follow
from assetgen.compatibility.runtimes import find_profile
from assetgen.ptl.model import Model

# What only a phone lacks, or has.
MOBILE_ONLY = {
    "inverse", "inverse_or_raise", "spectral_norm", "sort_tuples", "vulkan_then_log", "vulkan_gelu",
    "silu_for_vulkan",
}  # fmt: skip


def ones(*shape):
    return {"tensor": np.ones(shape).tolist()}


# The real files' arguments, by the start of their names.
REAL_ARGUMENTS = {
    "_model": [ones(1, 3, 32, 32)],
    "android_api_module": [ones(1)],
    "delegate_test": [ones(1), ones(1)],
    "model": [ones(1, 1, 64, 64)],
    "script_module": [1],
    "test_versioned_div_scalar": [ones(1), 2.0],
    "test_versioned_div_tensor": [ones(1), ones(1)],
    "test_versioned_gelu": [ones(1)],
    "test_versioned_l": [1, 2],
    "test_versioned_random": [ones(1)],
}


@pytest.fixture
def disagreements(old_python):
    def compare(arguments_by_file):
        """For each runtime, the files on which its verdict is not what happened."""
        Path("job.json").write_text(json.dumps({str(file): row for file, row in arguments_by_file.items()}))
        command = [old_python, Path(__file__).with_name("run_models.py"), "job.json", "ran.json"]
        subprocess.run(command, check=True, capture_output=True)
        ran = json.loads(Path("ran.json").read_text())
        models = {file: Model(file.read_bytes()) for file in arguments_by_file}
        return {
            runtime: {
                file.stem
                for file, model in models.items()
                if ran[str(file)] == any(each.is_error for each in find_faults(model, find_profile(runtime)))
            }
            for runtime in ("torch-2.1.0", "android-2.1.0")
        }

    return compare


def test_on_the_models_made_here(zoo, disagreements):
    job = {zoo[name]: [{"tensor": zoo.input.tolist()}] for name in zoo.names if name != "full"}

    assert disagreements(job) == {"torch-2.1.0": set(), "android-2.1.0": MOBILE_ONLY}


def test_on_real_files(real_files, disagreements):
    job = {
        file: next((row for start, row in REAL_ARGUMENTS.items() if file.name.startswith(start)), [])
        for file in [*real_files.rglob("*.ptl"), *real_files.rglob("*.ff")]
    }

    assert len(job) > 40
    assert disagreements(job) == {"torch-2.1.0": set(), "android-2.1.0": set()}


def test_on_our_assets(built_catalogue, disagreements):
    files = sorted((built_catalogue / "assets" / "android").glob("*.ptl"))
    models = {file: Model(file.read_bytes()) for file in files}
    needs_vulkan = {
        f.stem for f, model in models.items() if "vulkan" in AssetFile.of(model).description.needs
    }
    job = {
        file: "bundled" if model.method("get_all_bundled_inputs") else [] for file, model in models.items()
    }

    assert len(job) > 30
    assert disagreements(job) == {"torch-2.1.0": set(), "android-2.1.0": needs_vulkan}


def test_every_statement_of_real_bytecode_leaves_the_stack_empty(real_files):
    """Finding surplus arguments in bytecode 4 and 5 rests on this."""
    models = [Model(file.read_bytes()) for file in real_files.rglob("*.ptl")]
    profile = find_profile("torch-2.1.0")
    flows = [follow(method, profile, model.operator_version) for model in models for method in model.methods]

    assert sum(len(flow.calls) for flow in flows) > 1000
    assert [imbalance for flow in flows for imbalance in flow.imbalances] == []
