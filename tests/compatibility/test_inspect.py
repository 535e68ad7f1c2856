import gzip
import io
import zipfile
from pathlib import Path

import pytest
import torch

from support.commands import assetgen


def inspect(file):
    finished = assetgen("inspect", file, "--json")
    assert finished.status == 0
    return finished.json["files"][0]


def test_packed_xnnpack_weights_and_bundled_inputs(zoo):
    report = inspect(zoo["linear_xnnpack"])
    packed = [
        (t["shape"], t["size"]) for t in report["tensors"] if t["packed_in"] == "xnnpack.LinearOpContext"
    ]

    assert (report["back_ends"], report["bundled_inputs"]) == (["XNNPACK"], {"forward": 2})
    assert packed == [([3, 4], 48), ([3], 12)]
    assert {"name": "prepacked::linear_clamp_run", "calls": 1, "argument_counts": [2]} in report["operators"]


def test_quantized_weights(zoo):
    report = inspect(zoo["linear_int8"])

    assert report["back_ends"] == ["quantized"]
    assert ("qint8", [3, 4], 12) in [(t["dtype"], t["shape"], t["size"]) for t in report["tensors"]]


@pytest.mark.parametrize(
    ("name", "container", "bytecode", "counts"),
    [("linear_4", "zip", 4, []), ("linear_7", "zip", 7, [3]), ("linear_flat", "flatbuffer", 9, [3])],
)
def test_every_container_under_any_name(zoo, name, container, bytecode, counts):
    Path("model.bin").write_bytes(zoo[name].read_bytes())

    report = inspect("model.bin")

    assert (report["container"], report["bytecode_version"], report["tensor_bytes"]) == (
        container,
        bytecode,
        60,
    )
    assert report["operators"] == [{"name": "aten::linear", "calls": 1, "argument_counts": counts}]
    assert report["methods"][0]["signature"] == "(input: Tensor) -> Tensor"


def test_the_text_report(zoo):
    lines = [
        " ".join(line.split()) for line in assetgen("inspect", zoo["interpolate_bundled"]).stdout.splitlines()
    ]

    assert {
        "versions bytecode 8, operators 3",
        "mode eval",
        "bundled inputs 2 for forward",
        "extra files a (1 B)",
        "forward(x: Tensor) -> Tensor",
        "aten::upsample_nearest2d.vec 1 call 3 arguments",
    } <= set(lines)
    assert inspect(zoo["vulkan_log"])["back_ends"] == ["Vulkan"]


def checkpoint(**options):
    buffer = io.BytesIO()
    torch.save({"weight": torch.ones(1)}, buffer, **options)
    return buffer.getvalue()


def zip_of(name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, "")
    return buffer.getvalue()


LFS_POINTER = "version https://git-lfs.github.com/spec/v1\r\noid sha256:00\r\nsize 1\r\n"
IMPOSTORS = {
    "checkpoint": (lambda zoo: checkpoint(), "`torch.save` checkpoint", "script the model"),
    "old checkpoint": (lambda zoo: checkpoint(_use_new_zipfile_serialization=False), "checkpoint", "script"),
    "lfs": (lambda zoo: LFS_POINTER.encode(), "Git LFS pointer", "git lfs pull"),
    "lfs with bom": (lambda zoo: LFS_POINTER.encode("utf-8-sig"), "Git LFS pointer", "git lfs pull"),
    "text": (lambda zoo: "PKs, naïvely\n".encode(), "a text file", "_save_for_lite_interpreter"),
    "utf-16": (lambda zoo: "cat\r\ndog".encode("utf-16"), "a text file", "_save_for_lite_interpreter"),
    "page": (lambda zoo: b"\n<!DOCTYPE html>", "a web page", "download"),
    "cut zip": (lambda zoo: zoo["linear"].read_bytes()[:-100], "cut off", "download it again"),
    "cut flatbuffer": (lambda zoo: zoo["linear_flat"].read_bytes()[:-100], "cut off", "download it again"),
    "executorch": (lambda zoo: b"\x1c\0\0\0ET12eh00" + bytes(20), "ExecuTorch program", "run it with"),
    "onnx": (lambda zoo: b"\x08\x08\x12\x07pytorch\x1a\x052.1.0:\x00", "ONNX model", "ONNX Runtime"),
    "pt2": (lambda zoo: zip_of("model/archive_format"), "`torch.export` archive", "scripted or traced"),
    "gzip": (lambda zoo: gzip.compress(zoo["linear"].read_bytes()), "gzip", "unpack"),
    "zip": (lambda zoo: zip_of("app/model.ptl"), "a zip with no model", "unpack"),
    "empty": (lambda zoo: b"", "empty", "again"),
}


@pytest.mark.parametrize("command", ["inspect", "check"])
@pytest.mark.parametrize("kind", IMPOSTORS)
def test_other_files_are_called_what_they_are(zoo, command, kind):
    make, *fragments = IMPOSTORS[kind]
    Path("model.ptl").write_bytes(make(zoo))

    assetgen(command, "model.ptl").assert_refused("model.ptl", *fragments)


def test_what_a_model_takes_and_gives(zoo):
    [found] = assetgen("inspect", zoo["classifier"], "--json").json["files"]

    interface = found["interfaces"]["forward"]
    assert [(each["name"], each["shape"]) for each in interface["inputs"]] == [("image", "[..., 1, ?, ?]")]
    assert [(each["dtype"], each["shape"], each["java"]) for each in interface["outputs"]] == [
        ("float32", "[..., 5]", "toTuple()[0].toTensor().getDataAsFloatArray()"),
        ("int64", None, "toTuple()[1].toTensor().getDataAsLongArray()"),
        ("bool", None, None),
    ]
    assert "float32 [..., 4]" in assetgen("inspect", zoo["linear_xnnpack"]).stdout


def test_full_torchscript(zoo):
    [found] = assetgen("inspect", zoo["full_classifier"], "--json").json["files"]

    assert found["container"] == "full TorchScript"
    assert [each["signature"] for each in found["methods"]] == [
        "(image: Tensor) -> Tuple[Tensor, Tensor, Tensor]"
    ]
    assert {"aten::conv2d", "aten::argmax"} <= {each["name"] for each in found["operators"]}
    assert "head.weight" in [each["place"] for each in found["tensors"]]


def test_a_delegate_is_named(zoo, real_files):
    found = assetgen("inspect", zoo["nnapi"], real_files / "pytorch/old-formats/delegate_test.ptl", "--json")

    assert [each["back_ends"] for each in found.json["files"]] == [
        ["NNAPI"],
        ["delegate backend_with_compiler_demo"],
    ]
