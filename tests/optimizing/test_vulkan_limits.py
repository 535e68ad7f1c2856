"""Whatever the passes give to Vulkan, a real driver must compute rightly."""

import random
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from assetgen.asset.model_cases import ModelCase
from assetgen.compatibility.messages import Compare
from assetgen.compatibility.repair import export_request
from assetgen.jobs.models.calls import call_cases
from assetgen.optimizing.records import VULKAN, Optimize, PassChoices
from assetgen.optimizing.worker.service import answer
from assetgen.runs.results import Outcome
from support.layers import with_statistics

pytestmark = pytest.mark.filterwarnings("ignore")
pick = random.choice


class Between(nn.Module):
    """Has packed layers on both sides of a step, so that the step goes to Vulkan if it can."""

    def __init__(self, step, channels, batch):
        super().__init__()
        self.x = torch.randn(batch, 3, pick([6, 9]), pick([6, 7, 12]))
        self.first, self.step = nn.Conv2d(3, channels, 1), step
        shape = with_statistics(self).step(self.first(self.x)).shape
        self.last = nn.Conv2d(shape[1], 2, 1) if len(shape) == 4 else nn.Linear(shape[-1], 2)

    def forward(self, zero):
        return self.last(self.step(self.first(self.x + zero)))


def steps(channels):
    size, stride = pick([1, 3, 5, (1, 3)]), pick([1, 2, (2, 1)])
    options = {
        "padding": pick([0, 1, 2]),
        "dilation": 1 if size == 5 else pick([1, 2]),
        "bias": pick([True, False]),
    }
    constant, number = torch.rand(pick([(1,), (channels, 1, 1), (1, 1, 1, 1)])) + 1, pick([2, 0.5])
    combine = pick([torch.add, torch.sub, torch.mul, lambda x, y: x / (y * y + 1)])
    is_ceiled, target = pick([True, False]), pick([1, 2, 3])
    return [
        nn.Conv2d(channels, pick([3, 8]), size, stride, **options),
        nn.Conv2d(channels, channels, size, stride, groups=channels, **options),
        nn.Sequential(nn.Conv2d(channels, 5, 3, padding="same"), pick([nn.ReLU6(), nn.Hardtanh(-1, 0.1)])),
        nn.ConvTranspose2d(channels, pick([3, 8]), pick([2, 3]), 2, pick([0, 1]), pick([0, 1])),
        nn.Sequential(
            pick([nn.Sigmoid(), nn.Tanh(), nn.Hardswish(), nn.Hardsigmoid()]), nn.BatchNorm2d(channels)
        ),
        nn.MaxPool2d(pick([2, 3]), 2, pick([0, 1]), pick([1, 2]), ceil_mode=is_ceiled),
        nn.AvgPool2d(pick([2, 3]), 2, pick([0, 0, 1])),
        nn.Upsample(scale_factor=pick([2, 3, 1.5])),
        lambda x: F.adaptive_avg_pool2d(x, target),
        lambda x: combine(F.leaky_relu(x, 0.2), constant),
        lambda x: combine(x.clamp(-0.5, 0.5), number),
        lambda x: combine(x, x.mean([2, 3], is_ceiled).flatten(1).unsqueeze(2).unsqueeze(3)),
        lambda x: combine(x.mean([2, 3], True), x),
        lambda x: torch.cat([x, x.relu(), x], 1),
        lambda x: x.mean([2, 3]),
        lambda x: x.flatten(target - (target == 3)),
    ]


class Many(nn.Module):
    def __init__(self, parts):
        super().__init__()
        self.parts = nn.ModuleList(parts)

    def forward(self, zero):
        return tuple(part(zero) for part in self.parts)


def test_random_calls_are_right_on_lavapipe(mobile):
    random.seed(0)
    torch.manual_seed(0)
    shapes = [(1, 1), (3, 1), (8, 1), (4, 2)]
    parts = [Between(step, channels, batch) for channels, batch in shapes for step in steps(channels)]
    model, zero = Many(parts).eval(), torch.zeros(1)
    data = torch.jit.trace(model, zero, check_trace=False)._save_to_buffer_for_lite_interpreter()

    optimized = answer(
        Optimize(export_request(data), PassChoices(VULKAN), Compare(data, data, (zero.numpy(),)))
    )

    Path("many.ptl").write_bytes(optimized.model)
    [result] = call_cases(
        Path("many.ptl").absolute(), [ModelCase("all", "forward", [zero.numpy()])], mobile, 120
    )
    assert result.outcome is Outcome.RAN, result.message
    wrong = [
        f"{part.step} after {part.first}, off by {(torch.tensor(found) - wanted).abs().max():g}"
        for part, wanted, found in zip(parts, model(zero), result.value, strict=True)
        if not torch.allclose(torch.tensor(found), wanted, atol=1e-4)
    ]
    assert wrong == []
    on_vulkan = {
        each.operator.split(".")[0] for each in optimized.results.placements if each.backend == VULKAN
    }
    assert {f"aten::{name}" for name in ("cat", "mean", "batch_norm", "avg_pool2d", "div")} <= on_vulkan
    assert {"vulkan_prepack::run_tconv2d_context", "aten::upsample_nearest2d"} <= on_vulkan
