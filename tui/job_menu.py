"""The palette's entries for the jobs that have no tab. Each shows what its command prints."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import App

from assetgen.errors import InputError
from assetgen.tui.palette import Command
from assetgen.tui.workbench import Workbench

if TYPE_CHECKING:
    from assetgen.jobs.command_process import CommandOutput

_KEY = "command"


@dataclass(frozen=True)
class _Entry:
    command: str
    purpose: str
    settings: Sequence[str] = ()  # the options that it takes from the interface
    is_for_one: bool = False
    question: tuple[str, str] | None = None  # an option that has to be asked for, and how


_NEW_FILE = "--output", "The new file to write:"
_ENTRIES = (
    _Entry("audit", "find the wrong kernels that the selection would let through", ["--production"]),
    _Entry("check", "say in full whether the selection will run", ["--runtime"]),
    _Entry("classify", "group the selection's graphs by structure"),
    _Entry("compare", "run two marked models, or an asset and its last revision", ["--input"]),
    _Entry("deps", "list which operators call which", ["--input", "--op-dependency"]),
    _Entry(
        "extract",
        "make an asset of the selected model's layers",
        ["--input"],
        True,
        ("--name", "The new asset's name:"),
    ),
    _Entry("fix", "repair the selected model, into a new file", ["--runtime", "--input"], True, _NEW_FILE),
    _Entry("inspect", "show the selected model's methods, operators and tensors", (), True),
    _Entry(
        "layers",
        "find where the selected model goes wrong on the chosen devices",
        ["--input", "--device"],
        True,
    ),
    _Entry("layers --time", "find where the selected model's time goes", ["--input", "--device"], True),
    _Entry("oplist", "list the operators that a selective build needs", ["--op-dependency"]),
    _Entry(
        "optimize --for xnnpack",
        "make the selected model faster on a CPU",
        ["--runtime", "--input"],
        True,
        _NEW_FILE,
    ),
    _Entry(
        "optimize --for vulkan",
        "move the selected model to the GPU",
        ["--runtime", "--input"],
        True,
        _NEW_FILE,
    ),
    _Entry("port --to executorch", "run the selection's cases on ExecuTorch", ["--production", "--module"]),
    _Entry("port --to iree", "run the selection's cases on IREE", ["--production", "--module"]),
)


class JobMenu:
    """The dialogs and jobs are imported when they are used, after the first screen is drawn."""

    def __init__(
        self, app: App[Any], workbench: Workbench, with_files: Callable[[Callable[[list[Path]], None]], None]
    ) -> None:
        """`with_files` calls back with the files of the selection, if it has any."""
        self._app = app
        self._workbench = workbench
        self._with_files = with_files

    def commands(self) -> Iterator[Command]:
        for entry in _ENTRIES:
            yield Command(
                f"{entry.command}: {entry.purpose}", partial(self._with_files, partial(self._prepare, entry))
            )
        yield Command("doctor: show what is usable, and what is missing", partial(self._start, ["doctor"]))

    def _prepare(self, entry: _Entry, files: list[Path]) -> None:
        from assetgen.tui.dialogs.paths import PathPrompt

        name = entry.command.split()[0]
        targets = [str(file) if file.is_absolute() else f"./{file}" for file in files]
        if name == "compare":
            targets = self._pair(files, targets)
            if len(targets) != 2:
                self._app.notify(
                    "Mark two models with Space, or select an asset that has an earlier revision."
                )
                return
        elif entry.is_for_one and len({file.stem for file in files}) > 1:
            self._app.notify(f"{name} takes one model, and the selection has {len(files)}.")
            return
        elif entry.is_for_one:
            targets = targets[:1]
        else:  # a stored asset's name also says which platforms it is for
            stored = {
                file.path: asset.name
                for asset in self._workbench.assets
                if asset.stored
                for file in asset.files
            }
            targets = list(dict.fromkeys(map(stored.get, files, targets)))
        words = [*entry.command.split(), *targets, *self._options(entry, files)]
        if not entry.question:
            self._start(words)
            return
        option, question = entry.question

        def use(answer: str) -> None:
            if not answer:
                raise InputError("Type a name.")
            if option == "--output" and Path(answer).exists():
                raise InputError(f"{answer} exists already.")
            self._start([*words, f"{option}={answer}"])

        self._app.push_screen(PathPrompt(f"{entry.command} {files[0].name}", question, "Start", use))

    def _pair(self, files: Sequence[Path], targets: list[str]) -> list[str]:
        """One stored file goes with the revision before it, and an old revision with the current one."""
        name, _, number = files[0].stem.partition("@")
        asset = next((asset for asset in self._workbench.assets if asset.name == name), None)
        if len(files) > 1 or not (asset and asset.stored and asset.files):
            return targets
        if number:
            return [*targets, name]
        if files[0] != asset.files[0].path:  # a build under review
            return [name, *targets]
        current = min(revision.number for revision in asset.stored.current_revisions)
        earlier = [f"{name}@{each.number}" for each in asset.stored.revisions if each.number < current]
        return [*earlier[-1:], *targets]

    def _options(self, entry: _Entry, files: Sequence[Path]) -> list[str]:
        from assetgen.jobs.call_options import inputs_for

        bench, options = self._workbench, self._workbench.options
        runtimes = [options.runtime] if isinstance(options.runtime, str) else options.runtime or ()
        values: dict[str, Sequence[object]] = {
            "--production": [bench.production_file] if bench.production_file else [],
            "--op-dependency": [options.dependency_file] if options.dependency_file else [],
            "--runtime": () if options.is_projects_runtime and not options.app else runtimes,
            "--input": inputs_for(files, options.input_files) if "--input" in entry.settings else (),
            "--device": bench.device_ids,
            "--module": options.modules,
        }
        given = [f"{option}={value}" for option in entry.settings for value in values[option]]
        return [*given, f"--workspace={options.workspace.root}"]

    def _start(self, words: list[str]) -> None:
        from assetgen.jobs.command_process import run_command
        from assetgen.tui.dialogs.output import OutputDialog

        def show(output: CommandOutput) -> None:
            self._app.push_screen(OutputDialog(shlex.join(["assetgen", *words]), output))

        if self._workbench.jobs.is_active(_KEY):
            self._app.notify("Another job from the palette is under way. Wait, or press x to cancel it.")
        else:
            self._workbench.jobs.start(_KEY, f"assetgen {words[0]}", lambda job: run_command(words), show)
