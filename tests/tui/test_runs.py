"""The Runs and Benchmarks tabs, on the real host device."""

import json
import tempfile

import pytest

from assetgen.bench.baseline import load_baseline
from assetgen.bench.timing import Settings
from assetgen.system.cache import build_once
from support.processes import processes_using

pytestmark = pytest.mark.slow


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where the app's temporary files go."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


async def test_a_run_on_host_shows_a_failure_and_writes_its_repro(tui, faulty, tmp_path):
    async with tui(faulty("wrong", "raises")) as user:
        await user.press("r")
        await user.sees("6 cases, 2 failed")
        assert user.cursor_row("matrix") == "faulty ✗ 1 wrong value ✗ 1 error ✓ 4 passed"

        await user.press("enter", "enter")
        await user.sees("✗ differs")
        assert "1 of 4 values differ" in user.panel("error")
        *_, expected, actual = user.cursor_row("values").split()
        assert (expected, -1 <= float(actual) <= 1) == ("100.0", True)
        assert user.panel("values").count("✓ agrees") == 4  # its type and shape, and the other values
        await user.press("w")
        await user.is_told("Wrote")
        [folder] = (tmp_path / ".assetgen/repro").iterdir()
        assert json.loads((folder / "result.json").read_text())["case"] == "wrong"

        await user.press("escape", "e")
        await user.sees("index 99 out of range")
        await user.press("escape", "1")
        await user.until(lambda: user.rows("tree")[-1].endswith("✗ 2"))
        await user.press("2")
        await user.sees("passed on host")

        await user.press("4", "d", "d", "enter")
        await user.waits()
        await user.press("e")
        await user.sees("the values that differ most")


async def test_cancelling_a_run_leaves_no_process_file_or_record(tui, faulty, scratch, tmp_path):
    async with tui(faulty("hangs")) as user:
        await user.press("r")
        await user.sees("✓ 4 passed")  # the matrix fills while the fifth case hangs
        assert processes_using(scratch)
        await user.press("q")
        await user.sees("A run is under way. Quit anyway?")
        await user.press("n", "x")
        await user.sees("Run not recorded. Cancelled.")
        await user.waits()

        assert processes_using(scratch) == []
        assert list(scratch.iterdir()) == []
        assert not (tmp_path / ".assetgen").exists()


async def test_the_device_list_is_live_and_a_missing_device_is_a_message(tui, samples, tmp_path, monkeypatch):
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("assetgen.tui.panes.runs.pane._LOOK_SECONDS", 0.1)

    def install(folder):
        (folder / "bin").mkdir()
        (folder / "bin/python").write_text("#!/bin/sh\nprintf '\\033[2J[b]no torch here' >&2\nexit 1\n")
        (folder / "bin/python").chmod(0o755)

    async with tui(samples / "faults.ptl") as user:
        await user.press("4")
        await user.sees("[x] host ")
        await user.press("space", "r")
        await user.is_told("No device is chosen")

        build_once("torch/2.1.0", install)
        await user.sees("[ ] host:2.1.0")
        await user.press("j", "space", "r")
        await user.is_told("\\x1b[2J[b]no torch here")
        await user.sees("Run not recorded. The runner on host:2.1.0 exited")


async def test_a_benchmark_can_be_saved_as_a_baseline(tui, samples, tmp_path):
    async with tui(samples / "tiny_model.ptl", modules=[]) as user:
        await user.press("b")
        await user.sees("Its output was checked")
        await user.press("w")
        await user.is_told("Wrote")

        [file] = (tmp_path / ".assetgen/benchmarks").iterdir()
        [(key, seconds)] = load_baseline(file, Settings()).items()
        name, level, shown, unit, *_ = user.cursor_row("times").split()
        assert (name, level, key[2]) == ("tiny_model::classify", "host", "host")
        assert float(shown) * {"µs": 1e-6, "ms": 1e-3}[unit] == pytest.approx(seconds, rel=0.01)
