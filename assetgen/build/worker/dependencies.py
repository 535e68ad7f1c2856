"""Finds the files that a build depends on, for the build cache."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

_NOT_SOURCES = ("/dev/", "/proc/", "/sys/")


def watch_files() -> Callable[[], tuple[str, ...]]:
    """Start watching. The result names each module loaded, and each file that Python has read since."""
    read: set[str] = set()
    written: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            is_read_only = arguments[2] & os.O_ACCMODE == os.O_RDONLY
            (read if is_read_only else written).add(str(Path(os.fsdecode(arguments[0])).absolute()))

    def dependencies() -> tuple[str, ...]:
        modules = (module for module in list(sys.modules.values()) if isinstance(module, ModuleType))
        loaded = (vars(module).get("__file__") for module in modules)
        files = {
            *(file for file in loaded if isinstance(file, str) and file.startswith("/")),
            *(read - written),
        }
        return tuple(
            sorted(
                f
                for f in files
                if not f.startswith(_NOT_SOURCES) and "__pycache__" not in f and not Path(f).is_dir()
            )
        )

    sys.addaudithook(note)
    return dependencies
