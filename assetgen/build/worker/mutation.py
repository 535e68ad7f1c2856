"""Runs an asset's cases with their targets replaced, for `audit`."""

import contextlib
import functools
import itertools
import resource
import signal
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import torch

from assetgen.asset.description import CaseDescription
from assetgen.asset.file import AssetFile
from assetgen.build.messages import WRONG_RESULT, Audited, AuditRequest
from assetgen.build.worker.finishing import load_lite, with_renamed_operators
from assetgen.build.worker.proof import Prover, Variant
from assetgen.compatibility.runtimes import newest_profile
from assetgen.devices.runners.lite_runner import import_torchvision
from assetgen.documents.text import first_line
from assetgen.ptl.bytecode import INSTRUCTION_OPERATORS
from assetgen.ptl.model import Model
from assetgen.system.forked_child import FORK, ChildDiedError, ForkedChild, crash_quietly

# A mutant has hung once its processor time passes _LEAST_SECONDS plus _SLOWEST times the unchanged case's.
_SLOWEST = 20
_LEAST_SECONDS = 1.0
_SECONDS_UNCHANGED = 300.0
_MUTANTS_IN_A_FILE = 600
_MOST_BYTES = 8 << 30
_UNCHANGED = ""
_TORCHS_OWN = {"aten", "prepacked", "prim", "quantized"}
_NEVER_SUBSTITUTED = (
    *("aten::from_file", "aten::save", "aten::warn", "aten::_print", "prim::Print"),  # side effects
    *("aten::empty", "aten::new_empty", "aten::_empty"),  # leftovers in memory would pass by chance
)


class _Mutant(NamedTuple):
    case: CaseDescription
    target: str
    substitute: str  # an operator, WRONG_RESULT or _UNCHANGED
    label: str


def serve(command: Connection) -> None:
    while True:
        command.send(_audit(command.recv()))


def _audit(request: AuditRequest) -> Audited:
    asset = AssetFile.of(Model(request.asset))
    assert asset is not None
    torch.backends.quantized.engine = asset.description.engine
    if obstacle := _why_it_does_not_load(asset):
        return Audited({}, 0, (), obstacle)
    cases = [case for case in asset.description.proven_cases if case.targets and not case.raises]
    alive = {
        target: set(request.alive.get(target, [WRONG_RESULT, *_substitutes(target)]))
        for case in cases
        for target in case.targets
    }
    failing: list[str] = []
    tried = 0
    for group in _groups(cases, alive):
        mutants = list(_mutants(group, alive))
        part = asset if len(group) == len(cases) else _with_only(asset, group)
        for mutant, has_passed in _try_each(_prover_for(part, mutants), mutants):
            if mutant.substitute == _UNCHANGED:
                if not has_passed:
                    failing.append(mutant.case.name)
            elif mutant.case.name not in failing:
                tried += 1
                if not has_passed:
                    alive[mutant.target].discard(mutant.substitute)
    return Audited({target: frozenset(left) for target, left in alive.items()}, tried, tuple(failing))


def _why_it_does_not_load(asset: AssetFile) -> str | None:
    """Only an operator from outside torch can be missing, since this torch or its like built the asset."""
    namespaces = {operator.partition("::")[0] for operator in asset.model.operators}
    if namespaces <= _TORCHS_OWN:
        return None
    if "torchvision" in namespaces:
        import_torchvision()
    try:
        load_lite(asset.model.data)
    except RuntimeError as error:
        names = sorted(name for name in asset.model.operators if name in str(error) and "aten::" not in name)
        lacking = f"it needs {', '.join(names)}; name its library under `libraries` in the project file"
        return lacking if names else f"it does not load here ({first_line(str(error))})"
    return None


def _with_only(asset: AssetFile, cases: Sequence[CaseDescription]) -> AssetFile:
    part = AssetFile.of(Model(asset.cut([case.name for case in cases])))
    assert part is not None
    return part


def _prover_for(asset: AssetFile, mutants: Sequence[_Mutant]) -> Prover:
    variants = (
        Variant(case, label, with_renamed_operators(asset.method_of(case), {target: substitute}))
        for case, target, substitute, label in mutants
        if substitute != WRONG_RESULT  # every prover has that one already
    )
    return Prover(asset, b"", variants)


def _groups(cases: Sequence[CaseDescription], alive: dict[str, set[str]]) -> Iterator[list[CaseDescription]]:
    """A runtime searches all methods for each call, so a file must not hold too many mutants."""
    group, size = [], 0
    for case in cases:
        if count := sum(len(alive[target]) for target in case.targets):
            group.append(case)
            size += count
        if size >= _MUTANTS_IN_A_FILE:
            yield group
            group, size = [], 0
    if group:
        yield group


def _mutants(cases: Sequence[CaseDescription], alive: dict[str, set[str]]) -> Iterator[_Mutant]:
    for case in cases:
        pairs = [(target, substitute) for target in case.targets for substitute in sorted(alive[target])]
        for number, pair in enumerate([("", _UNCHANGED), *pairs]):
            yield _Mutant(case, *pair, f"mutant{number}")


def _try_each(prover: Prover, mutants: Sequence[_Mutant]) -> Iterator[tuple[_Mutant, bool]]:
    """Whether each passes. Every case gets a child process; a mutant that crashes or hangs it has failed."""
    waiting = deque(mutants)
    limit = FORK.RawValue("d", _LEAST_SECONDS)  # in shared memory, so that it outlives a child's crash
    while waiting:
        batch = list(itertools.takewhile(lambda mutant: mutant.case is waiting[0].case, waiting))
        with contextlib.closing(ForkedChild(functools.partial(_work, prover, batch, limit))) as child:
            try:
                for _ in batch:
                    has_passed = child.receive()
                    yield waiting.popleft(), has_passed
            except ChildDiedError:
                yield waiting.popleft(), False


def _work(prover: Prover, mutants: Sequence[_Mutant], limit: Any, verdicts: Connection) -> None:
    crash_quietly()
    with contextlib.suppress(ValueError):  # there is a lower limit already
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    for case, target, substitute, label in mutants:
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, _SECONDS_UNCHANGED if substitute == _UNCHANGED else limit.value)
        torch.default_generator.manual_seed(0)
        if substitute == WRONG_RESULT:
            has_passed = target in prover.weaknesses(case)
        else:
            has_passed = prover.passes(case, label)
        if substitute == _UNCHANGED:
            limit.value = _LEAST_SECONDS + _SLOWEST * (time.process_time() - start)
        verdicts.send(has_passed)


def _substitutes(target: str) -> list[str]:
    """The operators of the newest Android runtime that can be called exactly as `target` is."""
    signatures, by_signature = _signatures()
    if target in INSTRUCTION_OPERATORS.values() or target.startswith("aten::__getitem__.Dict"):
        return []  # the bytecode does not name it
    return [name for name in by_signature[signatures.get(target)] if name != target]


@functools.cache
def _signatures() -> tuple[dict[str, object], dict[object, list[str]]]:
    """Each operator's signature, and for each signature the operators that may be substituted."""
    known = newest_profile("android").operators
    signatures: dict[str, object] = {}
    by_signature: dict[object, list[str]] = defaultdict(list)
    for schema in torch._C._jit_get_all_schemas():
        name = f"{schema.name}.{schema.overload_name}".rstrip(".")
        arguments = tuple((*_type_and_write(argument), argument.is_out) for argument in schema.arguments)
        signatures[name] = (arguments, tuple(map(_type_and_write, schema.returns)), "..." in str(schema))
        if name in known and not name.startswith(_NEVER_SUBSTITUTED):
            by_signature[signatures[name]].append(name)
    return signatures, by_signature


def _type_and_write(argument: Any) -> tuple[str, bool | None]:
    return str(argument.type), argument.alias_info and argument.alias_info.is_write
