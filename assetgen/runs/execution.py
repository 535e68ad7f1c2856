"""Drives a device through plans until every case has exactly one outcome."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from assetgen.devices.protocol import (
    Call,
    Device,
    Died,
    Disconnected,
    Hello,
    Loaded,
    ProtocolError,
    Raised,
    Reply,
    Returned,
    Runner,
    TimedOut,
    TransportError,
)
from assetgen.errors import UnavailableError
from assetgen.project.settings import KnownFailure
from assetgen.runs.contrast import contrast_reply
from assetgen.runs.judge import Judge
from assetgen.runs.plan import Plan, PlannedCall, control_plan, cut_plans
from assetgen.runs.results import RAN_ALONE, Evidence, Outcome, Result
from assetgen.system.logs import keep_log, mention_log
from assetgen.system.processes import last_line

LOST = "Not run, because the device was lost."
START_TIMEOUT = 120.0
LEAST_LOAD_TIMEOUT = 10.0  # a tight limit for cases must not fail a whole file
_RETRIES = 3  # in a row, after the link broke
# What a record keeps of each failure.
_VALUES_KEPT = 8
_LOG_KEPT = 2000  # characters


def execute(
    plans: Sequence[Plan],
    device: Device,
    timeout: float,
    scratch: Path,
    known_failures: Sequence[KnownFailure] = (),
) -> Generator[Result, None, None]:
    """One process runs as many plans as it survives; the next resumes behind the case that ended it.

    Raises `UnavailableError` only if the device never started.
    """
    waiting, retries = [each for plan in plans for each in plan.one_for_each_load()], 0
    judge = None  # until a runner has started
    while waiting:
        session = _Session(waiting, scratch)
        try:
            with device.launch([plan.load for plan in waiting]) as runner:
                hello = greet(runner, device)
                judge = Judge(device.id, hello.runtime, timeout, known_failures, hello.abi)
                for result in session.run(runner, judge):
                    retries = 0
                    yield result
        except UnavailableError as error:
            retries += 1
            if not isinstance(error, TransportError) or retries > _RETRIES:
                if judge is None:
                    raise
                lost = f"{LOST} {error}"
                for plan in session.left:
                    yield from (judge.not_run(plan, planned, lost) for planned in plan.planned_calls)
                return
        waiting = session.left


def identify(device: Device) -> Hello:
    """Start a runner with nothing to do, to learn its runtime."""
    retries = 0
    while True:
        try:
            with device.launch([]) as runner:
                return greet(runner, device)
        except TransportError:
            retries += 1
            if retries > _RETRIES:
                raise


def greet(runner: Runner, device: Device) -> Hello:
    match _while_connected(runner.next_reply(START_TIMEOUT)):
        case Hello() as hello:
            return hello
        case Died(how, log, file):
            problem = f"{how} before it was ready ({last_line(log)}).{mention_log(file)}"
        case TimedOut(_, file):
            problem = f"did not start within {START_TIMEOUT:g} s.{mention_log(file)}"
        case reply:
            problem = f"did not greet, but answered {reply}."
    raise UnavailableError(f"The runner on {device.id} {problem}")


def next_reply(runner: Runner, timeout: float) -> Reply:
    """A runner that writes nonsense has had its memory damaged, which costs one case as a crash does."""
    try:
        return _while_connected(runner.next_reply(timeout))
    except ProtocolError as error:
        log = f"{error}\n{runner.log()}"
        return Died("broke the protocol", log, keep_log("runner", log.encode(errors="replace")))


def replies_to(calls: Sequence[Call], runner: Runner, timeout: float) -> list[Reply]:
    """One for each call, for as long as the runner lives."""
    replies = []
    for _ in calls:
        replies.append(next_reply(runner, timeout))
        if isinstance(replies[-1], Died | TimedOut):
            break
    return replies


def _judge_replies(
    plan: Plan, planned: PlannedCall, replies: Sequence[Reply], judge: Judge
) -> tuple[Reply, Result]:
    """A sequence returns the list of its calls' results, or else fails as its first failed call does."""
    if not (planned.later_calls and planned.model_case):
        return replies[0], judge.result(plan, planned, replies[0])
    values, seconds = [], 0.0
    for index, reply in enumerate(replies):
        if not isinstance(reply, Returned):
            result = judge.result(plan, replace(planned, call=planned.calls[index]), reply)
            place = planned.model_case.place_of_call(index)
            return reply, replace(result, message=f"{place}: {result.message}")
        values.append(reply.value)
        seconds += reply.seconds
    whole = Returned(values, seconds)
    return whole, judge.result(plan, planned, whole)


def _log_after(reply: Reply, runner: Runner) -> str:
    log = runner.log()
    if log and not isinstance(reply, Died | TimedOut):
        return f"[The runner went on after this case, so some of this may be from later ones.]\n{log}"
    return log


def _with_evidence(result: Result, planned: PlannedCall, reply: Reply, log: str) -> Result:
    values = []
    if result.outcome is Outcome.WRONG_VALUE:
        values = contrast_reply(
            reply,
            expected=planned.expected,
            expected_error=planned.expected_error,
            model_case=planned.model_case,
        )
    return replace(
        result,
        evidence=Evidence(reply, log, planned.model_case),
        values=tuple(value for value in values if value.differs is not False)[:_VALUES_KEPT],
        log=log if len(log) <= _LOG_KEPT else f"[...]{log[-_LOG_KEPT:]}",
    )


def _while_connected(reply: Reply) -> Reply:
    if isinstance(reply, Disconnected):
        raise TransportError(reply.reason)
    return reply


class _Session:
    """The life of one runner process. Whenever it ends, `left` holds what has no outcome yet."""

    def __init__(self, plans: Sequence[Plan], scratch: Path) -> None:
        self._job = deque(plans)
        self._cut: list[Plan] = []  # for the next runner, in place of files that did not load
        self._scratch = scratch

    @property
    def left(self) -> list[Plan]:
        return [plan for plan in (*self._job, *self._cut) if plan.planned_calls]

    def run(self, runner: Runner, judge: Judge) -> Iterator[Result]:
        while self._job:
            plan = self._job[0]
            loading = next_reply(runner, max(judge.timeout, LEAST_LOAD_TIMEOUT))
            if further := self._narrow_down(plan, loading):
                self._cut += further
            else:
                has_survived = yield from self._conclude(plan, plan.load_fault or loading, runner, judge)
                if not has_survived:
                    return
            self._job.popleft()
            if isinstance(loading, Died | TimedOut):
                return

    def _narrow_down(self, plan: Plan, loading: Reply) -> list[Plan]:
        """Plans that find out which cases keep a file from loading: a copy of it, and then each case alone.

        One unknown operator fails a whole file, and torch names only the first method's.
        """
        if not isinstance(loading, Raised | Died):
            return []
        if plan.load_fault:  # this was the copy
            whole = replace(plan, load_fault=None)
            return list(cut_plans(whole, [(planned,) for planned in plan.planned_calls], self._scratch))
        control = control_plan(plan, loading, self._scratch) if plan.can_be_cut else None
        return [control] if control else []

    def _conclude(
        self, plan: Plan, loading: Reply, runner: Runner, judge: Judge
    ) -> Generator[Result, None, bool]:
        """Gives each call's result, and returns whether the runner survived them."""
        reply, has_survived = loading, True
        for done, planned in enumerate(plan.planned_calls, start=1):
            if isinstance(loading, Loaded) and not planned.obstacle:
                replies = replies_to(planned.calls, runner, judge.timeout)
                reply, result = _judge_replies(plan, planned, replies, judge)
                has_survived = not isinstance(replies[-1], Died | TimedOut)
            else:
                result = judge.result(plan, planned, reply, at_load=reply is loading)
            if isinstance(loading, Loaded):
                result = replace(result, driver=loading.driver)
            if result.outcome.fails():
                result = _with_evidence(result, planned, reply, _log_after(reply, runner))
            elif plan.cut_file and result.outcome is Outcome.PASSED and not result.message:
                result = replace(result, message=RAN_ALONE)
            self._job[0] = replace(plan, planned_calls=plan.planned_calls[done:])
            yield result
            if not has_survived:
                return False
        return True
