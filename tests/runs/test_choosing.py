"""Choosing what runs: patterns, shards, inputs and devices."""

import contextlib
import io

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from assetgen.errors import InputError
from assetgen.runs.inputs import convert_input
from support.commands import assetgen, outcomes
from support.models import save

pytestmark = pytest.mark.usefixtures("native")


def run(*arguments):
    return assetgen("run", *arguments, "--device", "native", "--json")


def cases(finished):
    return [f"{result['asset']}::{result['case']}" for result in finished.json["results"]]


def npy(array, write=np.save):
    buffer = io.BytesIO()
    write(buffer, array)
    return buffer.getvalue()


class Product(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor):
        return x @ y


@pytest.fixture
def product(tmp_path):
    return save(Product(), tmp_path / "product.ptl")


def test_a_pattern_is_a_glob_over_asset_and_case(samples):
    assert cases(run(samples, "-k", "faults::[cf][io]")) == ["faults::first", "known_faults::cos"]


def test_a_pattern_that_matches_nothing_is_refused(samples):
    run(samples, "-k", "nothing").assert_refused("No case matches 'nothing'")


def test_shards_share_out_every_case_once(samples):
    shards = [cases(run(samples, "--shard", f"{number}/2")) for number in (1, 2)]

    assert all(shards)
    assert sorted(shards[0] + shards[1]) == sorted(cases(run(samples)))


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b", "-1/2", "1/0", ""])
def test_a_malformed_shard_is_refused(samples, shard):
    run(samples, "--shard", shard).assert_refused("such as 2/4")


def test_an_empty_shard_is_never_a_success(samples):
    run(samples, "--shard", "9/9").assert_refused("Shard 9 is empty", "4 files")


@pytest.mark.parametrize(
    ("shapes", "outcome", "fragment"),
    [
        ([(2, 3), (3, 1)], "ran", ""),
        ([(0, 3), (3, 1)], "ran", ""),
        ([(3, 1), (2, 3)], "error", "cannot be multiplied"),
        ([(2, 3)], "unsupported", "y: Tensor) -> Tensor was given 1 input"),
        ([(2, 2)] * 3, "unsupported", "was given 3 inputs"),
    ],
)
def test_inputs_are_passed_in_order(product, shapes, outcome, fragment):
    for index, shape in enumerate(shapes):
        np.save(f"{index}.npy", np.ones(shape, np.float32))

    finished = run(product, *(f"--input={index}.npy" for index in range(len(shapes))))

    assert outcomes(finished) == {"forward": outcome}
    assert fragment in finished.json["results"][0]["message"]


BAD_INPUTS = {
    "empty": (b"", "not one array"),
    "text": (b"1,2,3\n", "not one array"),
    "cut short": (npy(np.ones(9))[:-8], "not one array"),
    "an archive cut short": (npy(np.ones(2), np.savez)[:-9], "not a whole file"),
    "a pickle": (npy(np.array([{}])), "not one array"),
    "huge": (npy(np.ones(2)).replace(b"(2,), }" + b" " * 30, b"(" + b"9" * 31 + b",), }"), "not one array"),
    "strings": (npy(np.array(["a"])), "convert the array"),
    "uint16": (npy(np.ones(2, np.uint16)), "no uint16 tensors"),
}


@pytest.mark.parametrize(("content", "fragment"), BAD_INPUTS.values(), ids=BAD_INPUTS)
def test_a_bad_input_is_refused(product, tmp_path, content, fragment):
    (tmp_path / "x.npy").write_bytes(content)

    run(product, "--input", "x.npy").assert_refused("x.npy", fragment)


@given(position=st.integers(6, 70), damage=st.text("(),:'{}[]-09<fUO\\ \n\0", min_size=1, max_size=4))
def test_a_damaged_header_is_refused_or_read_whole(tmp_path_factory, position, damage):
    folder, content = tmp_path_factory.getbasetemp(), bytearray(npy(np.ones((2, 3), np.float32)))
    content[position : position + len(damage)] = damage.encode()
    (folder / "damaged.npy").write_bytes(content)

    with contextlib.suppress(InputError):
        tensor = convert_input(folder / "damaged.npy", folder / "damaged.raw")
        assert tensor.path.stat().st_size == np.prod(tensor.shape) * np.dtype(tensor.dtype).itemsize


def test_an_input_that_no_model_takes_is_refused(samples):
    np.save("x.npy", np.ones(2))

    run(samples / "faults.ptl", "--input", "x.npy").assert_refused("No model here takes --input")


@pytest.mark.parametrize("content", [None, b"", b"PK\x03\x04 and no more"])
def test_a_bad_model_stops_the_run_before_anything_is_written(samples, tmp_path, content):
    if content is not None:
        (tmp_path / "bad.ptl").write_bytes(content)
    (tmp_path / "report.xml").write_text("earlier")

    run(samples / "faults.ptl", "bad.ptl", "--junit", "report.xml").assert_refused("bad.ptl")

    assert (tmp_path / "report.xml").read_text() == "earlier"
    assert not (tmp_path / ".assetgen").exists()


def test_an_unknown_device_gets_a_suggestion(samples):
    assetgen("run", samples, "--device", "nativ").assert_refused("Did you mean native?")


def test_a_device_named_twice_runs_once(samples):
    assert cases(run(samples / "tiny_model.ptl", "--device", "native:")) == ["tiny_model::classify"]
