import pickle
import struct
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assetgen.errors import FormatError
from assetgen.ptl import archive, pickler, unpickler
from assetgen.ptl.inert import MAX_DEPTH, Global, PickledCall
from assetgen.ptl.model import Model

SCALARS = (
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.text()
)
VALUES = st.recursive(
    SCALARS,
    max_leaves=20,
    extend=lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(st.text(), inner),
)


@given(VALUES)
def test_our_pickles_and_pythons_agree(value):
    assert unpickler.loads(pickler.dumps(value)) == value
    assert pickle.loads(pickler.dumps(value)) == value
    assert unpickler.loads(pickle.dumps(value, protocol=2)) == value


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=3))
def test_pythons_unpickler_is_given_only_what_ours_would_read_the_same(damage):
    call = Global("torch.jit._pickle", "build_intlist")([1, 300, 1 << 40])
    data = bytearray(
        pickler.dumps((8, ("OP", 0, -1), "OP", "é", [call, call], 0.5, None, True, (call.function,)))
    )
    assert unpickler._is_simple(bytes(data))
    for position, byte in damage:
        data[position % len(data)] = byte

    def read(function):
        try:
            return repr(function(bytes(data)))
        except (FormatError, IndexError, KeyError, TypeError, ValueError, struct.error):
            return None

    assert read(unpickler.loads) in (None, read(lambda given: unpickler._Unpickler(given).run()))


def test_a_models_pickles_survive_a_round_trip(twins):
    records = Model(twins[0]).records
    for name in ("data.pkl", "bytecode.pkl", "constants.pkl"):
        value = unpickler.loads(records[name])
        assert repr(unpickler.loads(pickler.dumps(value))) == repr(value)


def test_aliases_stay_aliases():
    shared = [1]
    first, second = unpickler.loads(pickler.dumps((shared, shared)))
    assert first is second


def test_a_pickle_that_names_os_system_runs_nothing():
    data = pickler.dumps(PickledCall(Global("os", "system"), ("touch ran",)))

    call = unpickler.loads(data)

    assert (str(call.function), call.arguments) == ("os.system", ("touch ran",))
    assert not Path("ran").exists()


def nested(depth):
    return pickle.EMPTY_TUPLE + pickle.TUPLE1 * (depth - 1) + pickle.STOP


def test_depth_is_limited():
    assert pickler.dumps(unpickler.loads(nested(MAX_DEPTH)))[2:] == nested(MAX_DEPTH)
    for depth in (MAX_DEPTH + 1, 200_000):
        with pytest.raises(FormatError, match=f"nested more than {MAX_DEPTH} deep"):
            unpickler.loads(nested(depth))


def test_a_value_that_holds_itself_is_refused():
    cycle = []
    cycle.append(cycle)
    with pytest.raises(FormatError, match="nested"):
        unpickler.loads(pickle.dumps(cycle, protocol=2))


def test_expansion_is_limited():
    doubling = (1,)
    for _ in range(100):
        doubling = (doubling, doubling)
    with pytest.raises(FormatError, match="expands"):
        unpickler.loads(pickle.dumps(doubling, protocol=2))


@pytest.mark.parametrize(
    ("name", "size", "complaint"),
    [
        ("data/0", archive.MAX_UNPACKED_BYTES + 1, "8 GiB"),
        ("data.pkl", archive.MAX_PICKLE_BYTES + 1, "256 MiB"),
    ],
)
def test_size_is_limited_before_anything_is_unpacked(name, size, complaint):
    with zipfile.ZipFile("big.ptl", "w") as file:
        file.writestr(f"model/{name}", b"")
        file.infolist()[0].file_size = size
    with pytest.raises(FormatError, match=complaint):
        Model(Path("big.ptl").read_bytes())


@given(st.dictionaries(st.from_regex(r"[a-z]+(/[a-z0-9]+)?", fullmatch=True), st.binary(), max_size=5))
def test_records_survive_packing(records):
    assert dict(archive.Archive(archive.pack(records))) == records
