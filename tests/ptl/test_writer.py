import io
import struct
import zipfile
from pathlib import Path

import pytest
import torch

from assetgen.asset.file import AssetFile
from assetgen.errors import InputError
from assetgen.ptl import unpickler
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from assetgen.testing.damage import with_operator
from support.models import load_lite, save


def normalised(data):
    writer = Writer(Model(data))
    writer.normalise()
    return writer.to_bytes()


def asset_in(data):
    return AssetFile.of(Model(data))


@pytest.mark.parametrize("convert", [torch.jit.script, lambda module: torch.jit.trace(module, torch.ones(2))])
def test_normalising_drops_paths_and_keeps_behaviour(convert):
    layer, x = torch.nn.Linear(2, 3), torch.randn(2)
    original = save(convert(layer), Path("layer.ptl"), _save_mobile_debug_info=True).read_bytes()
    folder = str(Path(torch.__file__).parent).encode()

    data = normalised(original)

    assert any(folder in record for record in Model(original).records.values())
    assert folder not in data
    assert normalised(data) == data
    assert torch.equal(load_lite(data)(x), load_lite(original)(x))
    assert torch.equal(torch.jit.load(io.BytesIO(data))(x), load_lite(original)(x))


def test_tensors_are_aligned_and_code_is_compressed(samples):
    data = (samples / "faults.ptl").read_bytes()

    entries = zipfile.ZipFile(io.BytesIO(data)).infolist()

    stored = [entry for entry in entries if entry.compress_type == zipfile.ZIP_STORED]
    starts = (
        e.header_offset + 30 + sum(struct.unpack_from("<HH", data, e.header_offset + 26)) for e in stored
    )
    assert {start % 64 for start in starts} == {0}
    assert {entry.filename for entry in entries if "/data/" in entry.filename} < {e.filename for e in stored}
    assert not any(entry.filename.endswith((".pkl", ".py")) for entry in stored)


def test_real_models_survive_a_rewrite(real_files):
    for file in [*real_files.glob("pytorch/storage/*.ptl"), *real_files.glob("apps/*/*.ptl")]:
        model = Model(normalised(file.read_bytes()))
        writer = Writer(model)
        writer.set_attributes({})

        assert Model(writer.to_bytes()).operators == model.operators
        assert load_lite(writer.to_bytes()).find_method("forward")


def test_a_cut_file_checks_only_the_chosen_cases(samples):
    whole = (samples / "kinds.ptl").read_bytes()

    cut = asset_in(asset_in(whole).cut(["lstm_input", "abs"]))

    assert [case.name for case in cut.description.cases] == ["abs", "lstm_input"]
    assert load_lite(cut.model.data).forward() == 2
    assert cut.is_sealed
    assert "aten::fft_fft" not in cut.model.operators
    assert sum(name.startswith("data/") for name in cut.model.records) < 15


def test_cutting_removes_an_unknown_operator_but_never_reseals(samples):
    altered = with_operator((samples / "faults.ptl").read_bytes(), "first", "aten::sin", "aten::not_yet")
    with pytest.raises(RuntimeError, match="not_yet"):
        load_lite(altered)

    cut = asset_in(asset_in(altered).cut(["last"]))

    assert load_lite(cut.model.data).forward() == 1
    assert not cut.is_sealed


def test_cutting_to_an_unknown_case_is_refused(samples):
    with pytest.raises(InputError, match="Did you mean first"):
        asset_in((samples / "faults.ptl").read_bytes()).cut(["frist"])


def test_debug_records_share_each_source_or_loading_takes_quadratic_time(samples):
    record = Model((samples / "kinds.ptl").read_bytes()).records["code/__torch__/assetgen.py.debug_pkl"]

    sources = [entry[1][0] for entry in unpickler.loads(record)[2]]

    assert len({id(source) for source in sources}) < len(sources) / 20
