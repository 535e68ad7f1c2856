"""Builds an AAR of PyTorch's own Java classes and a real lite build, joined by a stand-in JNI layer."""

import os
import subprocess
import zipfile
from pathlib import Path

from assetgen.devices.android.tools import JAVAC
from assetgen.devices.mobile import runner

STAND_INS = Path(__file__).parent / "stand_ins"
ABI = "x86_64"  # only a label: the library is built for whatever machine runs the tests
LIBRARY = f"jni/{ABI}/libpytorch_jni_lite.so"
ANDROID_CLASSES = "android"  # the folder with the one class of Android's that PyTorch's name


def compile_library(source, target, *options, page_size=4096):
    flags = ["-shared", "-fPIC", f"-Wl,-z,max-page-size={page_size}"]
    subprocess.run(["gcc", *flags, "-x", "c", source, "-x", "none", *options, "-o", target], check=True)
    return target


def write_zip(target, members):
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return target


def build(folder, pytorch_source, libtorch, jars):
    library = _link_to_the_jni_layer(folder, libtorch).read_bytes()
    members = {LIBRARY: library, f"jni/{ABI}/libfbjni.so": library}
    members["classes.jar"] = _compile_classes(folder, pytorch_source, jars).read_bytes()
    return write_zip(folder / "stand-in.aar", members)


def _compile_classes(folder, pytorch_source, jars):
    def javac(sources, output, class_path):
        options = ["--release", "8", "-Xlint:-options", "-cp", os.pathsep.join(map(str, class_path))]
        subprocess.run([JAVAC.require(), *options, "-d", output, *sources], check=True)

    android, classes = folder / ANDROID_CLASSES, folder / "classes"
    (folder / "AssetManager.java").write_text("package android.content.res; public class AssetManager {}")
    javac([folder / "AssetManager.java"], android, [folder])
    javac(
        pytorch_source.glob("android/pytorch_android/src/main/java/org/pytorch/*.java"),
        classes,
        [android, *jars],
    )
    members = {str(file.relative_to(classes)): file.read_bytes() for file in classes.rglob("*.class")}
    return write_zip(folder / "classes.jar", members)


def _link_to_the_jni_layer(folder, libtorch):
    """An empty library that loads the real one from where it is, so that no test pushes 200 MB."""
    headers, layer = JAVAC.require().resolve().parents[1] / "include", folder / "libstand_in_jni.so"
    options = ["-std=c++17", "-shared", "-fPIC", "-pthread", "-Wl,-Bsymbolic", "-isystem", libtorch.include]
    sources = ["-I", headers, "-I", headers / "linux", STAND_INS / "jni" / "peer.cpp"]
    subprocess.run(
        [*runner.compiler(), *options, *sources, *runner.link_arguments(libtorch), "-o", layer], check=True
    )
    return compile_library(os.devnull, folder / "empty.so", "-Wl,--no-as-needed", layer)
