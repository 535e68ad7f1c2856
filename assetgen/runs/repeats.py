"""Runs cases several times, and gives each one result that says how the attempts went."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

from assetgen.errors import UnavailableError
from assetgen.runs.execution import LOST
from assetgen.runs.results import PASSES, Outcome, Result

Attempt = Callable[[], Generator[Result, None, None]]


def repeated(
    attempt: Attempt, times: int, is_declared_flaky: Callable[[Result], bool]
) -> Generator[Result, None, None]:
    """Each attempt starts a new runner, so that a fault which depends on a process's memory shows too."""
    if times == 1:
        yield from attempt()
        return
    seen: dict[tuple[str, str], list[Result]] = {}
    try:
        for _ in range(times):
            for result in attempt():
                attempts = seen.setdefault((result.file, result.case), [])
                attempts.append(result)
                if len(attempts) == times:
                    yield combine(attempts, is_declared_flaky(result))
    except UnavailableError as error:
        if not seen:
            raise
        for attempts in seen.values():
            lost = replace(
                attempts[0],
                outcome=Outcome.ERROR,
                message=f"{LOST} {error}",
                not_run=True,
            )
            yield combine([*attempts, lost], is_declared_flaky(lost))


def combine(attempts: Sequence[Result], is_declared_flaky: bool = False) -> Result:
    """The result that stands for them all has the details of the first failure."""
    made = [attempt for attempt in attempts if not attempt.not_run]
    counts = Counter(attempt.outcome.value for attempt in made)
    failures = [attempt for attempt in made if attempt.outcome not in PASSES]
    unexcused = [attempt for attempt in failures if attempt.outcome.fails()]
    if not unexcused and len(made) < len(attempts):  # too few attempts to call it steady
        return replace(next(attempt for attempt in attempts if attempt.not_run), attempts=dict(counts))
    errors = [attempt.worst_error for attempt in made if attempt.worst_error is not None]
    result = replace((unexcused or failures or made)[0], attempts=dict(counts))
    if not failures:
        return replace(result, worst_error=max(errors, default=None))
    if len(counts) == 1:
        return result
    summary = f"In {len(made)} attempts: {result.describe_attempts()}."
    if len(failures) == len(made):
        return replace(result, message=f"{summary}\n{result.message}")
    if is_declared_flaky and all(attempt.outcome is Outcome.EXPECTED_FAILURE for attempt in failures):
        return replace(result, message=f"Flaky, as declared. {summary}\n{result.message}")
    return replace(result, outcome=Outcome.FLAKY, message=f"{summary}\n{result.message}")
