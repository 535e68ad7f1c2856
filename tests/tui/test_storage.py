"""The Storage tab, with real builds."""

import tempfile

import pytest

from assetgen.storage.manifest import load_manifest
from support.processes import is_alive

pytestmark = pytest.mark.slow

DRAFT = """
import torch
from assetgen.cases import Asset
mine = Asset("mine")
mine.table({{"aten::sin": lambda x: {}}}, inputs=lambda: [torch.randn(4)])
"""
STUCK = """
import os, pathlib, time
from assetgen.cases import Asset
mine = Asset("mine")
pathlib.Path({!r}).write_text(str(os.getpid()))
time.sleep(600)
"""


async def test_generate_from_empty_then_regenerate_confirm_compare_and_restore(tui, tmp_path):
    module, file = tmp_path / "mine.py", tmp_path / "assets/android/mine.ptl"
    module.write_text(DRAFT.format("x.sin()"))
    async with tui(modules=[module]) as user:
        assert "This workspace has no assets yet" in user.screen
        await user.search("mine")
        await user.pilot.click("#offer Button")
        await user.sees("Built: 1 new")
        assert not (tmp_path / "assets").exists()
        await user.press("y", "enter")
        await user.sees("1 current")
        first = file.read_bytes()

        module.write_text(DRAFT.format("x.sin().clone()"))
        await user.press("ctrl+r")
        await user.sees("stale")
        await user.press("g")
        await user.sees("Built: 1 revised")
        assert "+ operators: aten::clone" in user.rows("proposed")
        assert "+ %3 = aten::clone(%2)" in user.rows("proposed")
        await user.press("n")
        assert file.read_bytes() == first

        await user.press("g")
        await user.sees("Built: 1 revised")
        await user.press("y")
        await user.type("Copy the [b]result")
        await user.press("enter")
        await user.sees("From revision 1 to 2")
        assert user.cursor_row("revisions").startswith("2 current")
        assert "Copy the [b]result" in user.cursor_row("revisions")
        assert file.read_bytes() != first

        await user.press("enter", "j", "c")
        await user.sees("diff @1")
        await user.until(lambda: "+  %3 = aten::clone(%2)" in user.panel("listing"))
        await user.press("c", "down", "enter")
        await user.sees("diff off")
        await user.press("6", "enter", "end", "u", "enter")
        await user.sees("3 current")

    assert file.read_bytes() == first
    reasons = [each.reason for each in load_manifest(tmp_path / "assets/manifest.json")["mine"].revisions]
    assert reasons == ["", "Copy the [b]result", "Restored from revision 1."]


async def test_cancelling_a_build_ends_its_worker_and_writes_nothing(tui, tmp_path, monkeypatch):
    module, pid_file, scratch = tmp_path / "mine.py", tmp_path / "pid", tmp_path / "scratch"
    module.write_text(STUCK.format(str(pid_file)))
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    async with tui(modules=[module]) as user:
        await user.search("mine")
        await user.press("g")
        await user.until(lambda: pid_file.exists() and pid_file.read_text())
        await user.sees("Building 1 asset")
        await user.press("x")
        await user.waits()

        await user.until(lambda: not is_alive(int(pid_file.read_text())))
        assert list(scratch.iterdir()) == []
        assert not (tmp_path / "assets").exists()
