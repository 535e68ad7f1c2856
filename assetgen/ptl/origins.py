"""The module and the line of Python that each operator in a method's bytecode came from."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from assetgen.errors import FormatError
from assetgen.ptl import unpickler
from assetgen.ptl.bytecode import Method
from assetgen.ptl.inlining import InlinedCall, Inliner
from assetgen.ptl.model import Model
from assetgen.ptl.source_lines import SourceLines
from assetgen.ptl.source_paths import MALFORMED

_TORCHS_OWN_CODE = "code/__torch__/torch/"


class CallOrigin(NamedTuple):
    """What the file does not show is None. So is the module of a call that the top module makes itself."""

    module: str | None = None
    source: str | None = None  # `file:line`


class Origins:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._lines = SourceLines(model)
        self._inliner = Inliner(model)

    def of(self, method: Method) -> dict[int, CallOrigin]:
        """By the position of the instruction."""
        steps = enumerate(method.instructions)
        names = {
            place: method.operator_table[step.x].name for place, step in steps if step.opcode in ("OP", "OPN")
        }
        is_the_top_modules = method.owner == str(self._model.root.cls)
        calls = self._inliner.calls_of(method.name) if is_the_top_modules else []
        in_source = dict(self._match(names, calls))
        origins = {}
        for position in names:
            module, source = in_source.get(position, CallOrigin())
            line = None if source else self._lines.of(method, position)
            origins[position] = CallOrigin(
                module or self._recorded_module(method, position), str(line) if line else source
            )
        return origins

    def _match(self, names: dict[int, str], calls: Sequence[InlinedCall]) -> Iterator[tuple[int, CallOrigin]]:
        """Bytecode lacks the branches that were folded away, so there may be several ways to line it up.

        Only what the earliest way and the latest agree on is certain.
        """
        written = {call.operator for call in calls}
        wanted = {position: name for position, name in names.items() if name in written}
        earliest = _line_up(list(wanted.values()), calls)
        latest = _line_up(list(wanted.values())[::-1], calls[::-1])[::-1]
        for position, first, last in zip(wanted, earliest, latest, strict=False):
            module = first.module if first.module == last.module else None
            source = self._source_of(first)
            yield position, CallOrigin(module or None, source if source == self._source_of(last) else None)

    def _source_of(self, call: InlinedCall) -> str | None:
        """The innermost line in the author's own code, or else in torch's."""
        own = [place for place in call.places if not place.record.startswith(_TORCHS_OWN_CODE)]
        places = call.places[-1:] if self._lines.is_traced else own[::-1]
        lines = filter(None, (self._lines.at(*place) for place in places))
        line = next((each for each in lines if not each.is_torchs_own), None) or self._lines.at(
            *call.places[-1]
        )
        return str(line) if line else None

    def _recorded_module(self, method: Method, position: int) -> str | None:
        """Freezing leaves this only in a model that was saved with `_save_mobile_debug_info=True`."""
        names = []
        with contextlib.suppress(*MALFORMED):
            stack = self._call_stacks.get(self._lines.handle_of(method, position))
            while stack:
                module, _, stack, _ = stack
                names += [module[1]] if module and module[1] != "SELF" else []
            return ".".join(names) or None
        return None

    @cached_property
    def _call_stacks(self) -> dict[int | None, Any]:
        with contextlib.suppress(FormatError, *MALFORMED):
            nodes = unpickler.loads(self._model.records["callstack_debug_map.pkl"])
            return {handle: stack for handle, _, _, stack in nodes}
        return {}


def _line_up(names: Sequence[str], calls: Sequence[InlinedCall]) -> list[InlinedCall]:
    """The first call that can stand for each name in turn. Empty if the calls run out."""
    rest = iter(calls)
    found = [next((call for call in rest if call.operator == name), None) for name in names]
    return list(filter(None, found)) if all(found) else []
