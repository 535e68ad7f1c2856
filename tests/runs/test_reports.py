"""What a run prints and leaves behind."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from assetgen.asset.description import ExpectedFailure
from assetgen.errors import InputError
from assetgen.runs.record import load_run, to_document
from support.commands import assetgen
from support.damage import redescribe
from support.processes import started

pytestmark = pytest.mark.usefixtures("native")

HOSTILE = '<a b="&"> ]]> [bold]\x1b[2J\x00\ufffe é😀'
HOSTILE_AS_SHOWN = '<a b="&"> ]]> [bold]\\x1b[2J\\x00\\ufffe é😀'


def run(*arguments):
    return assetgen("run", *arguments, "--device", "native")


def records(workspace):
    return sorted((workspace / ".assetgen" / "runs").glob("*.json"))


def test_a_failure_is_shown_with_its_case_source_and_worst_value(faulty):
    finished = run(faulty("wrong"))

    assert finished.status == 1
    assert re.search(r"^wrong value: faulty::wrong \(.*samples\.py:\d+\)$", finished.stdout, re.MULTILINE)
    assert "expected 100.0" in finished.stdout
    assert re.search(r"native \(torch-.*\), 6 cases in 1 file: 5 passed, 1 wrong value", finished.stdout)


def test_several_devices_give_a_matrix(faulty, samples):
    needs_native = redescribe(faulty(), needs=("autograd",))

    finished = run(needs_native, samples / "tiny_model.ptl", "--device", "host")

    rows = [re.split(r"  +", line.strip()) for line in finished.stdout.splitlines()]
    assert rows[0] == ["host", "native"]
    assert rows[2:4] == [
        ["faulty", "cpu", "6 unsupported", "6 passed"],
        ["tiny_model", "xnnpack", "1 passed", "1 passed"],
    ]
    assert re.search(r"unsupported: faulty, all cases on host\n.*autograd.*--device native", finished.stdout)


def test_files_of_one_name_are_told_apart(faulty):
    faulty(name="a/same.ptl")
    faulty("wrong", name="b/same.ptl")

    finished = run("a", "b", "--junit", "report.xml")

    assert "wrong value: b/same.ptl::wrong" in finished.stdout
    names = [suite.get("name") for suite in ElementTree.parse("report.xml").getroot()]
    assert names == ["a/same.ptl on native", "b/same.ptl on native"]


def test_junit_has_every_outcome_and_survives_hostile_text(faulty):
    file = faulty("wrong", "raises", "crashes", name=os.fsdecode(b'<&"\xff.ptl'))
    redescribe(file, "raises", expected_failure=ExpectedFailure(HOSTILE))

    finished = run(file, "--junit", "new/report.xml")

    root = ElementTree.parse("new/report.xml").getroot()
    assert [root.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["6", "1", "1", "1"]
    marks = {case.get("name"): case[0] for case in root.iter("testcase") if len(case)}
    assert {name: (mark.tag, mark.get("type")) for name, mark in marks.items()} == {
        "wrong": ("failure", "wrong value"),
        "raises": ("skipped", "expected failure"),
        "crashes": ("error", "crashed"),
    }
    assert marks["raises"].get("message") == HOSTILE_AS_SHOWN
    assert HOSTILE_AS_SHOWN in finished.stdout


@pytest.mark.parametrize(("options", "counter"), [((), "skipped"), (("--strict",), "errors")])
def test_junit_follows_strict(faulty, options, counter):
    run(redescribe(faulty(), needs=("vulkan",)), "--junit", "report.xml", *options)

    assert ElementTree.parse("report.xml").getroot().get(counter) == "6"


@pytest.mark.parametrize(
    ("option", "value", "fragment"),
    [
        ("--junit", "faulty.ptl", "inputs"),
        ("--junit", ".", "is a folder"),
        ("--repro-dir", "faulty.ptl", "is a file"),
    ],
)
def test_a_bad_destination_is_refused_before_the_run(faulty, option, value, fragment):
    before = faulty().read_bytes()

    run("faulty.ptl", option, value).assert_refused(value, fragment)

    assert Path("faulty.ptl").read_bytes() == before


def test_a_closed_pipe_loses_no_file(faulty, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = "run", faulty("wrong"), "--device=native", "--junit=report.xml", "--repro-dir=repros"

    with started(*arguments, scratch=tmp_path / "scratch", stdout=writer) as process:
        os.close(writer)
        errors = process.communicate()[1]

    assert process.returncode == 141
    assert "Traceback" not in errors
    assert ElementTree.parse("report.xml").getroot().get("failures") == "1"
    assert len(records(tmp_path)) == len(list(tmp_path.glob("repros/*"))) == 1


def test_records_hold_what_json_printed_and_sort_by_time(faulty, tmp_path):
    file = faulty("wrong")

    printed = [run(file, "--json", "-k", case).json for case in ("wrong", "last", "first")]

    assert [to_document(load_run(record)) for record in records(tmp_path)] == printed
    assert [document["exit_status"] for document in printed] == [1, 0, 0]
    assert (tmp_path / ".assetgen" / ".gitignore").read_text() == "*\n"


def test_a_workspace_that_cannot_be_written_costs_only_the_record(faulty, tmp_path):
    (tmp_path / ".assetgen").write_text("in the way")

    finished = run(faulty())

    assert finished.status == 0
    assert "6 passed" in finished.stdout
    assert "not recorded" in finished.stderr


@pytest.fixture(scope="module")
def sound_record(native, samples, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    run(samples / "faults.ptl", "-k", "last", "--workspace", workspace)
    [record] = records(workspace)
    return record.read_text()


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "[" * 100_000,
        lambda text: json.dumps([text]),
        lambda text: text.replace('"outcome": "passed"', '"outcome": "fine"'),
        lambda text: text.replace('"case": "last"', '"case": [7]'),
        lambda text: text.replace('"format": 1', '"format": 2'),
    ],
)
def test_a_damaged_record_is_named(sound_record, tmp_path, damage):
    record = tmp_path / "damaged.json"
    record.write_text(damage(sound_record))

    with pytest.raises(InputError, match=record.name):
        load_run(record)
