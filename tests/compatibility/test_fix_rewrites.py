"""Each rewrite is held to today's eager torch, and to a real runtime on which the original fails."""

import io
import os
import random
import re
from pathlib import Path

import pytest
import torch
import torchvision  # noqa: F401 (it registers `nms`)
from torch.utils._pytree import tree_leaves

from assetgen.compatibility.check import find_faults
from assetgen.compatibility.messages import Compare
from assetgen.compatibility.rewrites import REWRITES
from assetgen.compatibility.runtimes import find_built_in
from assetgen.compatibility.worker.comparison import record_cases
from assetgen.compatibility.worker.rewriting import rewrite_module
from assetgen.compatibility.worker.service import answer
from assetgen.devices.registry import open_devices
from assetgen.jobs.models.fix import repair_for
from assetgen.jobs.models.proving import profiles_with_devices
from assetgen.ptl.model import Model
from assetgen.runs.execution import execute
from assetgen.runs.plan import plan_model
from assetgen.runs.results import Outcome
from support import REPOSITORY
from support.rewritten import FAILING, SAMPLED

pytestmark = pytest.mark.filterwarnings("ignore")

BY_NAME = {rewrite.name: rewrite for rewrite in REWRITES}
TOLERANCES = {torch.float16: 4e-3, torch.bfloat16: 3e-2, torch.float64: 1e-10, torch.complex128: 1e-10}
BEFORE_1_12 = ["GELU", "pad"]
ON_1_13 = [name for name in BY_NAME if name not in BEFORE_1_12]


@pytest.fixture(autouse=True)
def _seeded_and_without_gradients():
    random.seed(0)
    torch.manual_seed(0)
    with torch.no_grad():  # which the fused paths need
        yield


def lite(module):
    return module._save_to_buffer_for_lite_interpreter()


def test_every_rewrite_has_both_tests():
    assert BY_NAME.keys() == SAMPLED.keys() == FAILING.keys()


@pytest.mark.parametrize(("name", "make"), [(name, make) for name in SAMPLED for make in SAMPLED[name]])
def test_it_computes_what_eager_torch_does(name, make):
    rewrite, eager = BY_NAME[name], make().eval()
    module = torch.jit.load(io.BytesIO(lite(torch.jit.script(eager))))
    operators = rewrite.functions or {"aten::tanh", "aten::linear", "aten::topk"}

    assert rewrite_module(module, rewrite, operators) > 0
    data = lite(module)
    assert rewrite.traits or Model(data).operators.isdisjoint(operators)
    rewritten = torch.jit.load(io.BytesIO(data))
    for _ in range(60):
        arguments = eager.sample()
        with torch.jit.optimized_execution(False):
            results = rewritten(*arguments), eager(*arguments)
        for found, wanted in zip(*map(tree_leaves, results), strict=True):
            tolerance = TOLERANCES.get(wanted.dtype, 2e-5) * (
                wanted.is_floating_point() or wanted.is_complex()
            )
            torch.testing.assert_close(found, wanted, rtol=tolerance, atol=tolerance)


def assert_each_fails_and_then_passes(names, device):
    profiles, plans = profiles_with_devices([], [device], None), []
    for name in names:
        x = torch.randn(2, 4, 8)
        original = lite(torch.jit.trace(FAILING[name]().eval(), x, check_trace=False))
        repair = repair_for(profiles, Path("model.ptl"), original, [x.numpy()], answer)
        assert name in [applied.rewrite.name for applied in repair.rewrites]
        assert [finding.message for finding in repair.findings] == []
        assert all(finding.fixable != "no" for finding in find_faults(Model(original), profiles[0]))
        cases = record_cases(Compare(original, original, (x.numpy(),)))
        for file, data in {f"{name}, as it was": original, f"{name}, fixed": repair.model.data}.items():
            Path(file).write_bytes(data)
            plans.append(plan_model(Path(file).absolute(), Model(data), cases, Path.cwd()))

    results = list(execute(plans, device, 120, Path.cwd()))

    passed = [Path(result.file).name for result in results if result.outcome is Outcome.PASSED]
    assert passed == [f"{name}, fixed" for name in names], [result.message for result in results[1::2]]


def test_on_the_lite_build(mobile):
    assert_each_fails_and_then_passes([name for name in ON_1_13 if name != "complex dot"], mobile)


def test_on_the_published_library(android_sim):
    assert_each_fails_and_then_passes(ON_1_13, android_sim)


@pytest.mark.large
def test_on_torch_1_11():
    python = os.environ.get("ASSETGEN_TEST_PYTHON_1_11")
    if not python:
        pytest.skip("ASSETGEN_TEST_PYTHON_1_11 does not name a Python with torch 1.11, so NOTHING ran on it")
    with open_devices([f"host:{python}"]) as [device]:
        assert_each_fails_and_then_passes([*BEFORE_1_12, "attention", "fused attention", "RMS norm"], device)


@pytest.mark.parametrize("name", [name for name in BY_NAME if name != "complex dot"])
def test_the_result_fits_a_runtime_from_before_1_12(name):
    x = torch.randn(2, 4, 8)
    original = lite(torch.jit.trace(FAILING[name]().eval(), x, check_trace=False))

    repair = repair_for([find_built_in("android-1.10.0")], Path("model.ptl"), original, [], answer)

    assert [finding.message for finding in repair.findings if finding.is_error] == []


def test_the_manual_lists_each_rewrite_with_its_releases():
    manual = (REPOSITORY / "docs/check-your-model.md").read_text().partition("### Rewrites")[2]

    rows = re.findall(r"^\| (.+?) \|.*\| (.+?) \|$", manual.partition("\n## ")[0], re.MULTILINE)

    assert dict(rows[1:]) == {rewrite.name: rewrite.releases for rewrite in REWRITES}
