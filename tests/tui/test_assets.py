"""The Assets tab, and the keys that work everywhere."""

import os

import pytest

from assetgen.testing.damage import with_faults
from assetgen.tui.main_screen import TABS
from support import SAMPLES
from support.damage import redescribe

HOSTILE = "[red]a[@click=app.quit]\x1b[2Jb"


async def test_the_tree_joins_storage_and_the_check_and_shows_details(tui, workspace, tmp_path):
    edited = tmp_path / "samples.py"
    edited.write_text(SAMPLES.read_text() + "CHANGED = True\n")
    (workspace.root / "assets/desktop/known_faults.ptl").unlink()
    for file in workspace.root.glob("assets/*/faults.ptl"):
        file.write_bytes(with_faults(file.read_bytes(), "first"))
    async with tui(modules=[edited]) as user:
        await user.search("samples")
        rows = {row.split()[0]: row for row in user.rows("tree")}
        assert rows["faults"].endswith("kB altered ✗ 2 errors")
        assert rows["kinds"].startswith("kinds mobile 1 ")
        assert " stale " in rows["kinds"]
        assert rows["known_faults"] == "known_faults desktop 1 - missing -"

        assert "✗ will not run on android-2.1.0" in user.panel("facts")
        assert "wrong aten::cos" in user.rows("cases")
        operators = [row.split()[0] for row in user.rows("operators")]
        assert "aten::not_yet" in operators
        assert "aten::allclose" not in operators  # the checking code's

        await user.press("d", "d", "j", "enter")
        await user.sees("= aten::cos(%x)")


async def test_folding_marking_the_mouse_and_the_palette_choose_the_selection(tui, workspace):
    async with tui() as user:
        await user.press("h")
        assert "kinds" not in user.panel("tree")
        await user.pilot.click("#tree", offset=(8, user.rows("tree").index(_group(user)) + 1))
        await user.press("l", "j")
        await user.sees("Selection: faults")

        await user.press("space", "space")
        await user.sees("Selection: 2 assets (marked)")
        assert _group(user).startswith("○▾ samples")
        await user.press("u", "ctrl+p")
        await user.until(lambda: "Go to Coverage" in user.screen)
        await user.type("asset tiny")
        await user.sees("Asset tiny_model")
        await user.press("enter")
        await user.sees("Selection: tiny_model")


def _group(user):
    return next(row for row in user.rows("tree") if " samples " in row)


@pytest.mark.slow
async def test_every_tab_has_help_and_fits_a_small_terminal_in_both_themes(tui, workspace):
    async with tui(size=(80, 24)) as user:
        await user.press("t")
        assert not user.app.current_theme.dark
        for number, tab in enumerate(TABS, start=1):
            await user.press(str(number))
            await user.sees("? Help")
            assert user.app.focused.region.height >= 6
            assert user.app.screen.region.contains_region(user.app.focused.region)
            await user.press("question_mark")
            await user.sees(f"Help: {tab.capitalize()}")
            await user.press("escape")
        await user.sees("q Quit")
        await user.pilot.click(offset=(user.screen.splitlines()[-1].index("Quit"), 23))
        await user.until(lambda: user.app.return_code is not None)
        assert user.app.return_code == 0


@pytest.mark.slow
async def test_names_are_text_and_a_bad_file_hides_no_other(tui, faulty, tmp_path):
    folder = faulty(name=f"models/{HOSTILE}.ptl").parent
    redescribe(folder / f"{HOSTILE}.ptl", "first", targets=(HOSTILE,))
    (folder / os.fsdecode(b"[b]broken\xff.ptl")).write_bytes(b"not a model")
    spelled = HOSTILE.replace("\x1b", "\\x1b")
    async with tui(folder) as user:
        assert "[b]broken\\udcff - - 1 kB not stored ✗ bad file" in user.rows("tree")
        await user.press("end")
        assert f"Facts: {spelled}" in user.screen
        assert spelled[:20] in user.panel("cases")

        await user.press("2")
        await user.is_told("It is left out of the coverage")
        await user.search("select.int")
        assert f"{spelled}::raises" in user.cursor_row("production")
        await user.press("enter")
        await user.sees(f"f {spelled}")
        await user.press("ctrl+p")
        await user.type("asset red")
        await user.sees(f"Asset {spelled}")
        assert "\x1b" not in user.screen


async def test_what_cannot_be_read_is_a_message(tui, workspace):
    (workspace.root / "assets/manifest.json").write_text("<<<<<<< HEAD")
    (workspace.root / ".assetgen/runs").mkdir(parents=True)
    (workspace.root / ".assetgen/runs/cut.json").write_text("{")
    async with tui(production_file=workspace.root / "absent.yaml", runtime="android-9") as user:
        for cause in ("merge conflict", "cut.json", "absent.yaml", "no runtime 'android-9'"):
            await user.is_told(cause)
        await user.search("kinds")
        await user.press("g")
        await user.waits()
        assert sum("merge conflict" in message for message in user.messages) == 2
        assert user.app.is_running
