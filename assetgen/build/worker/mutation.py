"""Runs an asset's cases with their targets replaced, for `audit`."""

import contextlib
import faulthandler
import functools
import itertools
import multiprocessing
import os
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
from assetgen.build.worker.finishing import with_renamed_operators
from assetgen.build.worker.proof import Prover, Variant
from assetgen.compatibility.runtimes import newest_profile
from assetgen.ptl.bytecode import INSTRUCTION_OPERATORS
from assetgen.ptl.model import Model

_FORK = multiprocessing.get_context("fork")
# A mutant has hung once it takes so much longer than the unchanged case, in processor time.
_SLOWEST = 20
_LEAST_SECONDS = 1.0
_SECONDS_UNCHANGED = 300.0
_MUTANTS_IN_A_FILE = 600
_MOST_BYTES = 8 << 30
_UNCHANGED = ""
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
    cases = [case for case in asset.description.proven_cases if case.targets and not case.raises]
    alive = {
        target: set(request.alive.get(target, [WRONG_RESULT, *_substitutes(target)]))
        for case in cases
        for target in case.targets
    }
    failing: list[str] = []
    tried = 0
    for group in _groups(cases, alive):
        part = (
            asset
            if len(group) == len(cases)
            else AssetFile.of(Model(asset.cut([each.name for each in group])))
        )
        assert part is not None
        mutants = list(_mutants(group, alive))
        variants = (
            Variant(case, label, with_renamed_operators(part.method_of(case), {target: substitute}))
            for case, target, substitute, label in mutants
            if substitute != WRONG_RESULT
        )
        for mutant, has_passed in _try_each(Prover(part, b"", variants), mutants):
            if mutant.substitute == _UNCHANGED:
                failing += [] if has_passed else [mutant.case.name]
            elif mutant.case.name not in failing:
                tried += 1
                if not has_passed:
                    alive[mutant.target].discard(mutant.substitute)
    return Audited({target: frozenset(left) for target, left in alive.items()}, tried, tuple(failing))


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
    """In a process for each case, which a mutant may crash or hang. It has then not passed."""
    waiting, limit = deque(mutants), _FORK.RawValue("d", _LEAST_SECONDS)
    while waiting:
        batch = list(itertools.takewhile(lambda each: each.case is waiting[0].case, waiting))
        verdicts, sender = _FORK.Pipe(duplex=False)
        process = _FORK.Process(target=_work, args=(prover, batch, limit, sender))
        with sender:
            process.start()
        with verdicts:
            for _ in batch:
                try:
                    yield waiting[0], verdicts.recv()
                except EOFError:
                    yield waiting.popleft(), False
                    break
                waiting.popleft()
        process.join()


def _work(prover: Prover, mutants: Sequence[_Mutant], limit: Any, verdicts: Connection) -> None:
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # there is a lower limit already
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    for case, target, substitute, label in mutants:
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, _SECONDS_UNCHANGED if substitute == _UNCHANGED else limit.value)
        torch.default_generator.manual_seed(0)
        verdict = (
            target in prover.weaknesses(case) if substitute == WRONG_RESULT else prover.passes(case, label)
        )
        if substitute == _UNCHANGED:
            limit.value = _LEAST_SECONDS + _SLOWEST * (time.process_time() - start)
        verdicts.send(verdict)
    os._exit(0)


def _substitutes(target: str) -> list[str]:
    """The operators of the newest Android runtime that can be called exactly as `target` is."""
    signatures, by_signature = _signatures()
    if target in INSTRUCTION_OPERATORS.values() or target.startswith("aten::__getitem__.Dict"):
        return []  # the bytecode does not name it
    return [name for name in by_signature[signatures.get(target)] if name != target]


@functools.cache
def _signatures() -> tuple[dict[str, object], dict[object, list[str]]]:
    known = newest_profile("android").operators
    signatures: dict[str, object] = {}
    by_signature: dict[object, list[str]] = defaultdict(list)
    for schema in torch._C._jit_get_all_schemas():
        name = f"{schema.name}.{schema.overload_name}".rstrip(".")
        arguments = tuple((*_shape(each), each.is_out) for each in schema.arguments)
        signatures[name] = (arguments, tuple(map(_shape, schema.returns)), "..." in str(schema))
        if name in known and not name.startswith(_NEVER_SUBSTITUTED):
            by_signature[signatures[name]].append(name)
    return signatures, by_signature


def _shape(argument: Any) -> tuple[str, bool | None]:
    return str(argument.type), argument.alias_info and argument.alias_info.is_write
