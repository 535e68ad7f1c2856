"""`layers` on this machine: the list, `--against` and `--time`."""

import copy
import json
import shlex
from collections import OrderedDict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.utils.mobile_optimizer import optimize_for_mobile

import assetgen as api
from assetgen.diagnosis import on_device
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from assetgen.runs.results import Outcome
from support import REPOSITORY
from support.commands import assetgen, outcomes
from support.layers import Head, Tangle, convolution_and_norm, ends_in_nans, with_input
from support.models import save
from support.own_models import Accumulator
from support.zoo import export, full_torchscript, script


def layers(*arguments):
    return assetgen("layers", *arguments, "--input", "x.npy", "--json")


def write(name, subject, **options):
    Path(name).write_bytes(export(subject, **options))


@pytest.mark.parametrize("form", ["scripted", "traced", "full"])
def test_each_layer_has_its_module_and_line_and_the_first_nan_is_named(form):
    x = with_input(1, 3, 8, 8)
    module = (
        torch.jit.trace(ends_in_nans(), x, check_trace=False) if form == "traced" else script(ends_in_nans())
    )
    Path("net.ptl").write_bytes(full_torchscript(module) if form == "full" else export(module))

    finished = layers("net.ptl")

    found = finished.json["layers"]
    assert [each["module"] for each in found] == ["body.0", "body.1", "head", "head"]
    assert {(each["dtype"], tuple(each["shape"]), each["bytes"]) for each in found} == {
        ("float32", (1, 4, 6, 6), 576)
    }
    assert [each["nan_share"] for each in found] == [0, 0, 0, 1]
    assert (finished.status, finished.json["first_wrong"]) == (1, found[3])
    assert (
        found[3]["source"]
        == f"{Head.forward.__code__.co_filename}:{Head.forward.__code__.co_firstlineno + 1}"
    )


@pytest.mark.parametrize("form", ["flatbuffer", "no debug records"])
def test_a_file_that_names_no_lines_is_still_listed(form):
    with_input(1, 3, 8, 8)
    writer = Writer(Model(export(ends_in_nans())))
    writer.drop_debug_records()
    data = export(ends_in_nans(), _use_flatbuffer=True) if form == "flatbuffer" else writer.to_bytes()
    Path("net.ptl").write_bytes(data)

    wrong = layers("net.ptl").json["first_wrong"]

    assert (wrong["index"], wrong["operator"], wrong["source"]) == (3, "aten::log", None)


def masks(x):
    return x.masked_fill(x < 0, float("-inf")).softmax(-1)


def overflows(x):
    grown = (x.abs() + 100).exp()
    return (grown * 2) / grown


def raises(x):
    return x.relu().view(7, -1).exp()


def test_an_infinity_counts_only_where_it_does_harm():
    np.save("x.npy", np.float32([[1, -1], [2, 3]]))
    write("masks.ptl", masks)
    write("overflows.ptl", overflows)

    assert layers("masks.ptl").json["first_wrong"] is None
    assert "first infinity is in layer 1" in layers("masks.ptl").json["notes"][0]
    assert layers("overflows.ptl").json["first_wrong"]["operator"] == "aten::exp"


def test_a_layer_that_raises_is_named():
    with_input(2, 2)
    write("net.ptl", raises)

    wrong = layers("net.ptl").json["first_wrong"]

    assert (wrong["index"], wrong["operator"]) == (1, "aten::view")
    assert "shape '[7, -1]' is invalid" in wrong["message"]


def test_loops_views_and_several_results_are_replayed_exactly():
    with_input(2, 6)
    write("net.ptl", Tangle())

    finished = layers("net.ptl", "--device", "host")

    found = finished.json["layers"]
    assert finished.status == 0, finished.stdout
    assert [each["operator"] for each in found].count("aten::tanh") == 3
    assert {each["operator"]: each["results"] for each in found if each["results"] > 1} == {
        "aten::max.dim": 2,
        "aten::split.Tensor": 3,
    }
    assert {(each["verdict"], each["max_error"], each["alone_max_error"]) for each in found} == {
        ("same", 0, 0)
    }


def drops(x):
    return torch.dropout(x, 0.5, True).sin()


def test_a_random_layer_is_not_compared_and_those_after_it_only_alone():
    with_input(64)
    write("net.ptl", drops)

    finished = layers("net.ptl", "--device", "host")

    assert [(each["verdict"], each["max_error"]) for each in finished.json["layers"]] == [
        ("not compared", None),
        ("same", None),
    ]


def test_a_random_layer_does_not_excuse_a_crash_of_the_whole_model(monkeypatch):
    with_input(64)
    write("net.ptl", drops)
    run_whole = on_device.run_whole
    monkeypatch.setattr(
        on_device, "run_whole", lambda *arguments: replace(run_whole(*arguments), outcome=Outcome.CRASHED)
    )

    finished = layers("net.ptl", "--device", "host")

    assert finished.status == 1
    assert "between its layers: crashed" in finished.json["problem"]


def test_a_sequence_of_calls_keeps_its_state():
    save(Accumulator(), "sum.ptl")
    assetgen("add", "sum.ptl", "--input", "[1.0, 2.0]")

    finished = assetgen("layers", "sum", "--device", "host", "--json")

    assert finished.status == 0
    assert [each["method"] for each in finished.json["layers"]] == ["forward"] * 9 + ["reset"] + [
        "forward"
    ] * 3


def test_an_assets_case_is_listed_without_its_checking_code(samples):
    file = samples / "tiny_model.ptl"
    [case] = outcomes(assetgen("run", file, "--json"))

    finished = assetgen("layers", f"{file}::{case}", "--device", "host", "--json")

    assert finished.status == 0
    assert {each["method"] for each in finished.json["layers"]} == {"run_model"}
    assetgen("layers", samples / "kinds.ptl").assert_refused("choose one with --case")
    assetgen("layers", file, "--case", "other").assert_refused("has no case other")


def test_one_changed_weight_deep_in_resnet_18():
    with_input(1, 3, 64, 64)
    model = torchvision.models.resnet18().eval()
    write("old.ptl", model)
    model.layer3[1].conv1.weight.data[5, 7, 1, 1] += 0.5
    write("new.ptl", model)

    report = layers("new.ptl", "--against", "old.ptl").json

    assert report["first_wrong"]["module"] == "layer3.1.conv1"
    assert [each["module"] for each in report["layers"] if each["verdict"] == "wrong"] == ["layer3.1.conv1"]
    assert [(each["name"], each["changed"]) for each in report["weights"]] == [("layer3.1.conv1.weight", 1)]
    assert report["layers"][-1]["verdict"] == "drifted"
    same = layers("old.ptl", "--against", "old.ptl")
    assert (same.status, same.json["first_wrong"], same.json["weights"]) == (0, None, [])


def test_the_bias_that_optimize_for_mobile_drops():
    x = with_input(1, 3, 8, 8)
    model = nn.Sequential(
        nn.Conv2d(3, 3, 1), nn.ReLU(), convolution_and_norm(), nn.Flatten(), nn.Linear(144, 2)
    )
    traced = torch.jit.trace(model.eval(), x)
    write("original.ptl", traced)
    write("optimized.ptl", optimize_for_mobile(traced))
    write("frozen_first.ptl", optimize_for_mobile(torch.jit.freeze(traced)))

    report = layers("optimized.ptl", "--against", "original.ptl", "--repro-dir", "repro").json

    wrong = report["first_wrong"]
    assert (wrong["index"], wrong["operator"], wrong["matched"]) == (1, "prepacked::conv2d_clamp_run", 2)
    assert report["unmatched"] == []
    [repro] = Path("repro").glob("*/*.ptl")
    assert outcomes(assetgen("run", repro, "--json")) == {"conv2d_clamp_run": "wrong value"}
    assert layers("frozen_first.ptl", "--against", "original.ptl").status == 0


def test_a_badly_calibrated_layer():
    x, tools = with_input(4, 3, 8, 8), torch.ao.quantization
    torch.backends.quantized.engine = "qnnpack"
    stages = OrderedDict((name, nn.Conv2d(3, 3, 3, padding=1)) for name in ("first", "second", "third"))
    model = nn.Sequential(tools.QuantStub(), nn.Sequential(stages), tools.DeQuantStub()).eval()
    write("float.ptl", model)
    model.qconfig = tools.get_default_qconfig("qnnpack")
    observed = tools.prepare(model)
    observed(x)
    quantized = tools.convert(observed)
    write("good.ptl", quantized)
    quantized[1].second.scale /= 20
    write("bad.ptl", quantized)

    good, bad = (layers(file, "--against", "float.ptl") for file in ("good.ptl", "bad.ptl"))

    assert (good.status, good.json["first_wrong"]) == (0, None)
    assert all(25 < each["alone_snr"] < 60 for each in good.json["layers"] if "conv" in each["operator"])
    assert (bad.status, bad.json["first_wrong"]["module"]) == (1, "1.second")
    assert (
        layers("good.ptl", "--against", "float.ptl", "--check", "snr=80").json["first_wrong"]["module"]
        == "1.first"
    )


def test_what_cannot_be_matched_is_said():
    with_input(2, 4)
    first, last = nn.Linear(4, 4), nn.Linear(4, 2)
    write("old.ptl", nn.Sequential(first, nn.Tanh(), last))
    write("new.ptl", nn.Sequential(first, nn.Sigmoid(), last))

    finished = layers("new.ptl", "--against", "old.ptl")

    assert finished.status == 1
    assert [each["operator"] for each in finished.json["unmatched"]] == ["aten::tanh"]
    assert [each["verdict"] for each in finished.json["layers"]][:2] == ["same", "not compared"]


class Scale(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.rand(4) + 0.5)

    def forward(self, x):
        return x * self.weight


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.Linear(4, 4)

    def forward(self, x):
        return self.inner(x).add_(x)


KINDS = [lambda: nn.Linear(4, 4), lambda: nn.LayerNorm(4), Scale, Residual, nn.Tanh, nn.SiLU]


@settings(max_examples=12)
@given(st.lists(st.sampled_from(KINDS), max_size=7), st.booleans(), st.randoms(use_true_random=False))
def test_the_spoiled_layer_of_a_random_model_is_named(kinds, is_frozen, random):
    with_input(3, 4)
    model = nn.Sequential(Scale(), *(kind() for kind in kinds)).eval()
    spoiled = copy.deepcopy(model)
    name = random.choice([name for name, _ in model.named_parameters()])
    spoiled.get_parameter(name).data.add_(0.25)
    # A reference that is frozen has no module paths left to match by.
    write("old.ptl", torch.jit.freeze(script(model)) if is_frozen else model)
    write("new.ptl", spoiled)

    report = api.layers("new.ptl", against="old.ptl", inputs="x.npy")

    assert [layer.module for layer in report.layers if layer.verdict == "wrong"] == [name.rpartition(".")[0]]


def test_times_are_grouped_and_written_as_a_chrome_trace():
    with_input(1, 3, 96, 96)
    write(
        "net.ptl", nn.Sequential(OrderedDict(stem=nn.Conv2d(3, 32, 5), act=nn.ReLU(), pool=nn.MaxPool2d(2)))
    )

    report = layers("net.ptl", "--trace", "times.json").json

    times = [each["milliseconds"] for each in report["layers"]]
    assert sum(each["time_share"] for each in report["layers"]) == pytest.approx(1)
    assert report["times"]["layers_milliseconds"] == pytest.approx(sum(times))
    assert {group["name"] for group in report["times"]["by_module"]} == {"stem", "act", "pool"}
    events = [each for each in json.loads(Path("times.json").read_text())["traceEvents"] if each["ph"] == "X"]
    assert [each["dur"] for each in events] == pytest.approx([1000 * time for time in times])
    assert "Measuring them took" in assetgen("layers", "net.ptl", "--input", "x.npy", "--time").stdout


def takes_two(x, y):
    return x + y


def test_what_cannot_be_looked_at_is_refused():
    with_input(1, 3, 8, 8)
    write("net.ptl", ends_in_nans())
    Path("two.ptl").write_bytes(export(torch.jit.trace(nn.CosineSimilarity(), (torch.ones(1, 2),) * 2)))
    Path("cut.ptl").write_bytes(Path("net.ptl").read_bytes()[:200])

    assetgen("layers", "net.ptl").assert_refused("needs inputs")
    assetgen("layers", "net.ptl", "--input", "[1.0]").assert_refused("3 channels")
    layers("net.ptl", "--against", "two.ptl").assert_refused("cannot be called alike", "(Tensor, Tensor)")
    layers("net.ptl", "--check", "top-k=1").assert_refused("top-k")
    layers("cut.ptl").assert_refused("cut.ptl")
    layers("net.ptl", "--trace", "net.ptl").assert_refused("net.ptl")


@pytest.mark.parametrize(
    "command", [["compare", "old.ptl", "new.ptl"], ["run", "new.ptl", "--expected", "[0, 0]"]]
)
def test_a_wrong_value_comes_with_the_command_that_explains_it(command):
    save(Accumulator(), "old.ptl")
    save(Accumulator(kept=0.5), "new.ptl")

    printed = assetgen(*command, "--input", "[1.0, 2.0]").stdout

    hint = printed.partition("To find the layer: assetgen ")[2].splitlines()[0]
    arguments = shlex.split(hint.replace("A_VERSION_THAT_PASSES", "old.ptl"))
    assert assetgen(*arguments, "--json").json["first_wrong"]["operator"] == "aten::mul_.Scalar"


@pytest.mark.parametrize(
    "case",
    [
        "android_api_module::aliases_with_offset",
        "dynamic_quant_ops::embeddings_in_four_bits",
        "static_quant_ops::linear_packed_at_run_time",
    ],
)
def test_unusual_arguments_and_results_are_replayed(case):
    finished = assetgen("layers", case, "--workspace", REPOSITORY, "--device", "host", "--json")

    assert {each["verdict"] for each in finished.json["layers"]} == {"same"}
