"""`assetgen results merge`: one run from those of shards and machines."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assetgen.errors import InputError
from assetgen.jobs.arguments import AnyPath, Paths, as_path, as_targets, open_project
from assetgen.jobs.report import Report
from assetgen.runs.catalogue import find_record
from assetgen.runs.history import prune_runs
from assetgen.runs.junit import to_junit
from assetgen.runs.merging import merge_runs
from assetgen.runs.record import dump_run, load_run, save_run, to_document
from assetgen.runs.results import Run
from assetgen.system.files import refuse_to_overwrite, write_atomically


@dataclass(frozen=True)
class ResultsMergeReport(Report):
    run: Run
    record: Path | None  # where the workspace keeps it
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return to_document(self.run)


def results_merge(
    *runs: Paths,
    output: AnyPath | None = None,
    junit: AnyPath | None = None,
    label: str | None = None,
    workspace: AnyPath | None = None,
) -> ResultsMergeReport:
    """Join the runs of shards and machines into one, and record it in the workspace for `coverage`.

    Returns a `ResultsMergeReport` with the merged `run`. It is `ok` even if cases failed in that run. A
    missing or doubled shard raises an `InputError`, as does a mix of different revisions.

    - `runs` are files that `run --json` wrote, or ids of records.
    - `output` is a file to write the run to, as `run --json` would.
    - `junit` is a file to write it to as JUnit XML.
    - `label` names the run. By default it keeps the label that all its parts have.
    """
    project = open_project(workspace)
    names = as_targets(runs)
    if not names:
        raise InputError("Name the runs to merge.")
    files = {name: find_record(name, project.workspace) for name in names}
    if len(files) < len(names):
        doubled = next(name for name in names if names.count(name) > 1)
        raise InputError(f"Cannot merge: {doubled} is named twice.")
    outputs = [file for file in map(as_path, (output, junit)) if file]
    for file in outputs:
        refuse_to_overwrite(file, files.values())
    if len({file.resolve() for file in outputs}) < len(outputs):
        raise InputError("--output and --junit name the same file; choose another for one of them.")
    parts = {name: load_run(file) for name, file in files.items()}
    merged = merge_runs(parts, label)

    warnings = []
    if whole := [name for name, run in parts.items() if not (run.shard or run.merged_from)]:
        warnings.append(
            f"No shard is recorded in {', '.join(whole)}, so nothing shows whether a part is missing."
        )
    if output:
        write_atomically(Path(output), dump_run(merged))
    if junit:
        write_atomically(Path(junit), to_junit(merged))
    record = None
    try:
        record = save_run(merged, project.workspace)
        prune_runs(project.workspace)
    except InputError as error:
        if not outputs:
            raise
        warnings.append(f"The run was not recorded. {error}")
    return ResultsMergeReport(merged, record, tuple(warnings))
