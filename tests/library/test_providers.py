"""A device from another package, which is the one that docs/extending.md shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from assetgen.devices import registry
from support import REPOSITORY
from support.commands import assetgen


def announce(entry, monkeypatch):
    """Install a package's metadata, as pip would."""
    folder = Path("site/other-1.dist-info")
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: other\nVersion: 1\n")
    (folder / "entry_points.txt").write_text(f"[assetgen.devices]\n{entry}\n")
    monkeypatch.syspath_prepend(Path("site").absolute())


@pytest.mark.slow
def test_the_manuals_device_passes_the_shipped_contract(tmp_path):
    page = (REPOSITORY / "docs/extending.md").read_text()
    Path("package").mkdir()
    for block, name in re.findall(r"^```\w+\n(# (\S+)\n.*?)^```", page, re.MULTILINE | re.DOTALL):
        Path("package", name).write_text(block)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", "site", "./package"], check=True)

    finished = subprocess.run(
        [sys.executable, "-m", "pytest", "--import-mode=importlib", "package/test_polite.py"],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )

    assert (finished.returncode, "5 passed" in finished.stdout) == (0, True), finished.stdout


@pytest.mark.parametrize(
    ("target", "complaint"), [("absent:PROVIDER", "Cannot load"), ("os:sep", "is not an")]
)
def test_a_broken_provider_hides_no_other(samples, monkeypatch, target, complaint):
    announce(f"farm = {target}", monkeypatch)
    known = [entry for entry in registry._entry_points() if entry.name in ("host", "farm")]
    monkeypatch.setattr(registry, "_entry_points", lambda: known)

    assert [(each.id, each.state) for each in registry.list_devices()] == [
        ("host", "ready"),
        ("farm", "broken"),
    ]
    assetgen("run", samples, "--device", "farm:1").assert_refused(complaint, status=3)


def test_two_providers_of_one_kind_are_refused(samples, monkeypatch):
    announce("host = other:PROVIDER", monkeypatch)

    assetgen("run", samples).assert_refused("other:PROVIDER", "uninstall one")
