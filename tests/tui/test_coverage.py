"""The Coverage tab, and the way from it to a graph."""

import pytest

pytestmark = pytest.mark.slow


async def test_the_heaviest_uncovered_operator_comes_first(tui, workspace):
    async with tui(production_file=workspace.production) as user:
        await user.press("2")
        await user.sees("2 gaps")
        assert user.cursor_row("production") == "aten::nobody_covers_this 40 ✗ no ✗ no no asset has it"
        assert _operators(user) == ["nobody_covers_this", "nor_this", "abs", "tanh", "relu"]
        present, checked = (line for line in user.panel("bars").splitlines() if "/5" in line)
        assert [word for word in present.split() if word[0].isdigit()] == ["60.0%", "3/5", "60.0%"]
        assert [word for word in checked.split() if word[0].isdigit()] == ["40.0%", "2/5", "40.0%"]
        await user.press("enter")
        await user.is_told("No mobile asset has aten::nobody_covers_this")

        await user.press("v")  # tanh is in a branch that is never taken
        assert _operators(user)[:3] == ["nobody_covers_this", "tanh", "nor_this"]
        await user.press("s")
        assert _operators(user) == ["abs", "nobody_covers_this", "nor_this", "relu", "tanh"]
        await user.press("S")
        assert _operators(user)[0] == "tanh"
        while "platform desktop" not in user.screen:
            await user.pilot.click("#chip-p")
            await user.press("home")
        assert "5 gaps" in user.screen


async def test_enter_on_a_covered_operator_goes_to_its_line(tui, workspace):
    async with tui(production_file=workspace.production, size=(80, 24)) as user:
        await user.press("2")
        await user.sees("2 gaps")
        await user.search("tanh")
        assert _operators(user) == ["tanh"]
        await user.press("enter")
        await user.sees("◆ weight 30")

        assert "f kinds" in user.screen
        assert user.cursor_row("pages") == "Branch"
        assert user.cursor_row("listing").startswith("7 ◆ %2 : float32[8] = aten::tanh(")


async def test_another_production_list_is_used_only_if_it_can_be_read(tui, workspace):
    async with tui() as user:
        await user.press("2")
        await user.sees("list default")
        await user.press("o", "down", "enter")
        await user.type("prod")
        await user.press("enter")
        await user.sees("There is no file or folder prod.")
        await user.press("tab", "enter")
        await user.sees("2 gaps")
        assert "list production.yaml" in user.screen


def _operators(user):
    return [row.split()[0].removeprefix("aten::") for row in user.rows("production")[1:]]
