"""Like devices that take their files from one queue."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import replace

from assetgen.devices.protocol import Device, Hello
from assetgen.errors import InputError, UnavailableError
from assetgen.runs.execution import LOST, identify
from assetgen.runs.judge import Judge
from assetgen.runs.parallel import interleave
from assetgen.runs.plan import Plan
from assetgen.runs.results import POOL_PREFIX, Result
from assetgen.system.cancellation import pause

Work = Callable[[Sequence[Plan], Device], Generator[Result, None, None]]

_LOAD_SECONDS = 0.02  # a guess that only orders the queue, as is the next
_UNTIMED_CASE_SECONDS = 0.001
_POLL_SECONDS = 0.05


class DevicePool:
    """Asks each device for its runtime at once, so that an unlike one is refused before anything runs."""

    def __init__(self, devices: Sequence[Device]) -> None:
        self.lost: dict[str, str] = {}  # why each device left the pool
        greetings = dict(interleave([self._greet(device) for device in devices]))
        self._devices = [device for device in devices if device.id in greetings]
        if not self._devices:
            reasons = " ".join(f"{device.id}: {self.lost[device.id]}" for device in devices)
            raise UnavailableError(f"No device of the pool started. {reasons}")
        kinds = {device.id: _kind_of(greetings[device.id]) for device in self._devices}
        if len(set(kinds.values())) > 1:
            found = "; ".join(f"{device_id} has {kind}" for device_id, kind in kinds.items())
            raise InputError(
                f"The devices of a pool need the same runtime and ABI, but {found}. "
                "Name unlike devices with --device."
            )
        self._hello = greetings[self._devices[0].id]
        self.name = POOL_PREFIX + _kind_of(self._hello)
        self._queue: deque[tuple[Plan, float]] = deque()
        self._busy = 0
        self._lock = threading.Lock()

    def judge(self, timeout: float) -> Judge:
        """For the cases that no device gets to run."""
        return Judge(self._devices[0].id, self._hello.runtime, timeout, abi=self._hello.abi)

    def run(
        self, plans: Sequence[Plan], work: Work, seconds_per_case: Mapping[str, float]
    ) -> Generator[Result, None, None]:
        """One result for each case. `seconds_per_case` has past times, by the name of a file."""

        def estimate(plan: Plan) -> float:
            each = seconds_per_case.get(plan.file.name, _UNTIMED_CASE_SECONDS)
            return _LOAD_SECONDS + each * len(plan.planned_calls)

        self._queue.extend((plan, estimate(plan)) for plan in sorted(plans, key=estimate, reverse=True))
        with contextlib.closing(
            interleave([self._serve(device, work) for device in self._devices])
        ) as results:
            yield from (replace(result, pool=self.name) for result in results)
        if self._queue:
            last, reason = list(self.lost.items())[-1]
            judge = replace(self.judge(0), device=last)
            message = f"Not run, because every device of the pool was lost. {reason}"
            for plan, _ in self._queue:
                for planned in plan.planned_calls:
                    yield replace(judge.not_run(plan, planned, message), pool=self.name)

    def _greet(self, device: Device) -> Generator[tuple[str, Hello], None, None]:
        try:
            yield device.id, identify(device)
        except UnavailableError as error:
            self.lost[device.id] = str(error)

    def _serve(self, device: Device, work: Work) -> Generator[Result, None, None]:
        while device.id not in self.lost and (batch := self._take()):
            done = set()
            try:
                with contextlib.closing(work([plan for plan, _ in batch], device)) as results:
                    for result in results:
                        if result.not_run:
                            self.lost[device.id] = result.message.removeprefix(LOST).strip()
                        else:
                            done.add((result.file, result.case))
                            yield result
            except UnavailableError as error:
                self.lost[device.id] = str(error)
            self._give_back(batch, done)

    def _take(self) -> list[tuple[Plan, float]]:
        """The next files, or none at the end. An idle device waits, since a busy one may yet be lost.

        A runner is slow to start, so a device takes several short files at once, and fewer near the end.
        """
        while True:
            with self._lock:
                if self._queue:
                    share = sum(seconds for _, seconds in self._queue) / (2 * len(self._devices))
                    batch = [self._queue.popleft()]
                    share -= batch[0][1]
                    while self._queue and (share := share - self._queue[0][1]) >= 0:
                        batch.append(self._queue.popleft())
                    self._busy += 1
                    return batch
                if not self._busy:
                    return []
            pause(_POLL_SECONDS)

    def _give_back(self, batch: Sequence[tuple[Plan, float]], done: set[tuple[str, str]]) -> None:
        with self._lock:
            for plan, seconds in reversed(batch):
                file = str(plan.file)
                if left := tuple(each for each in plan.planned_calls if (file, each.name) not in done):
                    self._queue.appendleft((replace(plan, planned_calls=left), seconds))
            self._busy -= 1


def _kind_of(hello: Hello) -> str:
    return f"{hello.runtime}/{hello.abi}" if hello.abi else hello.runtime
