"""Nothing that a command starts or scribbles outlives it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from assetgen.system.workers import start_worker
from support.commands import EXECUTABLE
from support.processes import is_alive, wait_until

HANGING_TOOL = """
with scratch_folder("test") as scratch:
    script = 'touch "$TMPDIR/half-done"; sleep 600 & echo $! > pid; wait'
    run_tool(["sh", "-c", script], timeout=600, scratch=scratch)
"""
HANGING_WORKER = """
with start_worker("hanging:serve") as worker:
    worker.receive()
"""
HANGING_MODULE = """
import os, pathlib, time
pathlib.Path("pid").write_text(f"{os.getpid()}\\n")
time.sleep(600)
"""
NAMELESS_MODULE = """
import getpass, pwd
pwd.getpwuid = {}.__getitem__
def serve(connection):
    connection.send(getpass.getuser())  # as importing torchvision does
"""
IMPORTS = (
    "from assetgen.system.processes import run_tool, scratch_folder; "
    "from assetgen.system.workers import start_worker"
)


@pytest.mark.parametrize("code", [HANGING_TOOL, HANGING_WORKER], ids=["tool", "worker"])
def test_sigkill_leaves_no_process_and_no_file(code, tmp_path):
    Path("hanging.py").write_text(HANGING_MODULE)
    (scratch := tmp_path / "my scratch é").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch), "PYTHONPATH": str(tmp_path)}

    with subprocess.Popen([sys.executable, "-c", IMPORTS + code], env=environment) as process:
        try:
            wait_until(lambda: Path("pid").exists() and Path("pid").read_text().endswith("\n"))
            assert list(scratch.iterdir())
        finally:
            process.kill()

    wait_until(lambda: not is_alive(int(Path("pid").read_text())) and not list(scratch.iterdir()))


@pytest.mark.usefixtures("native")
def test_a_full_temporary_folder_is_not_blamed_on_a_case(samples):
    can_mount = shutil.which("unshare") and not subprocess.run(["unshare", "-rm", "true"]).returncode
    if not can_mount:
        pytest.skip("a small disk of its own needs a mount namespace")
    Path("small").mkdir()
    script = 'mount -t tmpfs -o size=8k tmpfs small && TMPDIR="$PWD/small" "$0" run "$1" --device native'

    finished = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, EXECUTABLE, samples / "kinds.ptl"],
        capture_output=True,
        text=True,
    )

    assert (finished.returncode, finished.stdout) == (2, "")
    assert "No space left on device; free some, or set TMPDIR" in finished.stderr
    assert not Path(".assetgen").exists()


def test_a_worker_has_a_user_name_where_passwd_has_none(monkeypatch, tmp_path):
    Path("nameless.py").write_text(NAMELESS_MODULE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)

    with start_worker("nameless:serve") as worker:
        assert worker.receive() == str(os.getuid())
