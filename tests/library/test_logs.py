import logging
import re
from pathlib import Path

import pytest

from assetgen.system import logs
from assetgen.system.workers import WorkerError, start_worker
from support.commands import assetgen


def kept_log(message):
    return Path(re.search(r"Its whole log is in (.*?\.log)\.", message)[1]).read_text()


@pytest.mark.parametrize("words", [["-v", "run"], ["run", "--verbose"]])
def test_verbose_shows_each_child_with_its_status_and_time(samples, words):
    finished = assetgen(*words, samples / "faults.ptl", "--device", "host:/bin/false")

    assert re.search(
        r"\[(\d+)\] /bin/false \S+lite_runner.py .*\n.*\[\1\] false exited with status 1 after \d",
        finished.stderr,
    )
    assert logging.getLogger("assetgen").handlers == []


def test_every_command_takes_it():
    assert "--verbose" in assetgen("storage", "list", "--help").stdout
    assert "--verbose" in assetgen("setup", "torch", "--help").stdout


def test_a_dead_runner_leaves_its_whole_log(samples):
    Path("python").write_text("#!/bin/sh\nseq 10000; exit 9")
    Path("python").chmod(0o755)

    finished = assetgen("run", samples / "faults.ptl", "--device", "host:./python")

    assert kept_log(finished.stderr).split() == [str(number) for number in range(1, 10001)]


def test_a_crashed_case_names_its_log(faulty):
    [result] = assetgen("run", faulty("crashes"), "-k", "crashes", "--json").json["results"]

    assert "Segmentation fault" in kept_log(result["message"])


def test_a_dead_worker_leaves_its_whole_traceback():
    with pytest.raises(WorkerError) as error, start_worker("json:loads") as worker:
        worker.receive()

    assert re.search("(?s)Traceback.*in answer.*in loads.*TypeError", kept_log(str(error.value)))


def test_only_the_newest_logs_are_kept(monkeypatch):
    monkeypatch.setenv("ASSETGEN_CACHE", "cache")
    monkeypatch.setattr(logs, "_LOGS_KEPT", 3)

    files = [logs.keep_log("runner", b"") for _ in range(5)]

    assert [file.exists() for file in files] == [False, False, True, True, True]
