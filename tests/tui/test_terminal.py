"""The command itself, in a pseudo-terminal."""

import contextlib
import os
import pty
import select
import signal

import pytest

from support.commands import assetgen
from support.processes import processes_using, started, wait_until

pytestmark = pytest.mark.slow


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.received = descriptor, b""

    def read(self):
        with contextlib.suppress(OSError):  # the program has ended
            while select.select([self.descriptor], [], [], 0)[0]:
                self.received += os.read(self.descriptor, 1 << 16)
        return self.received

    def answer(self, text, keys):
        """Wait for the text, then type."""
        self.wait_until(lambda: text.encode() in self.received)
        self.received = b""
        os.write(self.descriptor, keys.encode())

    def wait_for_the_end(self, process):
        self.wait_until(lambda: process.poll() is not None)
        return process.returncode

    def wait_until(self, condition):
        """It keeps reading, since a program that cannot draw cannot go on."""

        def holds():
            self.read()
            return condition()

        wait_until(holds)


@contextlib.contextmanager
def in_a_terminal(*arguments, scratch):
    ours, theirs = pty.openpty()
    try:
        with started(*arguments, scratch=scratch, stdin=theirs, stdout=theirs, stderr=theirs) as process:
            try:
                yield process, Terminal(ours)
            finally:
                process.kill()
    finally:
        os.close(ours)
        os.close(theirs)


def test_without_a_terminal_it_refuses():
    assetgen("tui").assert_refused("needs a terminal")


def test_a_mistyped_path_is_refused_before_the_screen_opens(tmp_path):
    with in_a_terminal("tui", "absent.ptl", scratch=tmp_path / "scratch") as (process, terminal):
        assert terminal.wait_for_the_end(process) == 2
        assert terminal.read().startswith(b"assetgen: Cannot read absent.ptl")


def test_the_bare_command_opens_every_tab_without_torch(workspace, tmp_path, monkeypatch):
    """A torch that cannot be imported stands first on the path, for the readers that it starts too."""
    (tmp_path / "trap").mkdir()
    (tmp_path / "trap/torch.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w')\nraise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "trap"))
    with in_a_terminal(scratch=tmp_path / "scratch") as (process, terminal):
        terminal.answer("cases and", "2")
        terminal.answer("Operators: ", "3")
        terminal.answer("line 1/", "4")
        terminal.answer("ready", "5")
        terminal.answer("Press b", "6")
        terminal.answer("current", "q")
        assert terminal.wait_for_the_end(process) == 0
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize(("ending", "status"), [(None, 0), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_ending_during_a_run_leaves_no_process_or_file(faulty, tmp_path, ending, status):
    scratch = tmp_path / "scratch"
    with in_a_terminal("tui", faulty("hangs"), scratch=scratch) as (process, terminal):
        terminal.answer("cases and", "r")
        terminal.wait_until(
            lambda: any(b'"loaded"' in each.read_bytes() for each in scratch.glob("*/results"))
        )
        assert processes_using(scratch)
        if ending is None:
            terminal.answer("", "q")
            terminal.answer("Quit anyway?", "y")
        else:
            process.send_signal(ending)
        assert terminal.wait_for_the_end(process) == status, terminal.read()[-3000:].decode(errors="replace")
    assert processes_using(scratch) == []
    assert list(scratch.iterdir()) == []
