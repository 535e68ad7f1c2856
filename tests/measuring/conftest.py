import itertools
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from assetgen.asset.file import AssetFile, seal
from assetgen.project.workspace import Workspace
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from assetgen.runs.record import save_run
from assetgen.runs.results import Outcome, Result, Run


@pytest.fixture
def production():
    """The option for a list whose weights add up differently for each subset."""
    Path("list.yaml").write_text("root_operators: {aten::sin: 8, aten::cos: 4, aten::exp: 2, aten::tanh: 1}")
    return ["--production", "list.yaml"]


@pytest.fixture
def make_asset(samples):
    """Writes a sealed asset that checks some of sin, cos and exp, with changes to its description."""
    source = AssetFile.of(Model((samples / "faults.ptl").read_bytes()))
    cases = {"sin": "first", "cos": "wrong", "exp": "last"}

    def make(path, *operators, **changes):
        asset = AssetFile.of(Model(source.cut([cases[operator] for operator in operators])))
        file = Path(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(seal(Writer(asset.model), replace(asset.description, **changes)))
        return file

    return make


@pytest.fixture
def record_run():
    """Records a run of a file, later than the one before. Its cases pass, unless given an outcome."""
    times = (datetime(2025, 1, 1, tzinfo=timezone.utc) + timedelta(milliseconds=n) for n in itertools.count())

    def record(file, device, only=None, **outcomes):
        model = Model(file.read_bytes())
        names = only or [case.name for case in AssetFile.of(model).description.cases]
        place = (device, "torch-2.1.0", "cpu", str(file), model.sha256)
        results = (Result(file.stem, name, outcomes.get(name, Outcome.PASSED), *place) for name in names)
        return save_run(Run(next(times), 1.0, False, tuple(results)), Workspace(Path()))

    return record
