import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from support.commands import assetgen

RUNTIME = "com.apple.CoreSimulator.SimRuntime."


def simulator(udid, name, state="Shutdown", **facts):
    return {"udid": udid, "name": name, "state": state, "isAvailable": True} | facts


LISTING = {
    "devicetypes": [],
    "pairs": {},
    "runtimes": [
        {
            "identifier": f"{RUNTIME}iOS-17-4",
            "name": "iOS 17.4",
            "supportedArchitectures": ["x86_64", "arm64"],
        },
        {"identifier": f"{RUNTIME}iOS-26-0", "name": "iOS 26.0", "supportedArchitectures": ["arm64"]},
        {"identifier": f"{RUNTIME}watchOS-10-4", "name": "watchOS 10.4"},
    ],
    "devices": {
        f"{RUNTIME}iOS-17-4": [
            simulator("OFF", "iPhone 15"),
            simulator("ON", "iPhone SE", "Booted"),
            simulator("TWIN-17", "iPad"),
        ],
        f"{RUNTIME}iOS-26-0": [simulator("ARM", "iPhone 17"), simulator("TWIN-26", "iPad")],
        f"{RUNTIME}iOS-16-0": [],
        f"{RUNTIME}watchOS-10-4": [simulator("WATCH", "Apple Watch", "Booted")],
        "iOS 12.1": [
            simulator("GONE", "iPhone 15", isAvailable=False, availabilityError="no runtime profile")
        ],
    },
}


class Xcode:
    """The test's side of the stand-in `xcrun`."""

    def __init__(self, file, runner):
        self._file = file
        file.write_text(json.dumps({"listing": LISTING, "runner": str(runner), "faults": {}, "calls": []}))

    def inject(self, command, fault):
        self._file.write_text(json.dumps(self._read() | {"faults": {command: fault}}))

    def calls(self, word):
        return [call for call in self._read()["calls"] if word in call]

    def verbs(self):
        return [call[1] for call in self.calls("simctl")]

    def state(self, udid):
        groups = self._read()["listing"]["devices"].values()
        return next(device["state"] for group in groups for device in group if device["udid"] == udid)

    def _read(self):
        return json.loads(self._file.read_text())


@pytest.fixture
def xcode(native, tmp_path, monkeypatch):
    """Puts the stand-in first on PATH, with an empty cache."""
    script = tmp_path / "bin" / "xcrun"
    script.parent.mkdir()
    command = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("xcrun.py"))])
    script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent), prepend=os.pathsep)
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path / "my cäche"))
    monkeypatch.setenv("STAND_IN_XCODE", str(tmp_path / "xcode.json"))
    return Xcode(tmp_path / "xcode.json", native.command[0])


@pytest.fixture
def pod(tmp_path):
    """A LibTorch-Lite pod's layout. Each archive holds only the names of its slices."""
    folder = tmp_path / "LibTorch Lite"
    (folder / "install" / "include").mkdir(parents=True)
    (folder / "install" / "lib").mkdir()
    (folder / "version.txt").write_text("2.1.0\n")
    for name in ("torch", "torch_cpu", "c10", "XNNPACK"):
        (folder / "install" / "lib" / f"lib{name}.a").write_text("x86_64 arm64")
    return folder


@pytest.fixture
def ready_xcode(xcode, pod):
    finished = assetgen("setup", "ios", "--libtorch", pod)
    assert finished.status == 0, finished.stderr
    return xcode
