"""What every kind of device must do with a team's own models."""

import json
from pathlib import Path
from typing import Optional

import numpy as np
import torch
from torch import Tensor

from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from support.commands import assetgen, outcomes
from support.models import save

APPS = {"babycare": ("model.ptl", (1, 1, 64, 64)), "neural": ("_model.ptl", (1, 3, 32, 32))}


class EveryType(torch.nn.Module):
    def forward(
        self,
        x: Tensor,
        rate: int,
        gain: float,
        flip: bool,
        name: str,
        mask: Optional[Tensor],  # noqa: UP045 (TorchScript's spelling)
        xs: list[Tensor],
        sizes: list[int],
        pair: tuple[int, Tensor],
        table: dict[str, Tensor],
        weights: dict[int, float],
        unused: int = 7,
    ) -> Tensor:
        total = x * rate * gain + len(name) + sum(sizes) + pair[0] * pair[1] + weights[3] + unused
        total = total + xs[0] - xs[1] + table["b"] + (mask is None)
        return -total if flip else total


def assert_arguments_of_every_type_arrive(device_id):
    x = torch.tensor([1.0, 2.0])
    save(EveryType(), "every.ptl")
    np.save("x.npy", x.numpy())
    np.savez("two.npz", a=x.numpy() * 3, b=x.numpy() * 5)
    Path("pair.json").write_text(json.dumps([4, {"tensor": "x.npy"}]))
    name = "a b\n'ü"
    in_bytes = name.encode()  # which is how TorchScript measures text
    wanted = EveryType()(
        x, 16000, 2.0, True, in_bytes, None, [x * 3, x * 5], [1, 2], (4, x), {"b": x * 5}, {3: 0.5}
    )
    np.save("y.npy", wanted.numpy())
    inputs = ["x.npy", "16000", "2", "true", json.dumps(name), "null", "two.npz", "[1, 2]", "pair.json"]
    options = [word for each in [*inputs, "two.npz", '{"3": 0.5}'] for word in ("--input", each)]

    finished = assetgen(
        "run",
        "every.ptl",
        *options,
        "--expected",
        "y.npy",
        "--check",
        "rtol=1e-6",
        "--device",
        device_id,
        "--json",
    )

    assert outcomes(finished) == {"forward": "passed"}, finished.stdout


def assert_the_app_models_pass_until_a_weight_changes(device_id, real_files):
    for name, (file, shape) in APPS.items():
        shipped = real_files / "apps" / name / file
        np.save("x.npy", np.random.default_rng(0).random(shape, np.float32))
        assert assetgen("add", shipped, "--name", name, "--input", "x.npy").status == 0
        assert Path(f"assets/android/{name}.ptl").read_bytes() == shipped.read_bytes()
        assert outcomes(assetgen("run", name, "--device", device_id, "--json")) == {"forward": "passed"}

        Path("changed.ptl").write_bytes(_with_one_weight_changed(shipped.read_bytes()))
        assert assetgen("add", "changed.ptl", "--name", name).status == 1
        assert outcomes(assetgen("run", name, "--device", device_id, "--json")) == {"forward": "wrong value"}


def _with_one_weight_changed(data):
    """The first value of the smallest tensor, which is the last layer's bias."""
    writer = Writer(Model(data))
    tensors = [name for name in writer.records if name.startswith(("data/", "constants/"))]
    name = min(
        (each for each in tensors if len(writer.records[each]) > 8),
        key=lambda each: len(writer.records[each]),
    )
    values = np.frombuffer(writer.records[name], np.float32).copy()
    values[0] += 0.5
    writer.records[name] = values.tobytes()
    return writer.to_bytes()


class Accumulator(torch.nn.Module):
    """Adds its input to a buffer, of which `kept` lasts until the next call."""

    def __init__(self, kept=1.0, reset_to=0.0):
        super().__init__()
        self.kept, self.reset_to = kept, reset_to
        self.register_buffer("total", torch.zeros(2))

    def forward(self, x: Tensor) -> Tensor:
        self.total.mul_(self.kept).add_(x)
        return self.total.clone()

    @torch.jit.export
    def reset(self) -> None:
        self.total.fill_(self.reset_to)


def assert_state_lasts_for_one_case(device_id):
    save(Accumulator(), "sum.ptl")
    save(Accumulator(kept=0.5), "leaky.ptl")
    device = ["--device", device_id]
    calls = ["forward [1.0,2.0]", "forward [10.0,20.0]", "reset", "forward [3.0,4.0]"]
    sequence = [word for call in calls for word in ("--call", call)]
    results = [word for each in ("[1,2]", "[11,22]", "[3,4]") for word in ("--expected", each)]

    assert assetgen("add", "sum.ptl", *sequence, *results, "--case", "stream", *device).status == 0
    assert assetgen("add", "sum.ptl", "--input", "[5.0,6.0]", "--expected", "[5,6]", *device).status == 0

    assert outcomes(assetgen("run", "sum", *device, "--json")) == {"stream": "passed", "forward": "passed"}
    [wrong] = assetgen("run", "leaky.ptl", *sequence, *results, *device, "--json").json["results"]
    assert wrong["outcome"] == "wrong value"
    assert wrong["message"].startswith("In call 2 of 4 (forward), ")
    timed = assetgen("bench", "sum", "--warmup", 1, "--iterations", 2, *device, "--json").json
    assert [(each["case"], each["p50_seconds"] > 0) for each in timed["measurements"]] == [
        ("stream", True),
        ("forward", True),
    ]
