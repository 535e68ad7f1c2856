"""The C++ runner's source, which `native` and `ios` each compile against their own torch."""

import hashlib
from pathlib import Path

BUILD_TIMEOUT = 900.0
EXECUTABLE = "assetgen-runner"

_FOLDER = Path(__file__).parent / "runners" / "cpp"


def compiler_arguments(include: Path, torch_version: str, output: Path) -> list[str | Path]:
    """What every build shares. Libraries go after these."""
    version = f'-DASSETGEN_TORCH_VERSION="{torch_version}"'
    return [
        "-std=c++17",
        "-O1",
        "-pthread",
        version,
        "-isystem",
        include,
        _FOLDER / "runner.cpp",
        "-o",
        output,
    ]


def fingerprint(*settings: str) -> str:
    """Changes with the source, so that an upgrade never runs an old build."""
    sources = [file.read_bytes() for file in sorted(_FOLDER.iterdir()) if file.suffix in (".cpp", ".h")]
    return hashlib.sha256(repr([sources, settings]).encode()).hexdigest()[:16]
