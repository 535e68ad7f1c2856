import os
import time
from pathlib import Path

import pytest

from assetgen.system import memo, stamps


@pytest.fixture
def file(monkeypatch):
    monkeypatch.setenv("ASSETGEN_CACHE", "cache")
    Path("file").write_text("one")
    time.sleep(0.06)  # a file as new as the look at it is never trusted
    return Path("file")


@pytest.fixture
def looks():
    return []


@pytest.fixture
def read(file, looks):
    @memo.remembered
    def content(path):
        looks.append(path)
        return path.read_text()

    assert content(file) == "one"
    return content


def test_an_untouched_file_is_examined_once(read, file, looks):
    assert (read(file), len(looks)) == ("one", 1)


def test_an_edit_that_keeps_size_and_date_is_seen(read, file):
    before = file.stat()
    file.write_text("two")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert read(file) == "two"


def test_another_assetgen_looks_again(read, file, looks, monkeypatch):
    monkeypatch.setattr(memo, "_own_stamps", lambda: "another release")

    assert (read(file), len(looks)) == ("one", 2)


@pytest.mark.parametrize("damage", [lambda data: b"\xff", lambda data: data.replace(b"one", b"two")])
def test_a_damaged_memo_is_not_believed(read, file, damage):
    [slot] = Path("cache/facts").iterdir()
    slot.write_bytes(damage(slot.read_bytes()))

    assert read(file) == "one"


def test_a_cache_that_cannot_be_written_only_costs_time(read, file, monkeypatch):
    monkeypatch.setenv("ASSETGEN_CACHE", "file/cache")

    assert read(file) == "one"


@pytest.mark.parametrize(
    ("changed_s", "is_older"), [(9.99, False), (9.5, True), (9.0, False), (7.0, True), (10.5, False)]
)
def test_a_stamp_is_trusted_only_once_the_disks_clock_has_moved(changed_s, is_older):
    assert stamps.is_older([int(changed_s * 1e9)], 10 * 10**9) is is_older
