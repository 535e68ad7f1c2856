"""Drives the real app with keys, and reads what is on its screen."""

import asyncio
import contextlib
import inspect
import shutil
import time
from types import SimpleNamespace

import pytest
from textual.widgets import Input

from assetgen.project.workspace import Workspace
from assetgen.tui.app import AssetgenApp
from assetgen.tui.options import Options
from support import SAMPLES
from support.commands import assetgen

NAMES = ("kinds", "faults", "known_faults", "tiny_model")
PRODUCTION = """
root_operators:
  aten::abs: 50
  aten::nobody_covers_this: 40
  aten::tanh: 30
  aten::nor_this: 20
  aten::relu: 10
"""


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    asyncio.run(test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}))
    return True


class User:
    def __init__(self, pilot):
        self.pilot, self.app, self.messages = pilot, pilot.app, []

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def panel(self, name):
        """The text of one panel, with its border and titles."""
        region = self.app.screen.query_one(f"#{name}").region
        strips = self.app.screen._compositor.render_strips()[region.y : region.bottom]
        return "\n".join(strip.crop(region.x, region.right).text for strip in strips)

    def rows(self, name):
        """A panel's lines that have text, with single spaces and without the cursor."""
        lines = (line[2:-2].split() for line in self.panel(name).splitlines()[1:-1])
        return [" ".join(words) for words in lines if words]

    def cursor_row(self, name):
        [row] = [line for line in self.panel(name).splitlines() if line[1] == "▌"]
        return " ".join(row[2:-2].split())

    async def press(self, *keys):
        for key in keys:
            # As a terminal does. `Pilot.press` also waits for an idle CPU, which background work denies it.
            self.app.simulate_key(key)
            await self._settle()

    async def _settle(self):
        """Until a frame changes nothing: a new panel is drawn once before it knows its size."""
        before = None
        while (now := self.screen.splitlines()[:-2]) != before and self.app.return_code is None:
            before = now  # less the status line, which has a clock
            await self.pilot.pause(0.02)

    async def type(self, text):
        await self.until(lambda: isinstance(self.app.focused, Input))
        self.app.focused.insert_text_at_cursor(text)
        await self.pilot.pause(0.01)

    async def search(self, text):
        await self.press("slash")
        await self.type(text)
        await self.press("enter")

    async def until(self, condition):
        deadline = time.monotonic() + 45
        while not condition():
            assert time.monotonic() < deadline, f"it never happened:\n{self.screen}\n{self.messages}"
            await self.pilot.pause(0.03)
        await self._settle()

    async def sees(self, text):
        await self.until(lambda: text in self.screen)

    async def is_told(self, text):
        await self.until(lambda: any(text in message for message in self.messages))

    async def waits(self):
        """Until all background work, and all that it leads to, has ended."""
        while True:
            await self.until(lambda: not self.app.jobs)
            await self.pilot.pause(0.03)
            if not self.app.jobs:
                return


@pytest.fixture(scope="session")
def stored_samples(shared_folder, samples):
    """A workspace in which the samples are stored. They come from the build cache."""

    def generate(folder):
        finished = assetgen("generate", *NAMES, "--module", SAMPLES, "--workspace", folder)
        assert finished.status == 0, finished.stdout

    return shared_folder("tui-workspace", generate)


@pytest.fixture
def workspace(stored_samples, tmp_path):
    """The current folder, with a copy of the stored samples."""
    shutil.copytree(stored_samples, tmp_path, dirs_exist_ok=True)
    (tmp_path / "production.yaml").write_text(PRODUCTION)
    return SimpleNamespace(root=tmp_path, production=tmp_path / "production.yaml")


@pytest.fixture
def tui(tmp_path):
    @contextlib.asynccontextmanager
    async def open_app(*targets, size=(160, 48), **options):
        options.setdefault("modules", [SAMPLES])
        app = AssetgenApp(Options(Workspace(tmp_path), [str(target) for target in targets], **options))

        def keep_messages(message):
            if notification := getattr(message, "notification", None):
                messages.append(notification.message)

        messages = []
        async with app.run_test(size=size, message_hook=keep_messages) as pilot:
            user = User(pilot)
            user.messages = messages
            await user.until(lambda: app.workbench.overview)
            await user.waits()
            yield user
        assert [message for message in messages if "A fault in assetgen" in message] == []

    return open_app
