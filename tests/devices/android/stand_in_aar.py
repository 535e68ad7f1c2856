"""Builds the stand-in AAR. stand_ins/README.md says what it is and is not."""

import subprocess
import zipfile
from pathlib import Path

STAND_INS = Path(__file__).parent / "stand_ins"
ABI = "x86_64"  # only a label: the library is built for whatever machine runs the tests
LIBRARY = f"jni/{ABI}/libpytorch_jni_lite.so"


def compile_library(source, target, page_size=4096):
    flags = ["-shared", "-fPIC", f"-Wl,-z,max-page-size={page_size}"]
    subprocess.run(["gcc", *flags, source, "-o", target], check=True)
    return target


def write_zip(target, members):
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return target


def build(folder, native_loader):
    sources, classes = sorted((STAND_INS / "aar").rglob("*.java")), folder / "classes"
    subprocess.run(
        ["javac", "--release", "8", "-Xlint:-options", "-cp", native_loader, "-d", classes, *sources],
        check=True,
    )
    members = {str(file.relative_to(classes)): file.read_bytes() for file in classes.rglob("*.class")}
    jar = write_zip(folder / "classes.jar", members)
    library = compile_library(STAND_INS / "aar" / "native.c", folder / "native.so")
    members = {"classes.jar": jar.read_bytes(), LIBRARY: library.read_bytes()}
    return write_zip(folder / "stand-in.aar", members)
