"""A verdict belongs to the bytes that were asked about, and not to a rewritten copy."""

import zipfile
from pathlib import Path

import pytest

from assetgen.ptl.model import Model
from assetgen.ptl.source_paths import DEBUG_SUFFIX
from assetgen.ptl.writer import Writer
from support.commands import assetgen, outcomes

pytestmark = pytest.mark.slow


def zipped_by_finder(data):
    Path("damaged.ptl").write_bytes(data)
    with zipfile.ZipFile("damaged.ptl", "a") as archive:
        archive.writestr("__MACOSX/model/._data.pkl", b"\0\5\x16\7")


def with_record(data, suffix, change):
    writer = Writer(Model(data))
    name = next(name for name in writer.records if name.endswith(suffix))
    writer.records[name] = change(writer.records[name])
    Path("damaged.ptl").write_bytes(writer.to_bytes())


def cut_off(data):
    with_record(data, DEBUG_SUFFIX, lambda record: record[: len(record) // 2])


@pytest.mark.parametrize(("damage", "code"), [(zipped_by_finder, "stray-entry"), (cut_off, "damaged-debug")])
def test_a_file_that_does_not_load_neither_passes_nor_fits_until_it_is_fixed(samples, damage, code):
    damage((samples / "faults.ptl").read_bytes())

    assert set(outcomes(assetgen("run", "damaged.ptl", "--json")).values()) == {"error"}
    checked = assetgen("check", "damaged.ptl")
    assert (checked.status, code in checked.stdout) == (1, True)
    assert assetgen("fix", "damaged.ptl", "--output", "fixed.ptl").status == 0
    assert set(outcomes(assetgen("run", "fixed.ptl", "--json")).values()) == {"passed"}


def test_a_load_error_that_no_case_explains_is_kept(samples):
    with_record((samples / "faults.ptl").read_bytes(), "mobile_debug_handles.pkl", lambda _: b"\x80\2K\1.")

    results = assetgen("run", "damaged.ptl", "--json").json["results"]

    assert {(each["outcome"], each["message"][:13]) for each in results} == {("error", "While loading")}


def test_passes_from_a_cut_copy_are_counted_as_such(faulty):
    finished = assetgen("run", faulty("first"))

    assert "passed from copies" in " ".join(finished.stdout.split())
