"""Runs side by side, changes from other terminals, and the palette's jobs."""

import json
from pathlib import Path

import click
import pytest

import assetgen as api
from assetgen.cli.main import cli
from assetgen.project.workspace import Workspace
from assetgen.runs.record import save_run
from assetgen.tui.job_menu import JobMenu
from support import SAMPLES
from support.commands import assetgen
from support.models import save_classifier
from support.nightly import result, run_of

pytestmark = pytest.mark.slow

PHONE = "adb:0123456789ABCDEF:5555"


def record(*results, **others):
    return save_run(run_of(*results, **others), Workspace(Path()))


async def from_the_palette(user, words):
    await user.press("ctrl+p")
    await user.type(words)
    await user.until(lambda: user.screen.count(words) > 1)
    await user.press("enter")


async def test_a_run_and_a_build_in_another_terminal_show_without_a_key(tui, workspace):
    Path("assets/manifest.json").unlink()
    for file in Path("assets").glob("*/*.ptl"):
        file.unlink()
    async with tui(builtin=False) as user:
        assert "fresh" not in user.screen
        assert assetgen("generate", "faults", "--module", SAMPLES).status == 0
        await user.sees("fresh")
        await user.press("4")
        await user.sees("No run is recorded")

        record(result(device=PHONE), label="tonight")

        await user.until(lambda: f"tonight {PHONE} ✓ 1 passed" in " ".join(user.rows("past")))


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_past_runs_are_compared_searched_labelled_and_exported(tui, workspace, size):
    steady = result("abs", asset="calm", device=PHONE)
    record(steady, result(device=PHONE), label="monday")
    record(steady, result(outcome="crashed", device=PHONE, sha256="b", log="too hot"))
    async with tui(size=size) as user:
        await user.press("4")
        while user.app.focused.id != "past":
            await user.press("d")
        await user.press("enter")
        await user.sees("2 cases, 1 failed")
        assert PHONE in user.rows("matrix")[0]
        await user.search("failed")
        assert user.rows("matrix")[1:] == ["ops ✗ 1 crashed"]

        await user.press("c")
        await user.sees("Compare with")
        await user.press("enter")
        await user.sees("1 regression: 1 newly failing, 1 unchanged.")
        assert user.cursor_row("differences").startswith(
            f"✗ newly failing ops::sin {PHONE} passed -> crashed"
        )
        await user.press("enter")
        await user.sees("too hot")

        await user.press("escape", "escape", "H")
        await user.sees("History of ops::sin")
        newer, older = user.rows("history")[1:3]
        assert ("✗ crashed" in newer, f"monday {PHONE} ✓ passed" in older) == (True, True)

        await user.press("escape", "n")
        await user.type("tuesday")
        await user.press("enter")
        await user.until(lambda: api.results_list().runs[0].label == "tuesday")
        await user.press("w", "enter")
        await user.is_told("Wrote")
        [page] = Path(".assetgen/exports").iterdir()
        assert "1 newly failing" in page.read_text()


async def test_failures_are_repeated_and_lead_to_their_layers(tui, faulty):
    file = faulty("wrong")
    api.run(file, label="earlier")
    async with tui(file) as user:
        await user.search("failed")
        assert user.cursor_row("tree").startswith("faulty")

        await user.press("4", "f")
        await user.sees("1 case, 1 failed")
        assert user.cursor_row("matrix") == "faulty ✗ 1 wrong value"

        await user.press("L")
        await user.is_told(" on host")
        assert "aten::cos" in user.panel("listing")


async def test_an_old_revision_is_what_runs_and_what_is_compared(tui, tmp_path):
    for nudge in (0, 1):
        save_classifier(Path("net.ptl"), nudge=nudge)
        api.add("net.ptl", inputs="[[1.0, 2.0, 3.0, 4.0]]")
    [old, _] = api.storage_list("net").assets["net"].revisions
    async with tui(modules=[], builtin=False) as user:
        await user.press("6", "enter", "j")
        await user.sees("Selection: net@1")
        await user.press("r")
        await user.sees("none failed")
        [ran] = json.loads(api.results_list().runs[0].record.read_text())["results"]
        assert ran["sha256"] == old.sha256

        await user.press("1", "end")
        await from_the_palette(user, "compare:")
        await user.sees("exit status 1")
        assert "$ assetgen compare net@1" in user.panel("output")


async def test_the_palette_offers_each_job_and_asks_for_what_it_lacks(tui, samples):
    async with tui(samples / "tiny_model.ptl", modules=[]) as user:
        offered = {command.title.split()[0].rstrip(":") for command in user.app.main.commands()}
        assert {"audit", "compare", "Benchmark", "fix", "optimize", "layers", "extract"} <= offered

        await from_the_palette(user, "extract:")
        await user.type("parts")
        await user.press("enter")
        await user.sees("exit status")
        assert "All is well" in user.panel("output"), user.screen
        assert "parts" in api.storage_list().assets


async def test_each_job_of_the_palette_is_a_command_that_parses(tui, workspace, monkeypatch):
    started = []
    monkeypatch.setattr(JobMenu, "_start", lambda self, words: started.append(words))
    async with tui(production_file=workspace.production, runtime="android-2.1.0", builtin=False) as user:
        await user.search("tiny_model")
        file = user.app.main.selection()[0].files[0].path
        for command in JobMenu(user.app, user.app.workbench, lambda use: use([file])).commands():
            command.perform()
            await user.pilot.pause()
            if user.app.screen is not user.app.main:
                await user.type("new")
                await user.press("enter")
        await user.is_told("Mark two models")

    for name, *words in started:
        assert cli.get_command(click.Context(cli), name).make_context(name, words).args == []
    assert len(started) == 15


async def test_coverage_opens_on_the_first_level_that_has_gaps(tui, workspace):
    Path("ours.yaml").write_text("root_operators: [aten::abs, aten::tanh]")
    async with tui(production_file=Path("ours.yaml")) as user:
        await user.press("2")
        await user.sees("1 gap in checked")
        while "all 2 are present" not in user.screen:
            await user.press("v")
