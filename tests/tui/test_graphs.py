"""The Graphs tab."""

import pytest
import torch

from assetgen.tui.panes.graphs.listing import GraphView
from support.layers import ends_in_nans, with_input
from support.models import save

pytestmark = pytest.mark.slow


async def test_findings_siblings_methods_and_dependencies(tui, faulty, tmp_path):
    dependencies = tmp_path / "deps.yaml"
    dependencies.write_text(
        "[{name: 'aten::cos', depends: ['aten::to']}, {name: 'aten::to', depends: ['aten::cos']}]"
    )
    async with tui(faulty("first"), dependency_file=dependencies) as user:
        await user.press("3")
        await user.sees("line 1/3")
        await user.press("right_square_bracket", "e")
        assert user.cursor_row("pages") == "✗ first"
        assert user.cursor_row("listing").startswith("2 ✗ %0 = aten::not_yet(%x)")
        assert "android-2.1.0 has no operator aten::not_yet" in user.panel("line")

        await user.press("right_square_bracket", "j", "w")
        await user.sees("as listed")
        assert user.rows("line")[-2:] == ["└ aten::to", "└ aten::cos"]
        await user.sees("Class: 2 graphs")
        assert user.rows("siblings") == ["pointwise", "faulty::wrong", "faulty::last"]
        await user.press("d", "d", "j", "enter")
        await user.sees("= aten::exp(%x)")

        await user.press("m")
        await user.sees("self_check")


async def test_one_graph_gets_the_whole_width_and_the_kinds_are_described(tui, tmp_path):
    async with tui(save(torch.nn.ReLU(), tmp_path / "relu.ptl")) as user:
        await user.press("3")
        await user.sees("aten::relu")
        assert user.app.screen.query_one(GraphView).region.width == user.app.size.width

        await user.press("v")
        await user.sees("type to narrow")
        assert all(len(row.split()) > 3 for row in user.rows("choices"))


async def test_the_other_kinds_and_observed_dependencies(tui, samples):
    async with tui(samples / "known_faults.ptl") as user:
        await user.press("3")
        await user.sees("line 1/3")
        await user.press("j", "w")  # torch starts now, and answers later
        for kind, expected in (("instructions", "STOREN"), ("inlined", ": Tensor = aten::sin(%x")):
            await user.press("v")
            await user.type(kind)
            await user.press("enter")
            await user.sees(expected)
        await user.search("aten::sin")
        await user.sees("seen on this host")


class Long(torch.nn.Module):
    def forward(self, x):
        for index in range(3000):
            x = x.relu() if index in (1500, 2900) else x.sin()
        return x


async def test_anyones_long_graph_is_searched_and_drawn_only_where_it_shows(tui, tmp_path, monkeypatch):
    drawn, draw = set(), GraphView.draw
    monkeypatch.setattr(GraphView, "draw", lambda self, index: drawn.add(index) or draw(self, index))
    async with tui(
        save(torch.jit.trace(Long(), torch.ones(1), check_trace=False), tmp_path / "long.ptl")
    ) as user:
        await user.press("end", "enter")
        await user.sees("line 1/3,002")
        await user.search("RELU")
        await user.sees("1 of 2  line 1,502/")
        assert "aten::relu" in user.cursor_row("listing")
        await user.press("n")
        await user.sees("2 of 2  line 2,902/")
        await user.press("n", "N")
        await user.sees("2 of 2  line 2,902/")
    assert 0 < len(drawn) < 150


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
async def test_values_modules_and_layers(tui, tmp_path, size):
    with_input(1, 3, 8, 8)
    file = save(ends_in_nans(), tmp_path / "net.ptl")
    async with tui(file, size=size, input_files=[tmp_path / "x.npy"]) as user:
        await user.press("3")
        await user.sees("aten::conv2d")
        assert "GetAttr" not in user.panel("listing")

        await user.search("aten::log")
        await user.press("escape", "enter")
        await user.sees("comes from")
        await user.press("enter")
        assert "aten::sub" in user.cursor_row("listing")

        await user.press("minus")
        assert user.cursor_row("listing").endswith("▸ head # 2 nodes")
        await user.press("home", "L", "enter")
        await user.is_told("First wrong on host: layer 3, aten::log in head")
        assert "100% NaN ██████" in user.cursor_row("listing")
        assert "aten::log" in user.cursor_row("listing")
        await user.press("asterisk")
        assert "100% NaN ██████ ▸ head" in user.cursor_row("listing")
