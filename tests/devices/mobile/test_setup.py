"""`assetgen setup mobile`. A folder serves as the mirror, and the real source is never compiled here."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest

from assetgen.devices import debian
from assetgen.devices.mobile import build
from assetgen.errors import UnavailableError
from assetgen.system.cache import build_once, cache_folder
from support import require
from support.commands import assetgen, outcomes

PACKAGE = debian.PoolFile("a/a+b_1.deb", hashlib.sha256(b"genuine").hexdigest())


@pytest.fixture(autouse=True)
def _start_from_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path / "my cäche"))


@pytest.fixture
def mirror(tmp_path):
    require(shutil.which("apt-get"), "this is not a Debian system")
    (tmp_path / "pool/main/a").mkdir(parents=True)
    return f"copy:{tmp_path}"


def test_missing_packages_are_named_in_one_line_that_can_be_pasted(monkeypatch):
    monkeypatch.setattr(build, "PACKAGES", {"dash": "sh", "a": "no-such-program", "b-dev": "/no/such/*.h"})

    finished = assetgen("setup", "mobile")

    assert (finished.status, finished.stderr.splitlines()[-1]) == (3, "sudo apt-get install a b-dev")


def test_a_download_is_verified_before_and_after_it_is_kept(mirror):
    served = Path("pool/main", PACKAGE.path)
    served.write_bytes(b"forgery")
    with pytest.raises(UnavailableError, match="its SHA-256 is wrong"):
        debian.download(PACKAGE, mirror)
    assert list(cache_folder().rglob("*.deb*")) == []

    served.write_bytes(b"genuine")
    debian.download(PACKAGE, mirror).write_bytes(b"damaged")
    assert debian.download(PACKAGE, mirror).read_bytes() == b"genuine"


def test_a_mirror_without_the_source_gets_a_remedy(mirror, monkeypatch):
    monkeypatch.setattr(build, "PACKAGES", {})

    finished = assetgen("setup", "mobile", "--mirror", mirror)

    assert finished.status == 3
    assert "pytorch_1.13.1" in finished.stderr
    assert "--mirror" in finished.stderr


def test_an_interrupted_build_goes_on_where_it_stopped(tmp_path, monkeypatch):
    """With the real cmake and ninja, on a project of three steps."""
    require(
        not debian.missing_packages(build.PACKAGES), "the packages of `assetgen setup mobile` are missing"
    )
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.10)
        project(two NONE)
        add_custom_command(OUTPUT one COMMAND echo one >> {tmp_path}/made COMMAND touch one)
        add_custom_command(OUTPUT more COMMAND touch more DEPENDS one)
        add_custom_command(OUTPUT two DEPENDS more COMMAND test -e {tmp_path}/go || sleep 60
                           COMMAND touch two)
        add_custom_target(both ALL DEPENDS two)
        install(FILES ${{CMAKE_BINARY_DIR}}/two DESTINATION lib)
    """)
    monkeypatch.setattr(build, "prepare_source", lambda *_: tmp_path)

    def interrupt(step, share):
        if share and share > 0.3:  # the second step of four has ended
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build.build_libtorch(None, 1, interrupt)
    Path("go").touch()
    shares = []
    folder = build.build_libtorch(None, 1, lambda step, share: shares.append(share))

    assert (folder / "lib/two").exists()
    assert Path("made").read_text() == "one\n"
    assert shares[-1] > 0


def test_a_damaged_folder_is_not_resumed():
    build_once("thing", lambda folder: (folder / "old").touch(), resumes=True)

    folder = build_once("thing", lambda folder: None, resumes=True, is_intact=lambda folder: False)

    assert not (folder / "old").exists()


def own_build(objects):
    folder = Path("pytorch/build_mobile/install")
    (folder / "include").mkdir(parents=True)
    (folder / "lib").mkdir()
    for name in objects:
        Path(name).touch()
    subprocess.run(["ar", "qcS", folder / "lib/libtorch_cpu.a", *objects], check=True)


@pytest.mark.parametrize(
    ("objects", "options", "complaint"),
    [
        (["a.o"], [], "name it with --release"),
        (["a.o"], ["--release", "2.1"], "all three numbers"),
        (["register_prim_ops_fulljit.cpp.o"], ["--release", "2.1.0"], "BUILD_LITE_INTERPRETER=1"),
    ],
)
def test_a_build_that_cannot_be_named_truly_is_refused(objects, options, complaint):
    require(shutil.which("ar"), "binutils is not installed")
    own_build(objects)

    assetgen("setup", "mobile", "--libtorch", "pytorch", *options).assert_refused(complaint)


def test_a_folder_without_a_build_is_refused(samples):
    assetgen("setup", "mobile", "--libtorch", ".").assert_refused("libtorch_cpu.a", "build_mobile.sh")
    assetgen("run", samples, "--device", "mobile").assert_refused("assetgen setup mobile", status=3)


def test_ones_own_build_runs_and_what_it_leaves_out_is_an_error(lite_build, built_catalogue):
    """The real build less one object file, which leaves an operator with no kernel, as selecting does."""
    folder = Path("pytorch/build_mobile/install").absolute()
    shutil.copytree(lite_build.folder / "lib", folder / "lib")
    (folder / "include").symlink_to(lite_build.include)
    Path("pytorch/version.txt").write_text("1.13.0a0\n")
    subprocess.run(["ar", "d", folder / "lib/libtorch_cpu.a", "qhardswish.cpp.o"], check=True)

    assert "lite-1.13.0+custom" in assetgen("setup", "mobile", "--libtorch", "pytorch").stdout
    shutil.rmtree(folder / "lib")
    finished = assetgen(
        "run", built_catalogue / "assets/android/static_quant_ops.ptl", "--device", "mobile", "--json"
    )

    assert {case: each for case, each in outcomes(finished).items() if each != "passed"} == {
        "quantized_hardswish": "error"
    }
