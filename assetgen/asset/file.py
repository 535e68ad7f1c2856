"""A model that carries an asset description: reading its cases, and cutting it down to some of them."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

from assetgen.asset.description import (
    CHECKED_CASES_ATTRIBUTE,
    EXTRA_FILE,
    MODEL_METHOD,
    SHARED_ROUTINE,
    AssetDescription,
    CaseDescription,
)
from assetgen.asset.expected import RULE_KINDS, Expected
from assetgen.asset.outputs import BareExpected
from assetgen.errors import FormatError, InputError, did_you_mean
from assetgen.ptl.bytecode import Method
from assetgen.ptl.full import FullModel
from assetgen.ptl.inert import PickledCall, tagged, untagged
from assetgen.ptl.model import Model
from assetgen.ptl.tensors import to_array
from assetgen.ptl.writer import Writer


class AssetFile:
    def __init__(self, model: Model, description: AssetDescription) -> None:
        self.model = model
        self.description = description

    @classmethod
    def of(cls, model: Model) -> "AssetFile | None":
        """The asset that `model` is, or None for anyone else's model."""
        data = model.extra_file(EXTRA_FILE)
        if data is None or isinstance(model, FullModel):
            return None
        return cls(model, AssetDescription.from_json(data))

    @property
    def is_sealed(self) -> bool:
        """Whether the bytecode and data are still those with which the build proved the cases."""
        return self.description.seal == digest(self.model.records)

    def method_of(self, case: CaseDescription) -> Method:
        method = self.model.method(case.method)
        if method is None:
            raise FormatError(f"its case {case.name} has no method; generate it again")
        return method

    def expected(self, case: CaseDescription) -> Expected:
        try:
            facts, tensors, rules = map(untagged, self.model.attributes[case.expected_attribute])
            rules = [{key: float(value) for key, value in untagged(rule).items()} for rule in rules]
            if len(rules) != len(tensors) or any(rule.keys() not in RULE_KINDS for rule in rules):
                raise ValueError(rules)
            arrays = [to_array(tensor, self.model.records) for tensor in tensors]
            if self.description.checks_itself:
                return Expected(list(facts), arrays, rules)
            return BareExpected(list(facts), arrays, rules, case.targets)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise FormatError(
                f"its case {case.name} has no valid expected output; generate it again"
            ) from error

    def cut(self, names: Collection[str]) -> bytes:
        """An asset with only the named cases. It keeps their source, and no debug records."""
        cases = {case.name: case for case in self.description.cases}
        for name in names:
            if name not in cases:
                raise InputError(f"{self.description.name} has no case {name}.{did_you_mean(name, cases)}")
        kept = tuple(case for case in cases.values() if case.name in names)
        gone = {part for case in cases.values() for part in _parts(case)}
        gone -= {part for case in kept for part in _parts(case)}

        # Bytecode addresses attributes by position, so they are emptied rather than removed.
        changes: dict[str, object] = dict.fromkeys(gone & self.model.attributes.keys())
        # `self_check` still names these, in branches that it no longer takes, so they keep their type.
        changes |= {
            case.expected_attribute: _nothing_expected() for case in cases.values() if case not in kept
        }
        if self.description.checks_itself:
            checked = [case.name for case in kept if case.is_self_checked]
            changes[CHECKED_CASES_ATTRIBUTE] = tagged(checked, "List[str]")
        else:
            others = [case for case in cases.values() if case not in kept]
            changes |= dict.fromkeys(self._attributes_read_by(others) - self._attributes_read_by(kept))
        if any(case.method == MODEL_METHOD and case not in kept for case in cases.values()):
            gone |= {method.name for method in self.model.methods if "bundled_inputs" in method.name}
        if MODEL_METHOD in gone:
            gone.add("forward")

        called = {name for method in self.model.methods if method.name not in gone for name in method.callees}
        routines = {method.name for method in self.model.methods if SHARED_ROUTINE.fullmatch(method.name)}
        gone |= routines - called

        writer = Writer(self.model)
        writer.remove_methods(gone)
        writer.set_attributes(changes)
        writer.prune_source()
        description = replace(self.description, cases=kept)
        if self.is_sealed:
            return seal(writer, description)
        writer.set_extra_file(EXTRA_FILE, description.to_json())
        return writer.to_bytes()

    def _attributes_read_by(self, cases: Collection[CaseDescription]) -> set[str]:
        """Those of the root module. A method's first register holds that."""
        wanted = {name for case in cases for name in (case.method, case.outputs_method)}
        names = dict(enumerate(self.model.attributes))
        return {
            names[step.x]
            for method in self.model.methods
            if method.name in wanted
            for before, step in itertools.pairwise(method.instructions)
            if step.opcode == "GET_ATTR" and step.x in names
            if before.opcode in ("LOAD", "MOVE") and before.x == 1
        }


def count_calls(model: Model) -> dict[str, int]:
    """How often each operator is called, outside any checking code."""
    if isinstance(model, FullModel):
        return dict(sorted(Counter(call.operator for call in model.calls).items()))
    methods = model.methods
    if asset := AssetFile.of(model):
        methods = tuple({case.method: asset.method_of(case) for case in asset.description.cases}.values())
    used = (
        method.operator_at(position) for method in methods for position in range(len(method.instructions))
    )
    return dict(sorted(Counter(filter(None, used)).items()))


def seal(writer: Writer, description: AssetDescription) -> bytes:
    """Finish an asset: describe it, and tie the description to its present content."""
    writer.set_extra_file(EXTRA_FILE, replace(description, seal=digest(writer.records)).to_json())
    return writer.to_bytes(compressed=True)


def _nothing_expected() -> tuple[PickledCall, ...]:
    kinds = ("List[str]", "List[Tensor]", "List[Dict[str, float]]")
    return tuple(tagged([], kind) for kind in kinds)


def _parts(case: CaseDescription) -> tuple[str, ...]:
    """The names of the case's methods and attributes."""
    return (
        case.method,
        case.arguments_method,
        case.outputs_method,
        case.inputs_attribute,
        case.expected_attribute,
        case.module_attribute,
    )


def digest(records: Mapping[str, bytes]) -> str:
    """A digest of the bytecode and the data. It leaves out the source and the debug records."""
    content = sorted(name for name in records if name.startswith(("bytecode", "constants/", "data")))
    return hashlib.sha256(b"".join(hashlib.sha256(records[name]).digest() for name in content)).hexdigest()
