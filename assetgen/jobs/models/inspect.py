"""`assetgen inspect`: says what is in a model, without torch."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from assetgen.asset.file import AssetFile, count_calls
from assetgen.compatibility.apps.app import App
from assetgen.compatibility.interface import Interface, interfaces
from assetgen.errors import InputError
from assetgen.jobs.arguments import AnyPath, Paths, as_targets, open_project
from assetgen.jobs.models.apps import app_named_by
from assetgen.jobs.report import Report
from assetgen.jobs.selection import select_files
from assetgen.ptl.bytecode import INSTRUCTION_OPERATORS, Method
from assetgen.ptl.contents import Stored, StoredTensor, as_tensor, class_names, stored_values
from assetgen.ptl.full import FullModel, read_either
from assetgen.ptl.inert import device_named, untagged
from assetgen.ptl.model import BUNDLED_INPUTS, Model, examine_each

_BACK_END_OF_NAMESPACE = {
    "prepacked": "XNNPACK",
    "xnnpack": "XNNPACK",
    "quantized": "quantized",
    "rnn": "quantized",
    "vulkan": "Vulkan",
    "vulkan_prepack": "Vulkan",
    "metal": "Metal",
    "metal_prepack": "Metal",
    "_nnapi": "NNAPI",
}
_DELEGATE_PREFIX = "__backends__."
_BUNDLED_PREFIX = f"{BUNDLED_INPUTS}_for_"


@dataclass(frozen=True)
class MethodSummary:
    name: str
    owner: str
    signature: str | None
    instructions: int


@dataclass(frozen=True)
class OperatorSummary:
    name: str
    calls: int
    argument_counts: list[int]  # empty where the file records none


@dataclass(frozen=True)
class Inspection:
    container: str
    size: int
    bytecode_version: int  # 0 for full TorchScript, which has none
    operator_version: int
    back_ends: list[str]
    module: str  # the class of the top-level module
    training: bool | None  # None where the flag was frozen away
    methods: list[MethodSummary]
    operators: list[OperatorSummary]
    tensors: list[StoredTensor]
    tensor_bytes: int  # as stored: tensors may share their bytes
    bundled_inputs: dict[str, int | None]  # for each method, how many, if that shows without running it
    extra_files: dict[str, int]
    interfaces: dict[str, Interface] = field(default_factory=dict)  # of the methods that an app calls
    checks_itself: bool | None = None  # None for a model that is no asset


@dataclass(frozen=True)
class InspectReport(Report):
    files: Mapping[Path, Inspection | InputError]  # what is in each, or why it cannot be read
    libraries: Mapping[str, int] = field(default_factory=dict)  # the bytes of each PyTorch library in an app

    @property
    def models(self) -> list[Inspection]:
        return [found for found in self.files.values() if isinstance(found, Inspection)]

    @property
    def exit_status(self) -> int:
        return 0 if len(self.models) == len(self.files) else InputError.exit_status

    def to_dict(self) -> dict[str, Any]:
        return {
            "files": [{"path": str(path), **_keys(found)} for path, found in self.files.items()],
            "libraries": [{"path": path, "size": size} for path, size in self.libraries.items()],
        }


def inspect(*targets: Paths, workspace: AnyPath | None = None) -> InspectReport:
    """Read the versions, methods, operators and tensors of models, without torch and without running them.

    `targets` are files, folders, apps, or names of assets or sets. The default is the workspace's assets.

    Returns an `InspectReport`. Its `models` describe the files that could be read, and `files` maps each path
    to its description or its error. `libraries` has the size of each PyTorch library that an app holds.
    The report is not `ok` if a file cannot be read.
    """
    stored = open_project(workspace).workspace
    apps = {target: app_named_by(target, stored) for target in as_targets(targets)}
    others = [target for target, app in apps.items() if app is None]
    files = dict(inspect_files(select_files(others, stored, or_full=True))) if others or not apps else {}
    libraries: dict[str, int] = {}
    for app in filter(None, apps.values()):
        files |= _inspect_app(app)
        libraries |= app.library_sizes
    return InspectReport(files, libraries)


def _inspect_app(app: App) -> dict[Path, Inspection | InputError]:
    found = dict(examine_each(app.models, inspect_model, read_either, app.models))
    return found or {app.path: InputError(f"There is no model in {app.path}.")}


def _keys(found: Inspection | InputError) -> dict[str, Any]:
    if isinstance(found, InputError):
        return {"unreadable": str(found)}
    return asdict(found) | {"tensors": [tensor._asdict() for tensor in found.tensors]}


def inspect_files(files: Iterable[Path]) -> Iterator[tuple[Path, Inspection | InputError]]:
    return examine_each(files, inspect_model, read_either)


def _checks_itself(model: Model) -> bool | None:
    try:
        asset = AssetFile.of(model)
    except InputError:  # the rest of the file can still be shown
        return None
    return asset.description.checks_itself if asset else None


def inspect_model(model: Model) -> Inspection:
    values = list(stored_values(model))
    tensors = [tensor for tensor in map(as_tensor, values) if tensor]
    attributes = model.root.state if isinstance(model.root.state, dict) else {}
    training = attributes.get("training")
    records = {tensor.record for tensor in tensors if tensor.record in model.records}
    found = Inspection(
        container="flatbuffer" if model.is_flatbuffer else "zip",
        size=len(model.source),
        bytecode_version=model.bytecode_version,
        operator_version=model.operator_version,
        back_ends=_back_ends(model, values),
        module=str(model.root.cls),
        training=training if isinstance(training, bool) else None,
        methods=[
            MethodSummary(m.name, m.owner, str(m.signature) if m.signature else None, len(m.instructions))
            for m in model.methods
        ],
        operators=_operators(model.methods),
        tensors=tensors,
        tensor_bytes=sum(map(model.records.size_of, records)),
        bundled_inputs=dict(_bundled_inputs(model, attributes)),
        extra_files={name: model.records.size_of(f"extra/{name}") for name in model.extra_file_names},
        interfaces=interfaces(model),
        checks_itself=_checks_itself(model),
    )
    if not isinstance(model, FullModel):
        return found
    return replace(
        found,
        container="full TorchScript",
        methods=[MethodSummary(name, found.module, text, 0) for name, text in model.signatures.items()],
        operators=[OperatorSummary(name, calls, []) for name, calls in count_calls(model).items()],
    )


def _operators(methods: Sequence[Method]) -> list[OperatorSummary]:
    calls: Counter[str] = Counter()
    counts: dict[str, set[int]] = {str(entry): set() for method in methods for entry in method.operator_table}
    for method in methods:
        for position, step in enumerate(method.instructions):
            if name := method.operator_at(position):
                calls[name] += 1
                seen = counts.setdefault(name, set())
                if step.opcode not in INSTRUCTION_OPERATORS:
                    count = step.n if step.opcode == "OPN" else method.operator_table[step.x].argument_count
                    seen.update([] if count is None or count < 0 else [count])
    return [OperatorSummary(name, calls[name], sorted(counts[name])) for name in sorted(counts)]


def _back_ends(model: Model, values: Sequence[Stored]) -> list[str]:
    classes = class_names(model, values)
    namespaces = {
        *(name.partition(".")[0] for name in classes),
        *(operator.partition("::")[0] for operator in model.operators),
        *(device.partition(":")[0] for stored in values if (device := device_named(stored.value))),
    }
    found = {_BACK_END_OF_NAMESPACE[name] for name in namespaces & _BACK_END_OF_NAMESPACE.keys()}
    found |= {
        f"delegate {name.removeprefix(_DELEGATE_PREFIX)}"
        for name in classes
        if name.startswith(_DELEGATE_PREFIX)
    }
    return sorted(found) or ["CPU"]


def _bundled_inputs(model: Model, attributes: dict[str, object]) -> Iterator[tuple[str, int | None]]:
    getters = {
        m.name.removeprefix(_BUNDLED_PREFIX): m for m in model.methods if m.name.startswith(_BUNDLED_PREFIX)
    }
    if not getters and (oldest_getter := model.method(BUNDLED_INPUTS)):
        getters["forward"] = oldest_getter
    for name, getter in getters.items():
        stored = attributes.get(
            f"_bundled_inputs_deflated_{name}", attributes.get("_bundled_inputs_deflated")
        )
        rows = untagged(stored)
        yield name, len(rows) if isinstance(rows, list) else _length_of_result(getter)


def _length_of_result(method: Method) -> int | None:
    """The length of the list that a method builds, or loads as a constant, just before it returns."""
    for step in method.instructions[-2:-1]:
        if step.opcode == "LIST_CONSTRUCT":
            return step.n
        if step.opcode == "LOADC" and isinstance(rows := untagged(method.constants[step.x]), list):
            return len(rows)
    return None
