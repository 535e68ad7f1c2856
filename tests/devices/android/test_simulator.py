"""`android-sim`: PyTorch's published library on this machine, over the generated C library."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.mobile_optimizer import optimize_for_mobile

from assetgen.devices.android.sim import libc, machine, provider, simulator
from assetgen.devices.android.sim.machine import Machine
from assetgen.devices.registry import open_devices
from assetgen.errors import UnavailableError
from assetgen.testing import DeviceContract
from support.android import FULL_LIBRARY
from support.commands import assetgen, outcomes
from support.lite import assert_the_android_set_passes_on_1_13
from support.models import save

from .conftest import require_programs

ARM = "android-sim:arm64-v8a"


class TestAndroidSim(DeviceContract):
    @pytest.fixture
    def device(self, android_sim):
        return android_sim


def test_the_android_set_passes(android_sim, built_catalogue):
    results = assert_the_android_set_passes_on_1_13("android-sim", built_catalogue)

    assert {(each["device"], each["runtime"], each["abi"]) for each in results} == {
        ("android-sim", FULL_LIBRARY, "x86_64")
    }


def test_a_sample_passes_on_arm(published_library, built_catalogue):
    names = ("blas_lapack_ops", "convolution_ops", "static_quant_ops", "tensor_view_ops", "xnnpack_ops")

    finished = assetgen(
        "run", *(built_catalogue / f"assets/android/{name}.ptl" for name in names), "--device", ARM, "--json"
    )

    assert finished.status == 0
    assert {(each["runtime"], each["abi"]) for each in finished.json["results"]} == {
        (FULL_LIBRARY, "arm64-v8a")
    }
    assert {case: outcome for case, outcome in outcomes(finished).items() if outcome != "passed"} == {
        "squeeze_dims": "unsupported",
        "vdot_complex": "expected failure",
    }


def test_a_case_whose_source_runs_another_operator_checks_nothing_there(android_sim, built_catalogue):
    file = built_catalogue / "assets/android/pointwise_ops.ptl"
    Path("ours.yaml").write_text("root_operators:\n  aten::true_divide.Tensor: 1\n  aten::abs: 1\n")
    devices = ("--device", "android-sim", "--device", "host")

    ran = assetgen("run", file, "-k", "::true_divide", "-k", "::abs", *devices)
    report = assetgen("coverage", file, "--production", "ours.yaml", *devices, "--json").json

    assert "does not call aten::true_divide.Tensor as its bytecode does" in ran.stdout
    assert f"android-sim ({FULL_LIBRARY}, x86_64)" in ran.stdout
    assert {device: list(level["uncovered"]) for device, level in report["passed"].items()} == {
        "android-sim": ["aten::true_divide.Tensor"],
        "host": [],
    }


@pytest.mark.parametrize("form", ["scripted", "traced"])
def test_a_1x1_convolution_of_one_pixel_is_wrong_on_x86_as_check_warns(published_library, form):
    torch.manual_seed(0)
    model, image = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 5, 1)).eval(), torch.randn(1, 8, 4, 4)
    scripted = torch.jit.script(model) if form == "scripted" else torch.jit.trace(model, image)
    save(scripted, "plain.ptl")
    save(optimize_for_mobile(scripted), "packed.ptl")
    np.save("image.npy", image.numpy())
    np.save("expected.npy", model(image).detach().numpy())

    def outcome(file, device):
        given = ("--input", "image.npy", "--expected", "expected.npy")
        return outcomes(assetgen("run", file, *given, "--device", device, "--json"))["forward"]

    def is_warned_of(file):
        return "[known-fault]" in assetgen("check", file, "--runtime", FULL_LIBRARY).stdout

    assert (outcome("plain.ptl", "android-sim"), is_warned_of("plain.ptl")) == ("wrong value", True)
    assert (outcome("packed.ptl", "android-sim"), is_warned_of("packed.ptl")) == ("passed", False)
    assert outcome("plain.ptl", ARM) == "passed"


def test_cases_are_timed_with_a_caveat(android_sim, samples):
    finished = assetgen(
        "bench", samples / "kinds.ptl", "--device", "android-sim", "--iterations", 2, "--json"
    )

    timed = [row for row in finished.json["measurements"] if row["p50_seconds"]]
    assert finished.status == 0
    assert len(timed) > 5
    assert all("no guide to a phone's speed" in row["caveat"] for row in timed)


def test_setting_up_again_needs_no_maven_and_names_what_is_not_served(published_library, monkeypatch):
    monkeypatch.setenv("MAVEN_HOME", "/nowhere")
    monkeypatch.setattr(simulator, "_cache_name", lambda *_: "android/sim/anew")

    report = assetgen("setup", "android-sim", "--json").json

    assert (report["device"], report["runtime"], report["abi"]) == ("android-sim", FULL_LIBRARY, "x86_64")
    assert [name for name in report["unserved_imports"] if not name.startswith("AAsset")] == []
    assert len(report["unserved_imports"]) == 5


def test_it_follows_the_runtime_that_was_set_up_last(published_library, samples):
    [official] = Path("cache/android/downloads").glob("pytorch_android-*.aar")
    with zipfile.ZipFile(official) as original, zipfile.ZipFile("ours.aar", "w") as ours:
        for name in (name for name in original.namelist() if name.startswith(("classes.jar", "jni/x86_64/"))):
            ours.writestr(name, original.read(name))
    name = assetgen("setup", "android", "--aar", "ours.aar", "--json").json["runtime"]

    def run():
        return assetgen("run", samples / "tiny_model.ptl", "--device", "android-sim", "--json")

    run().assert_refused("assetgen setup android-sim", status=3)
    assert "has no arm64-v8a" in assetgen("setup", "android-sim", "--abi", "arm64-v8a").stderr
    assert assetgen("setup", "android-sim").status == 0
    assert [(each["runtime"], each["outcome"]) for each in run().json["results"]] == [(name, "passed")]


def test_what_is_missing_is_named(samples, tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "own_abi", lambda: "x86_64")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)

    assetgen("run", samples, "--device", ARM).assert_refused("setup android-sim --abi arm64-v8a", status=3)
    assetgen("run", samples, "--device", "android-sim:arm64").assert_refused("Did you mean arm64-v8a?")
    assetgen("setup", "android-sim").assert_refused("no C compiler cc", status=3)
    assert assetgen("setup", "android-sim", "--abi", "arm64-v8a").stderr.endswith(
        "\nsudo apt-get install gcc-aarch64-linux-gnu qemu-user-static\n"
    )
    monkeypatch.setattr(machine, "own_abi", lambda: None)
    with pytest.raises(UnavailableError, match="needs Linux"), open_devices(["android-sim"]):
        pass


def test_the_terminal_interface_can_set_up_each_abi(monkeypatch):
    for module in (machine, provider):
        monkeypatch.setattr(module, "own_abi", lambda: "x86_64")

    assert [listing.setup for listing in provider.list_devices()] == [
        "android-sim",
        "android-sim --abi arm64-v8a",
    ]


@pytest.mark.slow
class TestGeneratedLibrary:
    """On small libraries that are linked as Android's are: against a `libc.so` with the version LIBC."""

    @pytest.fixture(autouse=True)
    def _require_a_compiler(self):
        require_programs("cc")

    def link(self, declarations, body):
        def compile_library(name, text, *options):
            command = ["cc", "-shared", "-fPIC", "-nostdlib", "-fno-builtin", "-w", f"-Wl,-soname,{name}"]
            subprocess.run(
                [*command, "-o", f"app/{name}", "-xc", "-", "-xnone", *options],
                input=text.encode(),
                check=True,
            )

        Path("app").mkdir()
        Path("generated").mkdir()
        Path("versions").write_text("LIBC { global: *; };")
        compile_library("libc.so", "".join(declarations.values()), "-Wl,--version-script=versions")
        compile_library("libapp.so", f"{''.join(declarations)} int run(void) {{ {body} }}", "app/libc.so")
        Path("app/libc.so").unlink()
        return libc.generate([Path("app/libapp.so")], Machine.for_abi(), Path("generated"))

    def run(self):
        script = "import ctypes, os; os._exit(ctypes.CDLL('app/libapp.so').run())"
        variables = os.environ | {"LD_LIBRARY_PATH": str(Path("generated").absolute())}
        return subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True)

    def test_imports_reach_glibc_or_the_bridge(self):
        declarations = {
            "extern char __sF[], *stderr;": "char __sF[456], *stderr;",
            "int fputs(const char *, void *); int atoi(const char *);": "void fputs() {} void atoi() {}",
            "long sysconf(int);": "void sysconf() {}",
        }
        body = 'fputs("a", __sF + 304); fputs("b", stderr); return atoi("7") + (sysconf(0x27) >= 4096);'

        assert self.link(declarations, body) == []

        finished = self.run()
        assert (finished.returncode, finished.stderr) == (8, "ab")

    @pytest.mark.parametrize("name", ["ASensor_getName", "sigaction", "pthread_attr_init", "sinl"])
    def test_one_that_glibc_lacks_or_has_in_another_form_is_named_and_never_returns(self, name):
        assert self.link({f"int {name}();": f"void {name}() {{}}"}, f"return {name}();") == [name]

        finished = self.run()
        assert (finished.returncode, finished.stderr) == (-6, f"android-sim cannot serve {name}\n")

    def test_a_question_to_the_system_that_has_no_answer_is_named(self):
        self.link({"long sysconf(int);": "void sysconf() {}"}, "return sysconf(0x62);")

        assert self.run().stderr == "android-sim cannot serve sysconf(0x62)\n"

    def test_a_variable_that_cannot_be_served_is_refused_at_once(self):
        with pytest.raises(UnavailableError, match="cannot serve '_ctype_'"):
            self.link({"extern char _ctype_[];": "char _ctype_[8];"}, "return _ctype_[1];")


def test_only_the_projects_libraries_for_its_abi_are_loaded(android_sim, published_library, samples):
    """A real operator would take the NDK's headers. This library ends the runner as it is loaded."""
    require_programs("cc")
    folder = published_library.library_folder("x86_64")
    source = b"void _exit(int); __attribute__((constructor)) static void start(void) { _exit(41); }"
    linking = ["-shared", "-nostdlib", "-Wl,--no-as-needed", f"-L{folder}", "-lpytorch_jni"]
    subprocess.run(["cc", "-fPIC", "-xc", "-", "-o", "libteam.so", *linking], input=source, check=True)
    data = Path("libteam.so").read_bytes()
    Path("libarm.so").write_bytes(data[:18] + bytes([183]) + data[19:])  # ELF's number for arm64

    def run_with(library):
        Path("assetgen.toml").write_text(f'libraries = "{library}"')
        return assetgen("run", samples / "tiny_model.ptl", "--device", "android-sim")

    assert run_with("libarm.so").status == 0
    assert "status 41" in run_with("libteam.so").stderr
