"""`assetgen deps`: says which operators call which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assetgen.asset.model_cases import read_model_cases
from assetgen.devices.mobile.observer import observe_mobile
from assetgen.documents.text import counted
from assetgen.errors import AssetgenError, InputError
from assetgen.graphs.dependencies import BASE, Dependencies, condense, to_bazel, to_dot
from assetgen.graphs.dependency_file import read_dependencies, to_yaml
from assetgen.graphs.graph import without_overload
from assetgen.graphs.host import DEFAULT_TIMEOUT, DISPATCHES, HostTorch, NoAnswerError
from assetgen.graphs.listing import Choice, ChosenMethod, choose, summarize_skips
from assetgen.jobs.arguments import (
    AnyPath,
    Paths,
    Texts,
    as_path,
    as_targets,
    as_texts,
    as_values,
    open_project,
    require_choice,
    require_timeout,
)
from assetgen.jobs.graphs.inputs import request_with_inputs
from assetgen.jobs.report import Report
from assetgen.jobs.runs.run import run_files
from assetgen.jobs.selection import select_files
from assetgen.ptl.bytecode import OPERATOR_NAME
from assetgen.ptl.full import read_either
from assetgen.ptl.model import Model, open_model
from assetgen.runs.inputs import read_value
from assetgen.runs.results import Outcome
from assetgen.system.files import refuse_to_overwrite, write_atomically
from assetgen.system.processes import scratch_folder

FORMATS = {"bazel": to_bazel, "dot": to_dot, "yaml": to_yaml}
DEVICES = ("host", "mobile")
_RETURNED = (Outcome.PASSED, Outcome.RAN, Outcome.WRONG_VALUE)


@dataclass(frozen=True)
class Observation:
    graph: Dependencies
    traced: Sequence[str]
    skipped: dict[str, str]  # the reason for each
    place: str = "the host"

    @property
    def remark(self) -> str:
        return (
            f"Observed on {self.place} while running {counted(len(self.traced), 'case')}. "
            "Other inputs, and other devices, may call other operators."
        )


@dataclass(frozen=True)
class DepsReport(Report):
    graph: Dependencies  # as it was read or observed
    dependencies: Dependencies  # as it is written, with the base operators gathered
    text: str
    remark: str  # says how the graph was observed, and is empty if it was read from a file
    skipped: Mapping[str, str]  # the reason for each case

    @property
    def edge_count(self) -> int:
        return sum(map(len, self.dependencies.values()))

    @property
    def warnings(self) -> list[str]:
        """A sentence for each reason why something was skipped."""
        return summarize_skips(self.skipped)

    def to_dict(self) -> dict[str, Any]:
        return {
            "entries": len(self.dependencies),
            "edges": self.edge_count,
            "observed": bool(self.remark),
            "skipped": self.skipped,
            "dependencies": self.dependencies,
        }


def deps(
    *targets: Paths,
    op_dependency: AnyPath | None = None,
    format: str = "bazel",  # noqa: A002 (it is the option's name)
    base_ops: Texts = (),
    output: AnyPath | None = None,
    inputs: Paths = (),
    device: str = "host",
    timeout: float = DEFAULT_TIMEOUT,
    workspace: AnyPath | None = None,
) -> DepsReport:
    """Say which operators call which, by tracing the cases of `targets` on this machine.

    Returns a `DepsReport` with the `dependencies` and their `text`.

    - `op_dependency` is the YAML of PyTorch's code analyzer, to read in place of tracing.
    - `format` is "bazel", "dot", or "yaml" for `oplist`, and `output` is a file to write the text to.
    - `device` is "host", or "mobile" for the calls of a lite build, which a selective build needs.
    - `base_ops` are operators to gather under `__BASE__`.
    - `inputs` is as for `ir`. Without it, each case of an added model is traced.
    - `timeout` is the limit for each traced case, in seconds.
    """
    names, input_files, dependency_file = as_targets(targets), as_values(inputs), as_path(op_dependency)
    base = as_texts(base_ops)
    require_choice("format", format, FORMATS)
    require_choice("device", device, DEVICES)
    if dependency_file and (names or input_files or device != "host"):
        raise InputError("Give --op-dependency or models to trace, not both.")
    if strays := [word for word in base if "::" not in word]:
        raise InputError(f"--base-ops takes operators such as aten::empty; put {strays[0]} before it.")
    project = open_project(workspace)
    files = [] if dependency_file else select_files(names, project.workspace)
    refuse_to_overwrite(as_path(output), [dependency_file, *files, *input_files])

    graph: Dependencies
    if dependency_file:
        graph, remark, skipped = read_dependencies(dependency_file), "", {}
    else:
        trace = observe if device == "host" else _observe_on_mobile
        observation = trace(files, input_files, require_timeout(timeout))
        graph, remark, skipped = observation.graph, observation.remark, observation.skipped
        if not observation.traced:
            advice = "No case ran, so nothing was observed; give --op-dependency instead."
            raise AssetgenError("\n".join([advice, *summarize_skips(skipped)]))
    dependencies = condense(graph, base)
    text = FORMATS[format](dependencies, remark)
    if output:
        write_atomically(Path(output), text)
    return DepsReport(graph, dependencies, text, remark, skipped)


def observe(
    files: Sequence[Path], input_files: Sequence[Path] = (), timeout: float = DEFAULT_TIMEOUT
) -> Observation:
    """Trace each asset's cases without their checking code, and any other model's `forward`."""
    graph: dict[str, set[str]] = {}
    traced, skipped = [], {}
    given = [read_value(file) for file in input_files]
    with HostTorch(DISPATCHES, timeout) as torch, scratch_folder("inputs") as scratch:
        for file in files:
            with open_model(file, read_either) as model:
                for subject, values in _calls_to_trace(file, model, given):
                    title = f"{file.stem}::{subject.name}"
                    try:
                        _record(torch.ask(request_with_inputs(file, model, subject, values, scratch)), graph)
                    except NoAnswerError as error:
                        skipped[title] = str(error)
                    else:
                        traced.append(title)
    return Observation({operator: sorted(graph[operator]) for operator in sorted(graph)}, traced, skipped)


def _observe_on_mobile(files: Sequence[Path], input_files: Sequence[Path], timeout: float) -> Observation:
    """What loading the files and passing their values calls is gathered under `__BASE__`."""
    graph: dict[str, set[str]] = {}
    with observe_mobile() as observer:
        results = run_files(files, [observer.device], input_files=input_files, timeout=timeout).results
        _record(observer.calls(), graph)
    titles = {f"{Path(result.file).stem}::{result.case}": result for result in results}
    traced = [title for title, result in titles.items() if result.outcome in _RETURNED]
    skipped = {
        title: f"it did not run to its end on {observer.runtime}"
        for title, result in titles.items()
        if result.outcome not in _RETURNED
    }
    edges = {operator: sorted(graph[operator]) for operator in sorted(graph)}
    return Observation(edges, traced, skipped, observer.runtime)


def _record(calls: Sequence[tuple[str | None, str]], graph: dict[str, set[str]]) -> None:
    for caller, callee in calls:
        if caller and (caller == BASE or OPERATOR_NAME.fullmatch(caller)) and OPERATOR_NAME.fullmatch(callee):
            graph.setdefault(without_overload(caller), set()).add(without_overload(callee))


def _calls_to_trace(
    file: Path, model: Model, given: Sequence[Any]
) -> list[tuple[ChosenMethod, Sequence[Any]]]:
    """An added model's stored cases are all traced, unless the user gives other inputs."""
    stored = [] if given else read_model_cases(file)
    calls = [
        (ChosenMethod(case.name, method), case.arguments)
        for case in stored
        if (method := model.method(case.method))
    ]
    return calls or [(subject, given) for subject in choose(model, Choice())]
