"""What `run` says of a failure on the real lite build."""

from pathlib import Path

import numpy as np
import pytest

from assetgen.devices.protocol import Call, Load, TensorFile
from support import zoo_models
from support.commands import assetgen


@pytest.fixture
def run(mobile, zoo):
    def run(name, array=zoo.input):
        np.save("x.npy", array)
        [result] = assetgen("run", zoo[name], "--input", "x.npy", "--device", "mobile", "--json").json[
            "results"
        ]
        return result

    return run


def test_a_failure_has_the_words_and_line_of_check_and_no_page_of_keys(run):
    message = run("sparse")["message"]

    assert message.startswith(f"At {zoo_models.__file__}:")
    assert "aten::to_sparse needs sparse tensors" in message
    assert "BackendSelect" not in message


def test_the_page_of_dispatch_keys_is_in_the_log(run):
    message = run("no_quant_stub")["message"]

    log = Path(message.rpartition("Its whole log is in ")[2].removesuffix("."))
    assert "The layer stem" in message
    assert "BackendSelect" not in message
    assert "BackendSelect" in log.read_text()


def test_a_size_that_tracing_fixed_is_named(run):
    message = run("fixed_size", np.ones((1, 1, 2, 2), np.float32))["message"]

    assert message.startswith("It failed in aten::view at ")
    assert "Tracing fixed the size [2, 8]" in message
    assert "What to do: Give an input of that size" in message


def test_a_model_for_nnapi_is_unsupported(run, zoo):
    result = run("nnapi", zoo.input[0, 0])

    assert (result["outcome"], result["backend"]) == ("unsupported", "nnapi")


@pytest.mark.parametrize("name", ["gather_by_int32", "half_pooling"])
def test_a_known_fault_really_fails(run, name):
    assert "[known-fault]" in run(name)["message"]


@pytest.mark.parametrize(
    ("name", "differs"), [("always_drops", True), ("dropout_traced", True), ("mode_without_effect", False)]
)
def test_dropout_that_is_warned_of_really_drops(mobile, zoo, name, differs):
    call = Call("forward", arguments=(TensorFile("float32", zoo.input.shape, Path("x").absolute()),))
    zoo.input.tofile("x")

    with mobile.launch([Load(zoo[name], "qnnpack", (), (call,) * 6)]) as runner:
        _, _, *replies = (runner.next_reply(60) for _ in range(8))

    assert (len({reply.value.tobytes() for reply in replies}) > 1) is differs


def test_several_temporary_outputs_really_are_read_after_they_are_freed(run, monkeypatch):
    monkeypatch.setenv("MALLOC_PERTURB_", "165")
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")

    assert run("writes_into_temporaries")["outcome"] in ("crashed", "error")
