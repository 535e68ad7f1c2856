"""What the tests of runs and of devices share: the native runner, damaged assets, and watching processes."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from assetgen.asset.file import AssetFile, seal
from assetgen.devices.registry import open_devices
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from support import require
from support.commands import EXECUTABLE, assetgen
from support.models import with_first_expected_value, with_last_input, with_operator

# Each spoils one case of the `faults` sample.
FAULTS = {
    "first": lambda data: with_operator(data, "first", "aten::sin", "aten::not_yet"),
    "wrong": lambda data: with_first_expected_value(data, "wrong", np.float32(100)),
    "raises": lambda data: with_last_input(data, "raises", 99),
    "crashes": lambda data: with_last_input(data, "crashes", 1 << 44),
    "hangs": lambda data: with_last_input(data, "hangs", 0),
}


@pytest.fixture(scope="session")
def native():
    """The real C++ runner. The session's cache keeps it, so it is compiled once."""
    require("CXX" in os.environ or shutil.which("c++"), "there is no C++ compiler")
    finished = assetgen("setup", "native")
    assert finished.status == 0, finished.stderr
    with open_devices(["native"]) as [device]:
        yield device


@pytest.fixture
def faulty(samples, tmp_path):
    """Writes a copy of the `faults` sample in which the named cases fail."""

    def write(*cases, name="faulty.ptl"):
        data = (samples / "faults.ptl").read_bytes()
        for case in cases:
            data = FAULTS[case](data)
        file = tmp_path / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(data)
        return file

    return write


def redescribe(file, case=None, **changes):
    """Change what an asset says of itself, or of one of its cases."""
    model = Model(file.read_bytes())
    about = AssetFile.of(model).description
    if case:
        changes = {"cases": tuple(replace(c, **changes) if c.name == case else c for c in about.cases)}
    file.write_bytes(seal(Writer(model), replace(about, **changes)))
    return file


def outcomes(finished):
    """Each case's outcome, from the output of `run --json`."""
    return {result["case"]: result["outcome"] for result in finished.json["results"]}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def processes_using(folder):
    """The ids of the processes that have a path under `folder` among their arguments."""
    require(Path("/proc/self").exists(), "processes are found through /proc")
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if os.fsencode(folder) in file.read_bytes():
                found.append(int(file.parent.name))
    return found


@contextlib.contextmanager
def started(*arguments, scratch, **options):
    """The command as a process of its own, with its temporary files under `scratch`."""
    scratch.mkdir()
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    environment = os.environ | {"TMPDIR": str(scratch)}
    # A shell starts background jobs with Ctrl-C ignored, and their children would inherit that.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([EXECUTABLE, *arguments], env=environment, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_for_a_loaded_model(scratch):
    wait_until(lambda: any(b'"loaded"' in file.read_bytes() for file in scratch.glob("*/results")))
