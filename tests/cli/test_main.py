"""The installed command, as a process."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import EXECUTABLE, assetgen
from support.processes import is_alive, started, wait_until

WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None  # any import of it now fails
from assetgen.cli.main import main
main()
"""
STALLING_MODULE = """
import os, pathlib, time
from assetgen.cases import Asset
asset = Asset("stalling")
pathlib.Path("pids").write_text(f"{os.getpid()} {os.getppid()}\\n")
time.sleep(600)
"""


def test_without_a_terminal_or_a_command_it_prints_help():
    finished = assetgen()

    assert finished.status == 0
    assert "generate" in finished.stdout


def test_an_unknown_command_gets_a_suggestion():
    assetgen("genrate").assert_refused("Did you mean generate?")


def test_the_workspace_may_be_named_before_or_after_the_command(samples):
    shutil.copytree(samples, "elsewhere/assets/android")

    before = assetgen("--workspace", "elsewhere", "coverage", "--json")

    assert before.json == assetgen("coverage", "--workspace", "elsewhere", "--json").json
    assetgen("coverage").assert_refused("run `assetgen generate`")


@pytest.mark.parametrize(
    "command", ["--help", "list", "coverage", "inspect", "check", "ir", "storage import"]
)
def test_reading_needs_no_torch(samples, command):
    arguments = command.split() + ([] if command in ("--help", "list") else [str(samples)])

    finished = subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH, *arguments], capture_output=True, text=True
    )

    assert (finished.returncode, finished.stderr) == (0, "")


def test_a_closed_pipe_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)

    with os.fdopen(writer) as closed:
        finished = subprocess.run([EXECUTABLE, "list"], stdout=closed, stderr=subprocess.PIPE)

    assert finished.stderr == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_a_build_ends_its_workers(number, tmp_path):
    Path("stalling.py").write_text(STALLING_MODULE)
    with started("generate", "stalling", "--module", "stalling.py", scratch=tmp_path / "scratch") as process:
        wait_until(lambda: Path("pids").exists() and Path("pids").read_text().endswith("\n"))
        process.send_signal(number)
        errors = process.communicate()[1]

    wait_until(lambda: not any(map(is_alive, Path("pids").read_text().split())))
    assert (process.returncode, errors) == (
        (130, "assetgen: Interrupted.\n") if number == signal.SIGINT else (-9, "")
    )
    assert not Path("assets").exists()
