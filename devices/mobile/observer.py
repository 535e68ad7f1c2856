"""The `mobile` device, with a runner that also records which operators call which."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from assetgen.devices.local import LocalDevice
from assetgen.devices.mobile.runner import link_program, require_runner
from assetgen.errors import InputError
from assetgen.system.processes import scratch_folder

_SOURCE = Path(__file__).with_name("observer.cpp")


@dataclass(frozen=True)
class Observer:
    device: LocalDevice
    runtime: str
    record: Path

    def calls(self) -> list[tuple[str, str]]:
        """Each caller and callee so far. The caller is `__BASE__` where no operator was running."""
        pairs = (line.partition(" ") for line in self.record.read_text(errors="replace").splitlines())
        return [(caller, callee) for caller, _, callee in pairs]


@contextlib.contextmanager
def observe_mobile() -> Iterator[Observer]:
    runner = require_runner()
    if runner.is_selective:
        raise InputError(
            "`mobile` is a selective build now, which cannot show the calls that it leaves out; "
            "run `assetgen setup mobile` to go back to the whole one."
        )
    program = link_program(runner, "runner.cpp", "assetgen-observer", extra_sources=[_SOURCE])
    with scratch_folder("calls") as folder:
        record = folder / "calls"
        record.touch()
        yield Observer(
            LocalDevice("mobile", ("env", f"ASSETGEN_CALLS={record}", program)), runner.runtime, record
        )
