"""What the Java runner does beyond the device contract. It runs on a lite build."""

import math

import numpy as np
import torch
from torch import Tensor

from assetgen.devices.android.provider import open_adb
from assetgen.devices.protocol import Call, Hello, Load, Loaded, Raised, TensorFile, Timing, Unsupported
from support.models import save

DTYPES = ("uint8", "int8", "int32", "int64", "float32", "float64")
TEXT = 'é "\\\n\t😀'


class Values(torch.nn.Module):
    def forward(self, x: Tensor):
        print('{"record": "raised", "message": "printed by the model"}')
        return x

    @torch.jit.export
    def arguments(self) -> tuple[Tensor]:
        return (torch.ones(2),)

    @torch.jit.export
    def layouts(self):
        x = torch.arange(120.0)
        return (
            x.view(2, 3, 4, 5).contiguous(memory_format=torch.channels_last),
            x.long().view(2, 3, 2, 2, 5).contiguous(memory_format=torch.channels_last_3d),
            x[:0].view(0, 3, 4, 5),
            x[7],
        )

    @torch.jit.export
    def containers(self):
        numbers = [float("nan"), float("-inf"), 1e-300]
        return numbers, [-(2 << 60)], [True], [['é "\\\n\t😀']], {"a": (1, None)}, {2: [0.5]}

    @torch.jit.export
    def mask(self):
        return torch.ones(2) > 0


def answers(device, job):
    """The replies to a job's calls, and what the process printed."""
    with device.launch(job) as runner:
        assert isinstance(runner.next_reply(120), Hello)
        assert isinstance(runner.next_reply(60), Loaded)
        return [runner.next_reply(60) for _ in job[0].calls], runner.log()


def test_values_cross_unchanged_or_fail_only_their_call(device, tmp_path):
    arrays = [np.array([[-3, 0, 1, 100, 127]]).astype(dtype) for dtype in (*DTYPES, "float16")]
    for array in arrays:
        array.tofile(tmp_path / array.dtype.name)
    files = [TensorFile(array.dtype.name, array.shape, tmp_path / array.dtype.name) for array in arrays]
    calls = [Call("forward", tensors=(file,)) for file in files] + [
        *map(Call, ["mask", "layouts", "containers"])
    ]

    replies, _ = answers(device, [Load(save(Values(), tmp_path / "m.ptl"), "qnnpack", (), tuple(calls))])

    *echoes, half, mask, layouts, containers = replies
    for echo, array in zip(echoes, arrays[:-1], strict=True):
        np.testing.assert_array_equal(echo.value, array, strict=True)
    assert "no float16 tensors" in half.message
    assert isinstance(mask, Raised)
    for found, wanted in zip(layouts.value, Values().layouts(), strict=True):
        np.testing.assert_array_equal(found, wanted.numpy(), strict=True)
    (nan, *numbers), *others = containers.value
    assert math.isnan(nan)
    assert numbers == [-math.inf, 1e-300]
    assert others == [[-(2 << 60)], [True], [[TEXT]], {"dict": [["a", [1, None]]]}, {"dict": [[2, [0.5]]]}]


def test_timing_repeats_a_call_on_the_threads_asked_for(device, tmp_path):
    call = Call("forward", arguments_method="arguments", timing=Timing(warmup=2, iterations=3))
    job = [Load(save(Values(), tmp_path / "m.ptl"), "qnnpack", (), (call, Call("absent")), threads=2)]

    (timed, absent), log = answers(device, job)

    assert len(timed.seconds) == 3
    assert min(timed.seconds) > 0
    assert timed.peak_bytes > 1 << 20
    assert "absent" in absent.message
    assert "stand-in threads: 1\nstand-in threads: 2" in log


def test_what_the_device_lacks_is_unsupported_and_never_loaded(make_phone, samples, monkeypatch):
    monkeypatch.setenv("VK_DRIVER_FILES", "none.json")
    phone = make_phone()
    phone.plug_in()
    wishes = [("qnnpack", ("vulkan",)), ("qnnpack", ("lapack",)), ("fbgemm", ()), ("qnnpack", ("xnnpack",))]
    job = [Load(samples / "faults.ptl", engine, needs, (Call("self_check"),)) for engine, needs in wishes]

    with open_adb(phone.serial) as device, device.launch(job) as runner:
        _, vulkan, lapack, fbgemm, xnnpack = (runner.next_reply(120) for _ in range(5))

    assert [type(reply) for reply in (vulkan, lapack, fbgemm, xnnpack)] == [*[Unsupported] * 3, Loaded]
    assert "cannot use vulkan on this device" in vulkan.reason
    assert lapack.reason.endswith("is built without lapack")
    assert fbgemm.reason.endswith("is built without fbgemm")
    assert len(phone.runner_pids) == 2  # the probe had a process of its own
