"""`assetgen setup ios`: what it asks of a stand-in `xcrun`. Nothing is compiled for iOS."""

from itertools import pairwise
from pathlib import Path

from assetgen.devices.ios.runner import find_runner
from support.commands import assetgen


def set_up(libtorch):
    return assetgen("setup", "ios", "--libtorch", libtorch)


def values(call, option):
    return [value for name, value in pairwise(call) if name == option]


def test_the_pod_is_linked_for_an_x86_64_simulator_and_signed(xcode, pod):
    assert "(x86_64, LibTorch-Lite 2.1.0)" in set_up(pod.name).stdout

    [call], libraries = xcode.calls("clang++"), pod / "install" / "lib"
    assert values(call, "-target") == ["x86_64-apple-ios12.0-simulator"]
    assert values(call, "-isystem") == [str(pod / "install" / "include")]
    assert values(call, "-force_load") == [str(libraries / "libtorch.a"), str(libraries / "libtorch_cpu.a")]
    assert {"-std=c++17", *map(str, libraries.iterdir())} <= set(call)
    assert {"Accelerate", "CoreML", "MetalPerformanceShaders"} <= set(values(call, "-framework"))
    assert [signing[-1] for signing in xcode.calls("codesign")] == values(call, "-o")


def test_an_arm64_source_build_opens_arm64_runtimes(xcode, pod, samples):
    (pod / "build_ios").mkdir()
    install = (pod / "install").rename(pod / "build_ios" / "install")
    (install / "lib" / "libtorch_cpu.a").write_text("arm64")
    (pod / "version.txt").write_text("2.2.0a0\n")

    assert "(arm64, LibTorch-Lite 2.2.0)" in set_up(pod).stdout
    assert values(xcode.calls("clang++")[0], "-target") == ["arm64-apple-ios14.0-simulator"]
    assert assetgen("run", samples / "tiny_model.ptl", "--device", "ios:ARM").status == 0


def test_it_compiles_again_only_when_an_archive_changes(ready_xcode, pod):
    set_up(pod)
    assert len(ready_xcode.calls("clang++")) == 1

    (pod / "install" / "lib" / "libc10.a").write_text("rebuilt")
    set_up(pod)
    assert len(ready_xcode.calls("clang++")) == 2


def test_a_failed_build_keeps_the_earlier_runner(ready_xcode, pod):
    earlier = find_runner()
    (pod / "version.txt").write_text("1.13.0")
    ready_xcode.inject("clang++", "fail")

    set_up(pod).assert_refused("built for iOS", status=3)

    assert find_runner() == earlier


def test_a_deleted_runner_is_built_again(ready_xcode, pod):
    find_runner().executable.unlink()
    assert find_runner() is None

    set_up(pod)

    assert find_runner().executable.is_file()


def test_a_folder_without_libtorch_is_refused(xcode):
    set_up(Path("nowhere")).assert_refused("nowhere", "libtorch_cpu.a", "LibTorch-Lite pod")


def test_the_release_of_an_installed_pod_comes_from_its_lock_file(xcode, pod):
    Path("Pods").mkdir()
    installed = pod.rename("Pods/LibTorch-Lite")
    (installed / "version.txt").unlink()  # as CocoaPods does
    Path("version.txt").write_text("7.3.0")  # the app's own
    Path("Pods/Manifest.lock").write_text(
        "PODS:\n  - LibTorch (1.9.0)\n  - LibTorch-Lite (1.13.0.1):\n    - LibTorch-Lite/Core (= 1.13.0.1)\n"
    )

    assert "LibTorch-Lite 1.13.0.1" in set_up(installed).stdout
    [call] = xcode.calls("clang++")
    assert {'-DASSETGEN_RUNTIME="ios-1.13.0.1"', "-DNDEBUG", "-DC10_MOBILE"} <= set(call)
