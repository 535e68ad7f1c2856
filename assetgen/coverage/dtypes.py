"""Coverage by dtype: which dtypes reach an operator in production, and in no case that checks it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from assetgen.asset.file import AssetFile
from assetgen.compatibility.context import ModelFacts
from assetgen.compatibility.runtimes import newest_profile
from assetgen.coverage.measure import Coverage
from assetgen.ptl.bytecode import Method
from assetgen.ptl.full import read_either
from assetgen.ptl.model import open_model
from assetgen.system.memo import remembered

NOT_SHOWN = "?"  # among an operator's dtypes, it stands for a call whose first argument the file leaves open


@dataclass(frozen=True)
class DtypeGap:
    operator: str
    weight: int
    unchecked: tuple[str, ...]  # the dtypes that it is used on, and that no case is seen to check
    checked: tuple[str, ...]
    is_certain: bool  # false if a case's file does not show which dtype it passes


def find_dtype_gaps(coverage: Coverage) -> list[DtypeGap]:
    """Heaviest first. An operator that no case checks at all is a gap of the checked level instead."""
    production, files = coverage.production, set(coverage.headline.files)
    checked: dict[str, set[str]] = {}
    for contribution in coverage.contributions:
        wanted = {name: each & production.dtypes.keys() for name, each in contribution.checked.items()}
        if contribution.file in files and any(wanted.values()):
            shown = _dtypes_of_targets(contribution.file)
            for name, operators in wanted.items():
                for operator in operators:
                    checked.setdefault(operator, set()).update(shown[name].get(operator, [NOT_SHOWN]))
    return [
        DtypeGap(
            operator, weight, tuple(unchecked), tuple(sorted(known - {NOT_SHOWN})), NOT_SHOWN not in known
        )
        for operator, weight in production.heaviest_first(checked).items()
        if (unchecked := sorted(set(production.dtypes[operator]) - (known := checked[operator])))
    ]


def dtypes_shown(subject: ModelFacts, methods: Iterable[Method]) -> Iterator[tuple[str, set[str]]]:
    """Each call's operator, and the dtypes of its tensors, as far as the file shows them without running."""
    for method in methods:
        flow = subject.flow_on(method, newest_profile("android"))
        known = subject.tensors_of(method, flow)
        for call in flow.calls:
            results = call.schema.results if call.schema else None
            if results is not None and not any("Tensor" in result for result in results):
                continue  # a size, or a list's next item, is the same for every dtype
            parts = [
                part
                for value in call.inputs
                for part in (value.inputs if value.kind == "LIST_CONSTRUCT" else [value])
            ]
            dtypes = [known[part].dtype for part in parts]
            yield call.operator, {*filter(None, dtypes), *([] if dtypes and dtypes[0] else [NOT_SHOWN])}


@remembered
def _dtypes_of_targets(file: Path) -> dict[str, dict[str, list[str]]]:
    """By case, and then by target."""
    found = {}
    with open_model(file, read_either) as model:
        asset, subject = AssetFile.of(model), ModelFacts(model)
        for case in asset.description.cases if asset else ():
            assert asset is not None
            by_target: dict[str, set[str]] = {}
            for operator, dtypes in dtypes_shown(subject, [asset.method_of(case)]):
                if operator in case.targets:
                    by_target.setdefault(operator, set()).update(dtypes)
            found[case.name] = {operator: sorted(dtypes) for operator, dtypes in by_target.items()}
    return found
