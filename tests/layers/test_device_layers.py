"""`layers --device`, on the real runtimes."""

from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.mobile_optimizer import optimize_for_mobile

from support.commands import assetgen, outcomes
from support.layers import Tangle, with_input
from support.zoo import INPUT, export, script, static_quantized

pytestmark = pytest.mark.slow


@pytest.fixture(params=["mobile", "android_sim"])
def device_id(request):
    return request.getfixturevalue(request.param).id


def layers(subject, device_id, *options):
    Path("net.ptl").write_bytes(export(subject))
    return assetgen("layers", "net.ptl", "--input", "x.npy", "--device", device_id, *options, "--json")


def test_loops_views_and_several_results(device_id):
    with_input(2, 6)

    finished = layers(Tangle(), device_id)

    assert {each["verdict"] for each in finished.json["layers"]} == {"same"}, finished.stdout
    assert finished.status == 0


def test_quantized_and_packed_layers(device_id):
    np.save("x.npy", INPUT.numpy())
    packed = optimize_for_mobile(script(nn.Sequential(nn.Conv2d(1, 2, 3), nn.Flatten(), nn.Linear(8, 2))))

    for model in (static_quantized(), packed):
        assert {each["verdict"] for each in layers(model, device_id).json["layers"]} == {"same"}


class LargeLogits(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Conv2d(4, 4, 3)

    def forward(self, x):
        logits = self.body(x.to("vulkan")).relu() + 100
        return (logits.log_softmax(1) * 2).cpu()


def test_the_nan_of_log_softmax_inside_a_vulkan_network(device_id):
    with_input(1, 4, 6, 6)

    finished = layers(LargeLogits(), device_id, "--repro-dir", "repro", "--time")

    report = finished.json
    assert (finished.status, report["first_wrong"]["operator"]) == (1, "aten::log_softmax.int")
    assert [each["verdict"] for each in report["layers"][-3:]] == ["wrong", "drifted", "drifted"]
    assert [each["backend"] for each in report["layers"][-2:]] == ["vulkan", "cpu"]
    assert "CPU twin" in report["reference"]
    assert report["first_wrong"]["milliseconds"] is not None
    [repro] = Path("repro").glob("*/*.ptl")
    assert repro.stat().st_size < 10_000
    assert outcomes(assetgen("run", repro, "--device", device_id, "--json")) == {
        "log_softmax.int": "wrong value"
    }


def correlates(x):
    spectrum = torch.fft.rfft(x.sin())
    return torch.dot(spectrum, spectrum * 2).abs().sqrt()


def test_complex_dot_inside_a_larger_model(android_sim):
    with_input(16)

    report = layers(correlates, "android-sim").json

    assert [each["operator"] for each in report["layers"] if each["verdict"] == "wrong"] == ["aten::dot"]


def fails_on_the_way(x):
    return x[x.argsort().to(torch.int32)].exp()


def test_a_layer_that_raises_only_on_the_device(device_id):
    with_input(4)

    report = layers(fails_on_the_way, device_id).json

    assert report["first_wrong"]["operator"] == "aten::index.Tensor"
    assert "tensors used as indices" in report["first_wrong"]["message"]
    assert (report["layers"][-1]["verdict"], report["layers"][-1]["max_error"]) == ("same", None)


def test_a_model_that_does_not_load_there_is_refused(mobile, zoo):
    np.save("x.npy", zoo.input)

    finished = assetgen("layers", zoo["attention"], "--input", "x.npy", "--device", "mobile")

    finished.assert_refused("does not load on mobile", "scaled_dot_product_attention")


@pytest.mark.parametrize("name", ["mobilenet_v2", "mobilenet_v2_vulkan"])
def test_no_layer_of_mobilenet_v2_is_wrong(mobile, built_catalogue, name):
    finished = assetgen("layers", name, "--workspace", built_catalogue, "--device", "mobile", "--json")

    assert (finished.status, finished.json["first_wrong"]) == (0, None)
    assert len(finished.json["layers"]) > 60
    assert {each["verdict"] for each in finished.json["layers"]} == {"same"}
