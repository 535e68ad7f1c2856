import contextlib
from types import SimpleNamespace

import pytest

from assetgen.devices.android import vulkan
from assetgen.devices.host import HostDevice
from assetgen.devices.protocol import Died, Disconnected, Hello, Loaded, Returned, TimedOut, TransportError
from support.models import load_lite


def runner_that_answers(last_reply):
    replies = iter([Hello("stand-in"), Loaded(0.0), last_reply])
    return lambda job: contextlib.nullcontext(SimpleNamespace(next_reply=lambda timeout: next(replies)))


def test_the_model_runs_on_a_back_end_that_exists():
    assert load_lite(vulkan.probe_model("cpu"))().tolist() == [[[[2, 2], [2, 2]]]]


def test_torch_2_1_loads_the_model_and_fails_only_for_want_of_vulkan(old_python):
    assert "not linked with support for vulkan" in vulkan.probe(HostDevice(old_python).launch)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (Returned(None, 0.0), None),
        (Died("was killed by SIGSEGV", ""), "its probe was killed by SIGSEGV"),
        (TimedOut(""), "its probe gave no answer within 60 s"),
    ],
)
def test_only_an_answer_counts_as_vulkan(reply, fault):
    assert vulkan.probe(runner_that_answers(reply)) == fault


def test_a_broken_link_says_nothing_about_vulkan():
    with pytest.raises(TransportError):
        vulkan.probe(runner_that_answers(Disconnected("unplugged")))
