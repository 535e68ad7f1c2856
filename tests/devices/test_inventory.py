"""`assetgen devices`, `doctor`, `setup torch` and `--device all`. Nothing is downloaded."""

import re
import sys

import pytest

from assetgen.devices import host, registry
from assetgen.system.cache import build_once
from support.commands import assetgen

PYTHON_WHOSE_PIP_FAILS = """#!/bin/sh
if [ "$2" = venv ]; then mkdir "$3/bin" && exec cp "$0" "$3/bin/python"; fi
printf 'Looking in indexes\\nERROR: No matching distribution found for %s\\n' "$5" >&2
exit 1
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache, on a machine whose phones and simulators are left alone."""
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path / "cache"))
    local = [entry for entry in registry._entry_points() if entry.name in ("host", "native")]
    monkeypatch.setattr(registry, "_entry_points", lambda: local)
    return tmp_path / "cache"


def pretend_to_install(version, python):
    def link(folder):
        (folder / "bin").mkdir()
        (folder / "bin" / "python").symlink_to(python)

    build_once(f"torch/{version}", link)


def test_devices_lists_what_is_ready_and_how_to_get_the_rest():
    pretend_to_install("2.1.0", sys.executable)

    listed = assetgen("devices", "--json").json["devices"]

    assert [(each["id"], each["state"]) for each in listed] == [
        ("host", "ready"),
        ("host:2.1.0", "ready"),
        ("native", "not set up"),
    ]
    assert "native: run `assetgen setup native`" in assetgen("devices").stdout
    with registry.open_devices(["all", "host"]) as devices:
        assert [device.id for device in devices] == ["host", "host:2.1.0"]


def test_an_environment_whose_python_is_gone_is_not_set_up(samples):
    pretend_to_install("2.1.0", "/no/such/python")

    assert "host:2.1.0" not in assetgen("devices").stdout
    assetgen("run", samples, "--device", "host:2.1.0").assert_refused("assetgen setup torch 2.1.0", status=3)


def test_all_of_no_devices_is_a_missing_device(samples, monkeypatch):
    monkeypatch.setattr(host, "installed_torch", lambda: None)

    assetgen("run", samples, "--device", "all").assert_refused("assetgen doctor", status=3)


def test_doctor_does_not_fail_for_an_optional_device():
    finished = assetgen("doctor")

    assert finished.status == 0
    assert re.search(r"native +runner +missing", finished.stdout)
    assert "native, runner: run `assetgen setup native`" in finished.stdout


@pytest.mark.parametrize("version", [None, "2.0.1", "2.14.1"])
def test_doctor_fails_if_assets_cannot_be_built(monkeypatch, version):
    monkeypatch.setattr(host, "installed_torch", lambda: version)

    finished = assetgen("doctor", "--json")

    assert finished.status == 3
    assert "torch>=2.1,<2.13" in finished.json["requirements"][0]["remedy"]


@pytest.mark.parametrize("version", ["2.1", "latest", "../2.1.0", "2.1.0 numpy"])
def test_setup_torch_takes_only_a_release(cache, version):
    assetgen("setup", "torch", version).assert_refused(version, "as in 2.1.0")

    assert not cache.exists()


@pytest.mark.parametrize(
    ("python", "cause"),
    [("./absent", "No such file"), ("./python", "No matching distribution found for torch==0.0.1")],
)
def test_a_failed_setup_torch_leaves_nothing(cache, tmp_path, python, cause):
    (tmp_path / "python").write_text(PYTHON_WHOSE_PIP_FAILS)
    (tmp_path / "python").chmod(0o755)

    assetgen("setup", "torch", "0.0.1", "--python", python).assert_refused(cause, "--python", status=3)

    assert not (cache / "torch" / "0.0.1").exists()
