"""Devices with faults that a test chooses, and runs that are made up."""

import contextlib
import itertools
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

from assetgen.devices.protocol import Disconnected, Hello, TransportError
from assetgen.runs.record import dump_run
from assetgen.runs.results import Outcome, Result, Run

_MINUTES = itertools.count()


class Handset:
    """A real device under another id. It stands for a broken kernel by loading a spoilt copy of a file."""

    def __init__(self, device_id, device):
        self.id, self._device = device_id, device
        self.copies = {}  # by a file's name: an iterator with the copy for each load, or None for the file
        self.greeting = {}  # what it says in place of the truth
        self.replies_left = None  # before it is unplugged for good
        self.loaded = []

    @contextlib.contextmanager
    def launch(self, job):
        if self.replies_left == 0:
            raise TransportError("the cable came out")
        self.loaded += [load.path.stem for load in job]
        job = [
            replace(load, path=next(self.copies.get(load.path.name, iter(())), None) or load.path)
            for load in job
        ]
        with self._device.launch(job) as self._runner:
            yield self

    def next_reply(self, timeout):
        if self.replies_left == 0:
            return Disconnected("the cable came out")
        if self.replies_left:
            self.replies_left -= 1
        reply = self._runner.next_reply(timeout)
        return replace(reply, **self.greeting) if isinstance(reply, Hello) else reply

    def log(self):
        return self._runner.log()


def result(case="sin", outcome="passed", *, asset="ops", device="phone", **others):
    usual = {
        "runtime": "android-2.1.0",
        "backend": "cpu",
        "file": f"assets/android/{asset}.ptl",
        "sha256": "a",
    }
    return Result(asset, case, Outcome(outcome), device, **usual | others)


def run_of(*results, **others):
    """Each starts after the one before."""
    started = datetime(2026, 3, 1, tzinfo=timezone.utc) + timedelta(minutes=next(_MINUTES))
    return Run(started, 1.0, others.pop("strict", False), results, **others)


def write_run(name, *results, **others):
    Path(name).write_text(dump_run(run_of(*results, **others)))
    return name
