"""The times of one case at one level."""

from dataclasses import dataclass, replace

import numpy as np

from assetgen.devices.protocol import Died, Raised, Reply, Timed, TimedOut
from assetgen.system.logs import mention_log

EAGER = "eager"


@dataclass(frozen=True)
class Measurement:
    asset: str
    case: str
    level: str  # EAGER, or a device's id
    runtime: str
    backend: str
    output_checked: bool = False
    not_timed: str | None = None  # why
    failed: bool = False
    load_seconds: float | None = None
    p50_seconds: float | None = None
    p90_seconds: float | None = None
    iterations_per_second: float | None = None
    peak_bytes: int | None = None  # of the whole process, so far
    driver: str | None = None  # of the GPU, where the runner can tell
    caveat: str | None = None  # why the device's times would mislead

    @property
    def key(self) -> tuple[str, str, str]:
        """What pairs it with a baseline's."""
        return self.asset, self.case, self.level

    def completed_by(self, reply: Reply) -> "Measurement":
        match reply:
            case Timed(seconds, peak_bytes):
                p50, p90 = map(float, np.percentile(seconds, [50, 90]))
                rate = len(seconds) / sum(seconds) if any(seconds) else None
                return replace(
                    self, p50_seconds=p50, p90_seconds=p90, iterations_per_second=rate, peak_bytes=peak_bytes
                )
            case Raised(message):
                reason = message
            case Died(how, _, file):
                reason = f"The runner {how}.{mention_log(file)}"
            case TimedOut(_, file):
                reason = f"The runner did not answer in time.{mention_log(file)}"
            case _:
                reason = f"The runner answered out of turn: {reply}"
        return replace(self, not_timed=reason, failed=True)
