"""Models that load, and then fail or mislead. A real runtime confirms each finding."""

from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from torch import nn
from torch.utils.mobile_optimizer import optimize_for_mobile

from assetgen.devices.host import HostDevice
from assetgen.jobs.runs.run import run_files
from support import zoo_models
from support.commands import assetgen
from support.layers import with_input
from support.zoo import INPUT, export, script, static_quantized


def findings(file, runtime, *options):
    [report] = assetgen("check", file, "--runtime", runtime, "--json", *options).json["files"]
    return {each["code"]: each["message"] for each in report["findings"] if each["code"] != "home-path"}


def written(subject):
    Path("model.ptl").write_bytes(export(subject))
    return Path("model.ptl")


def result_on(device, file):
    np.save("x.npy", INPUT.numpy())
    [result] = run_files([file], [device], input_files=[Path("x.npy")]).results
    return result


def test_an_int32_index_fails_on_1_13(zoo, android_sim):
    assert "`indices` is int32" in findings(zoo["index_by_int32"], "1.13.1")["known-fault"]
    assert findings(zoo["index_by_int32"], "2.1.0") == {}
    assert "tensors used as indices" in result_on(android_sim, zoo["index_by_int32"]).message


def test_large_logits_are_nan_on_vulkan(zoo, android_sim):
    assert "NaN for values above" in findings(zoo["vulkan_large_logits"], "1.13.1")["known-fault"]
    assert np.isnan(result_on(android_sim, zoo["vulkan_large_logits"]).value).all()


def test_a_fully_masked_row_is_nan_on_2_1(zoo, old_python):
    file = written(zoo_models.masked_attention)

    assert "fully masked row" in findings(file, "2.1.0")["known-fault"]
    assert findings(zoo["attention"], "2.1.0") == {}
    assert np.isnan(result_on(HostDevice(old_python), file).value).all()
    assert not zoo_models.masked_attention(INPUT).any()


def test_an_xnnpack_convolution_takes_four_axes():
    file = written(optimize_for_mobile(script(nn.Conv2d(1, 2, 3))))
    np.save("image.npy", INPUT[0].numpy())

    assetgen("run", file, "--input", "image.npy").assert_refused("[1, 4, 4]", "four axes")
    assert "[?, 1, ?, ?]" in assetgen("inspect", file).stdout
    with pytest.raises(RuntimeError):
        torch.jit.load(file)(INPUT[0])


def asks_for_it(x):
    return x.repeat(1, 2, 1, 1).contiguous(memory_format=torch.channels_last).relu() + 1


def permutes(x):
    return x.repeat(1, 1, 1, 2).permute(0, 3, 1, 2).repeat(1, 1, 2, 1).permute(0, 3, 1, 2).sigmoid()


def restores_it(x):
    return x.repeat(1, 2, 1, 1).to(memory_format=torch.channels_last).relu().contiguous()


@pytest.mark.parametrize(
    ("make", "is_channels_last"),
    [
        (lambda: asks_for_it, True),
        (lambda: permutes, True),
        (static_quantized, True),
        (
            lambda: nn.Sequential(nn.Conv2d(1, 2, 1), nn.Conv2d(2, 2, 3)).to(
                memory_format=torch.channels_last
            ),
            True,
        ),
        (lambda: restores_it, False),
        (lambda: optimize_for_mobile(script(nn.Conv2d(1, 2, 3))), False),
    ],
)
def test_a_result_in_channels_last_order_is_warned_of(make, is_channels_last):
    file = written(make())

    assert ("channels-last" in findings(file, "android-2.1.0")) is is_channels_last
    assert torch.jit.load(file)(INPUT).is_contiguous() is not is_channels_last
    assert "channels-last" not in findings(file, "ios")


def multiplies_integers(x):
    steps = x.to(torch.int64)
    return steps.mul_(steps), x.to(torch.float64).sin()


def traced_list(file, **sections):
    assetgen("oplist", file, "--output", "all.yaml")
    listed = yaml.safe_load(Path("all.yaml").read_text())
    operators = listed["operators"] if isinstance(listed, dict) else {name: {} for name in listed}
    Path("traced.yaml").write_text(yaml.safe_dump({"operators": operators, **sections}))
    return findings(file, "1.13.1", "--selected-ops", "traced.yaml")


@pytest.mark.parametrize(
    ("kernels", "lacking"),
    [
        ({"mul_cpu": ["Long"], "sin_vml_cpu": ["Double"]}, None),
        (
            {"mul_cpu": ["Float"], "sin_vml_cpu": ["Double"], "copy_": ["Long"]},
            "no int64 kernel for aten::mul_",
        ),
        ({"mul_cpu": ["Long"], "copy_": ["Float"]}, "no float64 kernel for aten::sin"),
    ],
)
def test_a_traced_list_must_have_the_models_dtypes(kernels, lacking):
    file = written(multiplies_integers)

    found = traced_list(file, kernel_metadata=kernels)

    assert lacking in found["unselected-dtype"] if lacking else found == {}
    assert traced_list(file, kernel_metadata=kernels, include_all_non_op_selectives=True) == {}


def test_a_traced_list_must_have_the_models_classes(zoo):
    file = zoo["linear_xnnpack"]

    assert "xnnpack.LinearOpContext" in traced_list(file, custom_classes=[])["unselected-class"]
    assert traced_list(file, custom_classes=["LinearOpContext"]) == {}


@pytest.mark.parametrize(
    ("layer", "is_wrong"),
    [
        (nn.Conv2d(4, 4, 3, padding=1, dilation=2), True),
        (nn.MaxPool2d(3, 1, padding=1, dilation=2), True),
        (nn.MaxPool2d(2, dilation=2), False),
        (nn.Conv2d(4, 4, 3, padding=1), False),
    ],
)
def test_windows_that_vulkan_misplaces(android_sim, layer, is_wrong):
    file = written(zoo_models.OnVulkan(layer))
    with_input(1, 4, 8, 8)

    assert ("known-fault" in findings(file, "1.13.1")) is is_wrong
    assert assetgen("layers", file, "--input", "x.npy", "--device", "android-sim").status == is_wrong


class Attends(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(4, 2, dropout=0.1)

    def forward(self, x):
        return self.attention(x, x, x)[0]


def test_the_dropout_inside_attention_is_not_taken_for_one_that_is_always_on():
    assert "random-output" not in findings(written(Attends()), "2.1.0")


def adds_sizes(x):
    return x + (x.size(0) + 1)


def test_a_plain_list_keeps_the_interpreters_operators_only_by_overload():
    file = written(adds_sizes)
    Path("list.yaml").write_text("[aten::add, aten::size.int]")
    assert "aten::add.int" in findings(file, "1.13.1", "--selected-ops", "list.yaml")["unselected-operator"]

    Path("list.yaml").write_text("[aten::add.int, aten::size.int]")
    assert findings(file, "1.13.1", "--selected-ops", "list.yaml") == {}
