import pytest
import torch

from assetgen.devices.protocol import Call, Load, Loaded, Raised
from assetgen.runs.execution import greet
from assetgen.testing import DeviceContract
from support.commands import assetgen
from support.models import save


class TestNative(DeviceContract):
    hang_timeout = 1.0

    @pytest.fixture
    def device(self, native):
        return native


class Gradient(torch.nn.Module):
    def forward(self):
        x = torch.arange(3.0).requires_grad_()
        (x * x).sum().backward()
        return x.grad


def test_only_a_file_that_needs_autograd_leaves_inference_mode(native, tmp_path):
    file = save(Gradient(), tmp_path / "gradient.ptl")
    job = [Load(file, "qnnpack", needs, (Call("forward"),)) for needs in [("autograd",), ()]]

    with native.launch(job) as runner:
        greet(runner, native)
        loading, with_autograd, _, without = (runner.next_reply(30) for _ in range(4))

    assert isinstance(loading, Loaded)
    assert with_autograd.value.tolist() == [0, 2, 4]
    assert isinstance(without, Raised)


def test_the_ios_set_passes(native, built_catalogue):
    finished = assetgen("run", built_catalogue / "assets" / "ios", "--device", "native", "--json")

    assert finished.status == 0
    assert finished.json["outcomes"].keys() <= {"passed", "expected failure"}


def test_a_runner_that_is_not_built_is_a_missing_device(samples, tmp_path, monkeypatch):
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path))

    assetgen("run", samples, "--device", "native").assert_refused("assetgen setup native", status=3)


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["no-such-c++ -O2", "it's"])
def test_a_missing_compiler_gets_a_remedy(tmp_path, monkeypatch, compiler):
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path))
    monkeypatch.setenv("CXX", compiler)

    assetgen("setup", "native").assert_refused(compiler.split()[0], "install g++", status=3)
