"""`assetgen generate`: builds assets, and stores those that changed."""

import contextlib
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import assetgen
from assetgen.build.messages import DEFAULT_BYTECODE, Built, Failure
from assetgen.build.pool import DEFAULT_STEP_TIMEOUT
from assetgen.coverage.report import to_document
from assetgen.errors import AssetgenError, InputError, UnavailableError
from assetgen.jobs.arguments import AnyPath, Paths, Texts, as_texts, open_project, require_timeout
from assetgen.jobs.assets.building import Generated, Generation, build_assets, publish
from assetgen.jobs.assets.destinations import Checkout, Destination, Folder
from assetgen.jobs.assets.plan import GenerationPlan, plan_generation
from assetgen.jobs.report import Report, keeping_errors
from assetgen.jobs.warm_torch import importing_torch_once
from assetgen.project.catalogue import find_assets
from assetgen.project.settings import Project
from assetgen.project.workspace import CONFORMANCE, Workspace
from assetgen.storage.update import State

if TYPE_CHECKING:
    from assetgen.jobs.runs.run import RunReport

BYTECODE_VERSIONS = range(4, 10)


@dataclass(frozen=True, kw_only=True)
class GenerateReport(Generation, Report):
    plan: GenerationPlan
    dry_run: bool
    is_check: bool
    run: "RunReport | None" = None  # if one was asked for, and anything was built
    errors: tuple[AssetgenError, ...] = ()  # of that run, which leave the builds as they are

    @property
    def outdated(self) -> list[Generated]:
        """The assets that got a revision, or in a dry run would get one."""
        return [asset for asset in self.assets if asset.state in (State.NEW, State.REVISED, State.WITHDRAWN)]

    @property
    def exit_status(self) -> int:
        if self.failed or (self.is_check and self.outdated):
            return 1
        if len(self.skipped) == len(self.assets):
            return UnavailableError.exit_status
        if self.errors:
            return self.errors[0].exit_status
        return 0 if self.run is None else self.run.exit_status

    def to_dict(self) -> dict[str, Any]:
        return {
            "assets": [asset_keys(asset) for asset in self.assets],
            "coverage_changes": [asdict(change) for change in self.coverage_changes],
            "coverage": self.coverage and to_document(self.coverage),
            "dry_run": self.dry_run,
            **({} if self.selection is None else {"selection": asdict(self.selection)}),
            **({} if self.run is None else {"run": self.run.to_dict()}),
        }


def generate(
    *targets: Texts,
    modules: Paths = (),
    builtin: bool | None = None,
    workspace: AnyPath | None = None,
    out: AnyPath | None = None,
    pytorch_root: AnyPath | None = None,
    production: AnyPath | None = None,
    weights: Mapping[str, AnyPath] | None = None,
    bytecode: int = DEFAULT_BYTECODE,
    runtime: Texts = (),
    selected_ops: AnyPath | None = None,
    python: AnyPath | None = None,
    reason: str = "",
    dry_run: bool = False,
    check: bool = False,
    run: bool = False,
    devices: Texts = (),
    use_cache: bool = True,
    jobs: int | None = None,
    timeout: float = DEFAULT_STEP_TIMEOUT,
    on_built: Callable[[Built, int], None] = lambda built, total: None,
) -> GenerateReport:
    """Build assets, verify each on the lite interpreter, and store a new revision of those that changed.

    Returns a `GenerateReport`. Its `assets` say what happened to each asset, and `failed` lists those that
    did not build. The report is not `ok` if a build failed, or if the run that you asked for failed.

    - A target is the name of an asset or a set. By default, the android, ios and desktop sets are built.
    - `out` (a folder) or `pytorch_root` (a PyTorch checkout) receives the files instead of the workspace.
    - `weights` maps an asset's name to "pretrained" or to the file of a saved state dict.
    - `bytecode` is the version to write: 4 to 8, or 9 for a flatbuffer.
    - `runtime` names runtimes, as for `check`. The cases that one of them cannot run are left out, and each
      asset's `left_out` says why. It needs `out` or `pytorch_root`. Without it, your own assets must fit
      the project file's runtimes, and a built-in asset that does not gets a warning.
    - `selected_ops` is the operator list of a selective build. Only the cases that it can run are built, in
      files without checking code, and the report's `selection` names each operator that got no case.
    - `python` builds with another torch. It is a Python that has one, or a release from `setup_torch`.
    - `reason` is kept in the manifest with each new revision.
    - `dry_run` reports what would change, and stores nothing.
    - `check` is a dry run whose report is not `ok` if any asset would get a new revision.
    - `run` runs the built assets on `devices` afterwards. The results are in the report's `run`.
    - `use_cache=False` builds again even if nothing has changed.
    - `jobs` is the number of worker processes.
    - `timeout` is the limit for each build step of each case, and for running it, in seconds.
    - `on_built` is called with each finished build and the total number of builds.
    """
    if bytecode not in BYTECODE_VERSIONS or (jobs is not None and jobs < 1):
        raise InputError("The bytecode version must be from 4 to 9, and the number of jobs at least 1.")
    if check and (out or pytorch_root):
        raise InputError("--check is about the workspace's revisions, so it takes no other destination.")
    dry_run = dry_run or check
    if run and dry_run:
        raise InputError("--run needs the files, which a dry run does not write; try `assetgen watch`.")
    if devices and not run:
        raise InputError("--device says where --run runs the assets; add --run.")
    project = open_project(
        workspace,
        modules=modules,
        builtin=builtin,
        production=production,
        devices=devices,
        selected_ops=selected_ops,
    )
    names = [name for target in targets for name in as_texts(target)]
    if selected_ops and CONFORMANCE in names:
        raise InputError(f"The {CONFORMANCE} set is for whole builds; leave out --selected-ops.")
    if run:
        _check_device_ids(project)
    plan = plan_generation(
        names,
        find_assets(project.modules, builtin=project.builtin),
        _destination(out, pytorch_root, project.workspace),
        production_file=project.production,
        weights={name: os.fspath(source) for name, source in (weights or {}).items()},
        bytecode=bytecode,
        runtimes=as_texts(runtime),
        project_runtimes=project.runtimes,
        selected_ops=project.selected_ops,
    )
    if python is not None:
        plan = _built_by(os.fspath(python), plan)
    with importing_torch_once() if run else contextlib.nullcontext():
        builds = build_assets(
            plan,
            jobs=jobs,
            step_timeout=require_timeout(timeout),
            use_cache=use_cache,
            on_built=lambda built: on_built(built, len(plan.orders) + len(plan.extractions)),
        )
        generation = publish(plan, builds, reason=reason, dry_run=dry_run)
        ran, errors = None, list[AssetgenError]()
        if run:
            with keeping_errors(errors):
                ran = run_generated(generation, project, timeout=timeout)
    if ran is not None:
        errors += ran.errors
    return GenerateReport(
        **vars(generation), plan=plan, dry_run=dry_run, is_check=check, run=ran, errors=tuple(errors)
    )


def run_generated(generation: Generation, project: Project, **options: Any) -> "RunReport | None":
    """Run the assets that were built. A failed build is left out, because its old file might still pass."""
    files = [asset.files[0] for asset in generation.assets if asset.files]
    if not files:
        return None
    # `assetgen.run` is imported on first use, so a plain `generate` starts without it.
    return assetgen.run(files, devices=project.devices, workspace=project.workspace.root, **options)


def _built_by(python: str, plan: GenerationPlan) -> GenerationPlan:
    from assetgen.devices.host import find_python  # here, so that a plain `generate` starts without it

    if not python:
        raise InputError("--python takes a Python that has torch, or a release such as 2.1.0.")
    # Following links would leave a virtual environment.
    path = os.path.abspath(find_python(os.path.expanduser(python)))  # noqa: PTH100, PTH111
    orders = (replace(order, request=replace(order.request, python=path)) for order in plan.orders)
    return replace(plan, orders=tuple(orders))


def _check_device_ids(project: Project) -> None:
    from assetgen.devices.registry import check_id  # here, so that a plain `generate` starts without it

    for device_id in project.run_devices:
        check_id(device_id)


def _destination(out: AnyPath | None, pytorch_root: AnyPath | None, workspace: Workspace) -> Destination:
    if out and pytorch_root:
        raise InputError("Give either --out or --pytorch-root, not both.")
    if pytorch_root:
        return Checkout(Path(pytorch_root))
    return Folder(Path(out)) if out else workspace


def asset_keys(asset: Generated) -> dict[str, Any]:
    return {
        "name": asset.name,
        "state": asset.state.value,
        "files": [str(file) for file in asset.files],
        "cases": asset.case_count,
        "bytes": asset.size,
        **(asset.update.to_dict() if asset.update else {}),
        "failures": [_failure_keys(failure) for failure in asset.failures],
        "warnings": asset.warnings,
        "left_out": [asdict(case) for case in asset.left_out],
    }


def _failure_keys(failure: Failure) -> dict[str, Any]:
    return asdict(failure.step) | {"stage": failure.step.stage.value, "message": failure.message}
