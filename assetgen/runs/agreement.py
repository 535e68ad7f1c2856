"""Where a model has no expected output, its devices are held to each other."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from assetgen.asset.expected import OutputComparison, Rule
from assetgen.asset.outputs import as_outputs, expect, leaves_of, why_not_comparable
from assetgen.runs.results import Outcome, Result


def compare_results(first: Result, second: Result, rule: Rule | None = None) -> OutputComparison:
    return expect(first.value, rule, with_places=True).compare(as_outputs(second.value, with_places=True))


def compare_devices(
    results: Sequence[Result], rule: Rule | None, is_repeatable: Callable[[Result], bool]
) -> Iterator[Result]:
    """The first device that ran a case is the reference. Agreeing with it is still only "ran"."""
    references: dict[tuple[str, str], Result] = {}
    for result in results:
        first = (
            references.setdefault((result.file, result.case), result)
            if result.outcome is Outcome.RAN
            else result
        )
        if first is result:
            yield result
        elif problem := why_not_comparable(leaves_of(first.value)):
            yield replace(result, message=f"Not compared with {first.device}: {problem}.")
        elif not (found := compare_results(first, result, rule)).mismatch:
            yield replace(result, message=f"It agrees with {first.device}.", worst_error=found.worst_error)
        elif is_repeatable(first):
            message = f"It differs from {first.device}: {found.mismatch}"
            yield replace(result, outcome=Outcome.WRONG_VALUE, message=message, worst_error=found.worst_error)
        else:
            yield replace(
                result, message=f"Not compared with {first.device}, where each call gives other outputs."
            )
