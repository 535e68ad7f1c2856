import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assetgen.documents.text import printable
from assetgen.errors import InputError
from assetgen.system.files import read_text, write_atomically


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    Path("file").write_bytes("café".encode(encoding))

    assert read_text(Path("file")) == "café"


def test_a_failed_write_leaves_the_old_file_and_no_other(monkeypatch):
    Path("file").write_text("old")
    monkeypatch.setattr(os, "fsync", lambda descriptor: os.write(-1, b""))

    with pytest.raises(InputError, match="Cannot write file"):
        write_atomically(Path("file"), "new")

    assert {file.name: file.read_text() for file in Path().iterdir()} == {"file": "old"}


def test_a_write_goes_through_a_link_and_keeps_the_mode():
    Path("file").touch(0o600)
    Path("link").symlink_to("file")

    write_atomically(Path("link"), "new")

    assert Path("link").is_symlink()
    assert (Path("file").read_text(), Path("file").stat().st_mode & 0o777) == ("new", 0o600)


@given(st.text(st.characters(codec=None, exclude_categories=())))
def test_printable_text_cannot_drive_a_terminal(text):
    shown = printable(text + "\x1b[2J\x9b\r")

    assert not {"\x1b", "\x9b", "\r"} & set(shown.encode().decode())
