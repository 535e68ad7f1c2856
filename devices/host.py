"""The `host` device: the lite interpreter of a desktop torch."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from assetgen.devices.local import launch_locally
from assetgen.devices.protocol import Load, Runner

_RUNNER = Path(__file__).parent / "runners" / "lite_runner.py"


@dataclass(frozen=True)
class HostDevice:
    python: str | None = None  # another Python, which needs torch and nothing of ours

    @property
    def id(self) -> str:
        return f"host:{self.python}" if self.python else "host"

    def launch(self, job: Sequence[Load]) -> AbstractContextManager[Runner]:
        python = str(Path(self.python).expanduser()) if self.python else sys.executable
        return launch_locally([python, str(_RUNNER)], job)
