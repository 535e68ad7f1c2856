"""`optimize` on small models. Most tests answer the worker's requests in this process, to save its start."""

import contextlib
import importlib
import io
import itertools
import random
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.bundled_inputs import augment_model_with_bundled_inputs, bundle_large_tensor
from torch.utils.mobile_optimizer import optimize_for_mobile

import assetgen
from assetgen.compatibility.messages import Failed
from assetgen.compatibility.worker.comparison import reason_for
from assetgen.optimizing.worker import limits
from assetgen.optimizing.worker.placement import fewest_transfers
from assetgen.optimizing.worker.service import answer
from assetgen.ptl.model import Model
from support.commands import assetgen as command
from support.layers import convolution_and_norm, with_input, with_statistics
from support.models import load_lite

pytestmark = pytest.mark.filterwarnings("ignore")
OUTPUT = Path("fast.ptl")


@pytest.fixture
def optimize(monkeypatch):
    def ask(request):
        try:
            return answer(request)
        except Exception as error:
            return Failed(reason_for(error))

    job = importlib.import_module("assetgen.jobs.models.optimize")
    monkeypatch.setattr(job, "torch_on_demand", lambda service: contextlib.nullcontext(ask))

    def run(module, backend, **options):
        torch.jit.save(module, "model.pt", {"labels.txt": "cat"})
        report = assetgen.optimize("model.pt", OUTPUT, backend=backend, **{"inputs": "x.npy", **options})
        assert report.ok == OUTPUT.exists()
        return report

    return run


def places(report):
    return [(each.operator.partition("::")[2], each.backend) for each in report.passes.placements]


def test_it_keeps_the_bias_that_torch_drops():
    x = with_input(1, 3, 8, 8)
    eager = convolution_and_norm()
    traced = torch.jit.trace(eager, x)
    traced.save("model.pt")

    finished = command("optimize", "model.pt", "--for", "xnnpack", "--input", "x.npy", "--output", OUTPUT)

    assert not torch.allclose(optimize_for_mobile(traced)(x), eager(x), atol=0.1)
    torch.testing.assert_close(load_lite(OUTPUT.read_bytes())(x), eager(x))
    for line in (
        "Folded 1 of 1 batch norm.",
        "On XNNPACK: conv2d_clamp_run (1).",
        "ms, and took",
        "bytes, and had",
    ):
        assert line in finished.stdout


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.head = nn.Embedding(500, 64), nn.Linear(64, 500)
        self.head.weight = self.table.weight
        self.block = with_statistics(nn.Sequential(nn.Conv2d(64, 64, 3, padding=1), nn.BatchNorm2d(64)))

    def forward(self, x):
        return self.head(self.table(self.block(self.block(x)).flatten(1)[:, :3].gt(0).long()))

    @torch.jit.export
    def features(self, x):
        return self.block(x)


@pytest.mark.parametrize("backend", ["xnnpack", pytest.param("vulkan", marks=pytest.mark.slow)])
def test_methods_inputs_and_files_stay_and_tied_weights_are_stored_once(optimize, backend, request):
    if backend == "vulkan":
        request.getfixturevalue("mobile")
    x = with_input(1, 64, 1, 1)
    module = torch.jit.load(io.BytesIO(torch.jit.script(Tied().eval()).save_to_buffer()))  # a type of its own
    augment_model_with_bundled_inputs(module, [(bundle_large_tensor(x),)])

    report = optimize(module, backend)

    model = Model(OUTPUT.read_bytes())
    assert report.comparison.methods == ("forward", "features")
    assert (report.passes.packed_layers, report.passes.layers) == (4, 4)
    assert (model.extra_file("labels.txt"), bool(model.method("get_all_bundled_inputs"))) == (b"cat", True)
    assert report.bytes_after < 4 * (500 * 64 + 64 * 64 * 9) + 40_000


class Overflowing(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = convolution_and_norm()

    def forward(self, x):
        y = self.stem(x)
        return torch.relu(torch.add(y, y.masked_fill(y > 1, float("inf"))))


@pytest.mark.slow
def test_a_pass_that_changes_the_outputs_is_named_and_left_out(optimize):
    """torch's fused add and ReLU turns infinity into the largest float."""
    with_input(1, 3, 8, 8)

    report = optimize(torch.jit.script(Overflowing().eval()), "xnnpack")

    [retreat] = report.retreats
    assert (retreat.left_out, retreat.layer[:15]) == ("fusing add and ReLU", "aten::_add_relu")
    assert (report.ok, report.passes.packed_layers, report.passes.folded_batch_norms) == (True, 1, 1)


def test_with_no_inputs_it_writes_only_if_asked_to(optimize):
    module = torch.jit.script(convolution_and_norm())

    assert "not compared" in optimize(module, "xnnpack", inputs=()).failure
    assert "not compared" in optimize(module, "xnnpack", inputs=(), allow_unproven=True).unproven
    assert OUTPUT.exists()


def test_vulkan_with_no_device_is_no_proof(optimize, monkeypatch, tmp_path):
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path / "empty"))
    with_input(1, 3, 8, 8)
    module = torch.jit.script(convolution_and_norm())

    with pytest.raises(assetgen.UnavailableError, match="Only a device with Vulkan"):
        optimize(module, "vulkan")
    assert optimize(module, "vulkan", allow_unproven=True).unproven == "it has not run on Vulkan"
    assert optimize(module, "vulkan", allow_unproven=True, inputs=()).passes.packed_layers == 1
    with pytest.raises(assetgen.InputError, match="for a GPU already"):
        assetgen.optimize(OUTPUT, "again.ptl", backend="xnnpack")


def test_what_cannot_run_is_refused_with_the_reason(optimize):
    with_input(1, 4, 4, 4)

    class Inverse(nn.Module):
        def forward(self, x):
            return x.inverse()

    grouped = optimize(torch.jit.script(nn.Conv2d(4, 4, 1, groups=2)), "vulkan", allow_unproven=True)

    assert "LAPACK" in optimize(torch.jit.script(Inverse()), "xnnpack").failure
    assert (grouped.ok, "grouped" in grouped.passes.placements[0].reason) == (False, True)


def test_bad_usage_touches_nothing(zoo, optimize):
    def refused(model, *fragments, backend="xnnpack"):
        options = ("--for", backend, "--output", OUTPUT, "--allow-unproven")
        command("optimize", model, *options).assert_refused(*fragments)

    OUTPUT.write_text("precious")
    torch.jit.script(convolution_and_norm().train()).save("training.pt")
    Path("notes.ptl").write_text("notes")

    refused("notes.ptl", "notes.ptl", "a text file")
    refused(zoo["linear_flat"], "no TorchScript source")
    refused(zoo["linear_xnnpack"], "packed for XNNPACK already", backend="vulkan")
    refused("training.pt", "training mode")
    refused(OUTPUT, "one of this command's inputs")
    assert OUTPUT.read_text() == "precious"


class Mixed(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.middle, self.head = convolution_and_norm(), nn.Conv2d(4, 4, 1), nn.Linear(6, 5)

    def forward(self, x):
        y = self.stem(x).relu_()
        y = self.middle(y.cos().sigmoid().sin())
        kept = y + 1
        kept[:, 0].mul_(2)  # through a view, so that a copy would miss it
        return self.head(y), kept


def test_what_vulkan_lacks_stays_on_the_cpu(optimize, mobile):
    x = with_input(1, 3, 8, 8)

    report = optimize(torch.jit.trace(Mixed().eval(), x), "vulkan")

    assert [name for name, backend in places(report) if backend == "vulkan"] == [
        "run_conv2d_context", "run_conv2d_context", "run_linear_context", "add.Tensor",
    ]  # fmt: skip
    assert (report.passes.transfers, report.retreats) == (5, [])
    assert [each.module for each in report.passes.placements[:1]] == ["stem.0"]
    assert [(proof.outcome, proof.backend) for proof in report.devices] == [("passed", "vulkan")]
    np.save("two.npy", np.ones((2, 3, 8, 8), "float32"))
    assert (
        "one image at a time" in assetgen.run(OUTPUT, inputs="two.npy", devices="mobile").results[0].message
    )


def test_a_layer_that_the_driver_gets_wrong_goes_back_to_the_cpu(optimize, mobile, monkeypatch):
    monkeypatch.setitem(limits._LIMITS, "aten::max_pool2d", lambda node, shapes: True)
    with_input(1, 3, 9, 9)
    layers = (
        nn.Conv2d(3, 4, 1),
        nn.MaxPool2d(2),
        nn.Conv2d(4, 4, 1),
        nn.MaxPool2d(2, 1, 1, 2),
        nn.Conv2d(4, 4, 1),
    )

    report = optimize(torch.jit.script(nn.Sequential(*layers)), "vulkan")

    assert [(retreat.layer, retreat.calls) for retreat in report.retreats] == [("aten::max_pool2d in 3", 1)]
    assert [backend for _, backend in places(report)] == ["vulkan"] * 3 + ["cpu", "vulkan"]
    assert report.ok


def test_a_vulkan_file_runs_on_the_published_library(optimize, android_sim):
    with_input(1, 3, 8, 8)

    report = optimize(torch.jit.script(Mixed().eval()), "vulkan", devices="android-sim")

    assert [(proof.outcome, proof.backend) for proof in report.devices] == [("passed", "vulkan")]


def test_no_other_placement_has_fewer_transfers():
    random.seed(0)
    for _ in range(100):
        tensors = [set(random.sample(range(-1, 8), random.randint(2, 3))) for _ in range(9)]
        must, may = {0, 1}, range(2, 7)

        def transfers(on_gpu, tensors=tensors):
            return sum(bool(calls & on_gpu and calls - on_gpu) for calls in tensors)

        choices = [must | set(some) for count in range(6) for some in itertools.combinations(may, count)]
        best = min(choices, key=lambda on_gpu: (transfers(on_gpu), -len(on_gpu)))
        assert fewest_transfers(tensors, must, may) == best
