"""What `run --failed` repeats: the last run's failures, where and how they ran."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from assetgen.errors import InputError
from assetgen.project.workspace import Workspace
from assetgen.runs.results import POOL_PREFIX, Result, Run


@dataclass(frozen=True)
class FailedCases:
    run: Run
    results: Mapping[tuple[Path, str], Sequence[Result]]  # by this machine's file, resolved, and the case
    files: Sequence[Path]

    @property
    def devices(self) -> list[str]:
        failures = (result for results in self.results.values() for result in results)
        return list(dict.fromkeys(result.device for result in failures if not result.pool))

    @property
    def pool(self) -> list[str]:
        pools = {result.pool for results in self.results.values() for result in results} - {None}
        return list(dict.fromkeys(result.device for result in self.run.results if result.pool in pools))

    def failed_on(self, place: str, file: Path, case: str) -> bool:
        return any(
            bool(result.pool) if place.startswith(POOL_PREFIX) else result.place == place
            for result in self.results.get((file, case), ())
        )

    def option(self, flag: str) -> list[str]:
        """The values that this option had. The parts of a merged run may have had different ones."""
        found = {
            tuple(
                value
                for name, value in zip(each.options[::2], each.options[1::2], strict=False)
                if name == flag
            )
            for results in self.results.values()
            for each in results
        }
        if len(found) > 1:
            raise InputError(
                f"The failures of run {self.run.id} had different values of {flag}; name the files to repeat."
            )
        return list(found.pop())

    def number(self, flag: str, default: float) -> float:
        text = next(iter(self.option(flag)), str(default))
        if not re.fullmatch(r"\d{1,9}(\.\d*)?(e[-+]\d\d)?", text):
            raise InputError(f"Run {self.run.id} is damaged: its {flag} is {text!r}.")
        return float(text)


def find_failed(run: Run, workspace: Workspace, among: Sequence[Path] | None) -> FailedCases:
    """`among` are the files that the user named, if any."""
    allowed = None if among is None else {file.resolve() for file in among}
    places = {file: locate(Path(file), workspace) for file in dict.fromkeys(r.file for r in run.failures)}
    resolved = {file: place.resolve() for file, place in places.items()}
    results: dict[tuple[Path, str], list[Result]] = {}
    for result in run.failures:
        if allowed is None or resolved[result.file] in allowed:
            results.setdefault((resolved[result.file], result.case), []).append(result)
    if not results:
        where = "" if among is None else " in those files"
        raise InputError(f"The last run, {run.id}, has no failure{where} to repeat.")
    wanted = {file for file, _ in results}
    files = {resolved[name]: place for name, place in places.items() if resolved[name] in wanted}
    return FailedCases(run, results, list(files.values()))


def locate(file: Path, workspace: Workspace) -> Path:
    """A workspace's own file is found even if the run was started in another folder or on another machine."""
    own = workspace.root.joinpath(*file.parts[-3:])
    is_ours = own.parent.parent == workspace.assets or own.parent == workspace.conformance
    return own if is_ours and not file.exists() else file
