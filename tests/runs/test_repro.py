"""Repro folders."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from assetgen.devices.protocol import Raised
from assetgen.jobs.runs.repro import write_repro
from assetgen.jobs.runs.run import run_files
from assetgen.runs.results import Evidence
from support.commands import EXECUTABLE, assetgen, outcomes
from support.damage import redescribe
from support.models import save

pytestmark = pytest.mark.usefixtures("native")


def run(*arguments):
    return assetgen("run", *arguments, "--device", "native", "--repro-dir", "repros", "--json")


def read_json(file):
    return json.loads(file.read_text())


def repeat_elsewhere(folder):
    """Move the folder, run its script from another, and return the one result that it records."""
    moved = folder.rename(Path.cwd() / f"it's moved é {folder.name}")
    path = f"{EXECUTABLE.parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.run([moved / "repeat.sh"], env=os.environ | {"PATH": path}, capture_output=True)
    assert process.returncode == 1, process.stderr
    [record] = moved.glob(".assetgen/runs/*.json")
    [result] = read_json(record)["results"]
    return result


class Invert(torch.nn.Module):
    def forward(self, x: torch.Tensor):
        return x.inverse()


def test_each_kind_of_failure_repeats_elsewhere(faulty):
    file = faulty("first", "wrong", "raises", "crashes", "hangs", name="-it's $(odd).ptl")
    original = outcomes(run(file, "--timeout", "1"))
    file.unlink()

    repeated = [repeat_elsewhere(folder) for folder in sorted(Path("repros").iterdir())]

    assert original.pop("last") == "passed"
    assert {result["case"]: result["outcome"] for result in repeated} == original
    assert set(original.values()) == {"error", "wrong value", "crashed", "timed out"}


def test_anyones_model_repeats_with_its_inputs(tmp_path):
    np.save("singular.npy", np.zeros((2, 2), np.float32))
    run(save(Invert(), tmp_path / "invert.ptl"), "--input", "singular.npy")
    (tmp_path / "singular.npy").unlink()

    [folder] = Path("repros").iterdir()

    assert "singular" in repeat_elsewhere(folder)["message"]


def test_a_wrong_value_leaves_its_inputs_and_both_outputs(faulty):
    [result] = run(faulty("wrong"), "-k", "wrong").json["results"]

    [folder] = Path("repros").iterdir()
    given, expected, actual = (np.load(folder / side / "0.npy") for side in ("inputs", "expected", "actual"))
    np.testing.assert_allclose(actual, np.cos(given), atol=1e-6)
    assert expected[0] == 100
    assert read_json(folder / "inputs" / "arguments.json") == ["0.npy"]
    assert read_json(folder / "result.json")["runtime"] == result["runtime"]
    assert (folder / "ir.txt").read_text() == assetgen(
        "ir", "faulty.ptl", "--case", "wrong", "--unfolded"
    ).stdout
    assert (folder / "device.log").is_file()


def test_a_case_that_must_raise_leaves_the_error_that_it_expected(faulty):
    run(redescribe(faulty(), "raises", raises="out of range"))

    [folder] = Path("repros").iterdir()
    assert (folder / "expected" / "error.txt").read_text() == "out of range\n"


def test_every_kind_of_case_makes_a_whole_folder(native, samples, tmp_path):
    results = run_files([samples / "kinds.ptl", samples / "tiny_model.ptl"], [native]).results
    evidence = Evidence(Raised("made up"), "")

    folders = {r.case: write_repro(replace(r, evidence=evidence), tmp_path, timeout=1) for r in results}

    assert outcomes(run(*folders.values())) == dict.fromkeys(folders, "passed")
    arguments = read_json(folders["containers"] / "inputs" / "arguments.json")
    assert arguments == [[1, 2], {"a": [1.5]}, None, ["0.npy", 'é "\\\n\t😀'], 3, "(1+2j)"]


def test_an_earlier_folder_is_kept_however_long_the_name(faulty):
    file = faulty("wrong", name=f"{'x' * 250}.ptl")

    run(file)
    run(file)

    first, second = sorted(folder.name for folder in Path("repros").iterdir())
    assert second == f"{first}-2"
