"""Proves the word "checked", for every case that Python can run.

An operator with no result (`Print`, `Uninitialized`) is checked by being executed on the way to a result
that is compared. `RaiseException` is checked by its message.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch

from assetgen.asset.expected import TOLERANCE_KEYS, Outputs
from assetgen.asset.file import AssetFile
from assetgen.build.worker.finishing import load_lite
from assetgen.build.worker.proof import TRAP_MESSAGE, with_trap
from assetgen.project.catalogue import find_assets
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer


@pytest.fixture(
    params=[e for e in find_assets().values() if not {"autograd", "vulkan"} & set(e.needs)],
    ids=lambda e: e.name,
)
def asset(request, built_catalogue):
    entry = request.param
    torch.backends.quantized.engine = entry.engine
    return AssetFile.of(
        Model((built_catalogue / "assets" / entry.platforms[0] / f"{entry.name}.ptl").read_bytes())
    )


def perturbations(expected):
    """The expectation with one fact changed, and with one value of each tensor just out of tolerance."""
    yield replace(expected, facts=[*expected.facts[:-1], expected.facts[-1] + "0"])
    for index, (tensor, rule) in enumerate(zip(expected.tensors, expected.rules, strict=True)):
        if tensor.size and rule.keys() == TOLERANCE_KEYS:
            moved = tensor.copy()
            value = moved.flat[-1]
            if tensor.dtype.kind == "i":
                moved.flat[-1] ^= 1
            elif np.isfinite(value):
                step = (
                    3 * (rule["atol"] + rule["rtol"] * abs(value)) + abs(value - np.nextafter(value, 0)) or 1
                )
                moved.flat[-1] -= np.copysign(step, value)
            else:
                moved.flat[-1] = 0
            yield replace(
                expected, tensors=[*expected.tensors[:index], moved, *expected.tensors[index + 1 :]]
            )


def test_each_case_fails_when_its_expected_output_is_perturbed(asset):
    module = load_lite(asset.model.data)
    for case in (case for case in asset.description.cases if not case.raises):
        facts, tensors = actual = module.run_method(case.outputs_method)
        outputs, expected = Outputs(facts, [tensor.numpy() for tensor in tensors]), asset.expected(case)
        assert expected.compare(outputs).mismatch is None

        for wrong in perturbations(expected):
            assert wrong.compare(outputs).mismatch, case.name
            if wrong.tensors:  # from Python, an empty list of rules would have the wrong type
                rules = [{"none": 0.0, **rule} for rule in wrong.rules]
                stored = (list(wrong.facts), [torch.from_numpy(np.array(t)) for t in wrong.tensors], rules)
                with pytest.raises(torch.jit.Error, match=f"case {case.name}: "):
                    module.run_method("compare", case.name, actual, stored)


def test_each_case_fails_when_a_target_is_replaced_by_a_raise(asset):
    waiting = [(case, target) for case in asset.description.cases for target in case.targets]
    assert waiting
    while waiting:
        turn = {case.method: (case, target) for case, target in waiting}  # one for each method at a time
        waiting = [pair for pair in waiting if turn[pair[0].method] != pair]
        writer = Writer(asset.model)
        writer.set_methods(
            with_trap(m, turn[m.name][1]) if m.name in turn else m for m in asset.model.methods
        )
        module = load_lite(writer.to_bytes())

        for case, _ in turn.values():
            with pytest.raises(torch.jit.Error, match=TRAP_MESSAGE):
                module.run_method(case.outputs_method)
