"""A run's results, as a person reads them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from assetgen.asset.description import FULL
from assetgen.cli.layers_hint import layers_command
from assetgen.cli.output import detail, print_table, say, warn
from assetgen.documents.text import counted
from assetgen.runs.results import RAN_ALONE, Outcome, Result, Run, label_files, tally

if TYPE_CHECKING:
    from assetgen.jobs.runs.run import RunReport


def print_run(run: Run) -> None:
    labels = label_files(result.file for result in run.results)
    runtimes = run.runtimes
    (_print_table if len(runtimes) == 1 else _print_matrix)(run, labels)
    for results in run.by_file():
        place = f" on {results[0].device}" if len(runtimes) > 1 or results[0].pool else ""
        _print_details(labels[results[0].file], place, results, run.strict)
    say()
    for device, runtime in runtimes.items():
        results = [result for result in run.results if result.place == device]
        totals = f"{counted(len(results), 'case')} in {counted(len({each.file for each in results}), 'file')}"
        say(f"{device} ({runtime}), {totals}: {_summary(results, run.strict).plain}", "bold")
        if results[0].pool:
            shares = Counter(result.device for result in results if not result.not_run)
            for member, count in shares.items():
                say(f"  {member} ran {counted(count, 'case')}.")
        if attempts := max(sum(result.attempts.values()) for result in results):
            excused = sum(result.is_flaky and result.outcome is not Outcome.FLAKY for result in results)
            declared = f" Of the expected failures, {excused:,} proved flaky, as declared." if excused else ""
            say(f"  Each case had up to {counted(attempts, 'attempt')}.{declared}")
        if alone := [result for result in results if result.message == RAN_ALONE]:
            files = counted(len({result.file for result in alone}), "file")
            say(
                f"  {len(alone):,} passed from copies with one case each, "
                f"since other cases keep {files} from loading there."
            )
        if unchecked := [result for result in results if result.unchecked]:
            say(f"  {len(unchecked):,} passed without running every target, and so check nothing there.")
        if any(result.runtime.startswith("torch-") and result.runtime.endswith(FULL) for result in results):
            say(f"  Full TorchScript ran on torch's full interpreter ({FULL}), which no lite runtime has.")
        for driver in dict.fromkeys(result.driver for result in results if result.driver):
            say(f"  Its Vulkan driver is {driver}.")
    if any(result.outcome is Outcome.RAN for result in run.results):
        say('"ran" means that the model returned; it has no expected output to compare.')
    if run.nothing_ran:
        say("Nothing ran: every case is unsupported.", "bold red")


def warn_of_run(report: "RunReport") -> None:
    for warning in report.warnings:
        warn(warning)
    for device, reason in report.unavailable_devices.items():
        warn(f"assetgen: {device} did not start. {reason}")
    for device, reason in report.lost_devices.items():
        warn(f"assetgen: {device} left the pool. {reason}")


def _cells(run: Run) -> dict[str, dict[str, list[Result]]]:
    """By file, and then by device or pool."""
    cells: dict[str, dict[str, list[Result]]] = {}
    for result in run.results:
        cells.setdefault(result.file, {}).setdefault(result.place, []).append(result)
    return cells


def _print_table(run: Run, labels: Mapping[str, str]) -> None:
    print_table(
        ["asset", "back end", ">worst error", "outcome"],
        (
            [
                labels[results[0].file],
                results[0].backend,
                _worst_error(results),
                _summary(results, run.strict),
            ]
            for cells in _cells(run).values()
            for results in cells.values()
        ),
    )


def _print_matrix(run: Run, labels: Mapping[str, str]) -> None:
    runtimes = run.runtimes
    rows: list[list[str | Text]] = []
    for file, cells in _cells(run).items():
        summaries = (_summary(cells.get(place, ()), run.strict) for place in runtimes)
        rows.append([labels[file], next(iter(cells.values()))[0].backend, *summaries])
    print_table(["asset", "back end", *(f"{place}\n{runtime}" for place, runtime in runtimes.items())], rows)


def _print_details(label: str, place: str, results: Sequence[Result], strict: bool) -> None:
    if shown := [result for result in results if result.outputs]:
        say(
            "".join(
                f"\n{label}::{result.case}{place} returned {', '.join(result.outputs)}" for result in shown
            )
        )
    alike: dict[tuple[Outcome, str], list[Result]] = {}
    for result in results:
        if result.message not in ("", RAN_ALONE):
            alike.setdefault((result.outcome, result.message), []).append(result)
    for (outcome, message), (first, *others) in alike.items():
        names = ", ".join(result.case for result in (first, *others))
        cases = f"{label}, all cases" if others and len(others) + 1 == len(results) else f"{label}::{names}"
        source = f" ({first.source})" if first.source and not others else ""
        say(f"\n{outcome.value}: {cases}{place}{source}", f"bold {_colour(outcome, strict)}")
        say(detail(message))
        if outcome is Outcome.WRONG_VALUE:
            say(detail(_how_to_find_the_layer(first)), "dim")


def _how_to_find_the_layer(result: Result) -> str:
    is_the_reference = result.device == "host"
    device = () if is_the_reference else ("--device", result.device)
    command = layers_command(result.file, "--case", result.case, *device)
    return f"To find the layer: {command}" + " --against A_VERSION_THAT_PASSES" * is_the_reference


def _worst_error(results: Sequence[Result]) -> str:
    errors = [result.worst_error for result in results if result.worst_error is not None]
    # The errors of the other cases say nothing of a NaN or a wrong shape.
    has_no_size = any(each.outcome is Outcome.WRONG_VALUE and each.worst_error is None for each in results)
    return f"{max(errors):.2g}" if errors and not has_no_size else "-"


def _summary(results: Sequence[Result], strict: bool) -> Text:
    counts = tally(results).items()
    return Text(", ").join(
        Text(f"{count:,} {outcome.value}", _colour(outcome, strict)) for outcome, count in counts
    )


def _colour(outcome: Outcome, strict: bool) -> str:
    if outcome is Outcome.PASSED:
        return "green"
    return "red" if outcome.fails(strict) else "yellow"
