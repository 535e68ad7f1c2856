"""Real architectures, through `fix` or `optimize`, and then against eager torch on real runtimes."""

from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torchvision import models

import assetgen
from support.layers import with_input, with_statistics

pytestmark = [pytest.mark.large, pytest.mark.filterwarnings("ignore")]

VISION = {
    "resnet18": models.resnet18,
    "mobilenet_v2": models.mobilenet_v2,
    "mobilenet_v3_small": models.mobilenet_v3_small,
    "squeezenet1_1": models.squeezenet1_1,
    "lraspp": partial(models.segmentation.lraspp_mobilenet_v3_large, weights_backbone=None),
}


def assert_matches_eager(file, eager, inputs, device):
    with torch.no_grad():
        expected = eager(*inputs)
    np.save("expected.npy", expected["out"] if isinstance(expected, dict) else expected)
    options = {"inputs": saved(inputs), "expected": "expected.npy", "devices": device, "timeout": 1800}
    [result] = assetgen.run(file, **options).results
    print(f"{device}: {result.outcome.value} on {result.backend}, off by {result.worst_error}")
    assert result.outcome.value == "passed", result.message


def saved(inputs):
    for number, tensor in enumerate(inputs):
        np.save(f"input_{number}.npy", tensor)
    return [f"input_{number}.npy" for number in range(len(inputs))]


@pytest.mark.parametrize("backend", ["xnnpack", "vulkan"])
@pytest.mark.parametrize("capture", ["traced", "scripted"])
@pytest.mark.parametrize("name", VISION)
def test_a_vision_model_is_optimized(name, capture, backend, mobile):
    x = with_input(1, 3, 96, 96)
    eager = with_statistics(VISION[name]())
    module = torch.jit.trace(eager, x, strict=False) if capture == "traced" else torch.jit.script(eager)
    module.save("model.pt")

    report = assetgen.optimize("model.pt", "fast.ptl", backend=backend, inputs="x.npy")

    passes = report.passes
    print(f"packed {passes.packed_layers} of {passes.layers}, with {passes.transfers} transfers")
    assert (report.failure, report.retreats) == (None, [])
    assert passes.folded_batch_norms == passes.batch_norms
    dilated = 3 if (name, backend) == ("lraspp", "vulkan") else 0
    assert passes.packed_layers == passes.layers - dilated
    assert_matches_eager("fast.ptl", eager, [x], "mobile")


class Sentences(nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.encoder = encoder

    def forward(self, tokens, mask):
        return self.encoder(input_ids=tokens, attention_mask=mask).last_hidden_state


def mini_lm():
    from transformers import AutoModel, AutoTokenizer  # only `make test-large` installs it

    name = "sentence-transformers/all-MiniLM-L6-v2"
    batch = AutoTokenizer.from_pretrained(name)(
        ["A cat sat on the mat.", "Hi"], padding=True, return_tensors="pt"
    )
    return Sentences(AutoModel.from_pretrained(name)), [batch["input_ids"], batch["attention_mask"]]


def vision_transformer():
    model = models.vit_b_16()
    nn.init.normal_(model.heads.head.weight, std=0.02)  # it starts as zeros, which would hide everything
    return model, [torch.randn(1, 3, 224, 224)]


class DecoderBlock(nn.Module):
    def __init__(self):
        super().__init__()
        self.first_norm, self.second_norm = nn.RMSNorm(64), nn.RMSNorm(64)
        self.project, self.out = nn.Linear(64, 96, bias=False), nn.Linear(64, 64, bias=False)
        self.up, self.down = nn.Linear(64, 256), nn.Linear(128, 64)

    def forward(self, x):
        heads = self.project(self.first_norm(x)).unflatten(2, (12, 8)).transpose(1, 2)
        q, k, v = heads.split([8, 2, 2], 1)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        gate, value = self.up(self.second_norm(x)).chunk(2, 2)
        return x + self.down(F.silu(gate) * value)


def decoder():
    layers = nn.Embedding(100, 64), DecoderBlock(), DecoderBlock(), nn.RMSNorm(64), nn.Linear(64, 100)
    return nn.Sequential(*layers), [torch.randint(100, (2, 9))]


@pytest.mark.parametrize(
    ("make", "capture"),
    [(mini_lm, "traced"), (vision_transformer, "traced"), (decoder, "traced"), (decoder, "scripted")],
)
def test_a_transformer_is_fixed(make, capture, mobile, android_sim, android_cache, tmp_path):
    (tmp_path / "cache/mobile").symlink_to(
        android_cache.parent / "mobile"
    )  # `android_sim` has a cache of its own
    torch.manual_seed(0)
    eager, inputs = make()
    eager.eval()
    module = (
        torch.jit.trace(eager, inputs, check_trace=False) if capture == "traced" else torch.jit.script(eager)
    )
    module._save_for_lite_interpreter("model.ptl")
    runtimes = ["lite-1.13.1", "android-1.13.1+full"]

    report = assetgen.fix("model.ptl", "fixed.ptl", runtime=runtimes, inputs=saved(inputs))

    print(*report.rewrites, sep="\n")
    assert not assetgen.check("model.ptl", runtime=runtimes).ok
    assert report.ok, report.to_json()
    for device in ("mobile", "android-sim"):
        assert_matches_eager("fixed.ptl", eager, inputs, device)
