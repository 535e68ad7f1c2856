"""`watch` and `generate --run`, and the warm process that they share with the terminal interface."""

import contextlib
import json
import os
import signal
from pathlib import Path

import pytest

import assetgen as library
from assetgen.devices.registry import open_devices
from assetgen.jobs.runs.run import run_files
from assetgen.system.warm_process import WarmProcess
from assetgen.system.workers import WorkerError, start_warm_worker
from support.commands import assetgen
from support.processes import processes_using, started, wait_until

pytestmark = pytest.mark.slow

MODULE = """
import torch
from assetgen.cases import Asset
{imports}
asset = Asset("{name}")
asset.table({{"aten::sin": lambda x: {code}}}, inputs=lambda: [torch.randn({size})])
"""
WORKER = """
import os
def serve(connection):
    connection.send((os.getppid(), {edition}))
    os._exit(connection.recv())
"""


def save(name, code="x.sin()", imports="", size="3"):
    Path("cases").mkdir(exist_ok=True)
    Path(f"cases/{name}.py").write_text(MODULE.format(name=name, code=code, imports=imports, size=size))


def verdicts(report):
    return {result.asset: result.outcome.value for result in report.run.results}


def test_a_link_to_the_modules_is_followed_when_it_is_pointed_elsewhere():
    save("first")
    Path("cases").rename("sound")
    save("first", code="x.cos()")
    Path("link").symlink_to("sound")
    with contextlib.closing(library.watch(modules="link", builtin=False)) as rounds:
        assert verdicts(next(rounds)) == {"first": "passed"}

        Path("new").symlink_to("cases")
        Path("new").replace("link")

        assert "has no aten::sin" in next(rounds).generation.failed[0].failures[0].message


def test_each_save_rebuilds_what_it_touched_with_the_bytes_of_a_cold_build():
    save("first")
    save("second", imports="from sizes import SIZE", size="SIZE")
    Path("cases/sizes.py").write_text("SIZE = 3")
    with contextlib.closing(library.watch(modules="cases", builtin=False)) as rounds:
        assert verdicts(next(rounds)) == {"first": "passed", "second": "passed"}

        Path("cases/sizes.py").write_text("SIZE = 4")
        assert verdicts(next(rounds)) == {"second": "passed"}

        Path("cases/first.py").write_text("asset = (")
        broken = next(rounds)
        assert (broken.exit_status, "first.py:1 is not valid Python" in str(broken.error)) == (2, True)

        save("first", code="x.cos()")
        failed = next(rounds)
        assert (failed.exit_status, failed.run) == (1, None)  # the file from before does not stand in
        assert "has no aten::sin" in failed.generation.failed[0].failures[0].message

        Path("cases/sizes.py").write_text("SIZE = 5")
        other = next(rounds)
        assert (verdicts(other), other.still_failing, other.ok) == ({"second": "passed"}, ("first",), False)

        save("first", code="(2 * x).sin()")
        assert verdicts(next(rounds)) == {"first": "passed"}

        Path("cases/draft.py").write_text("def")
        assert next(rounds).error
        Path("cases/draft.py").unlink()
        mended = next(rounds)
        assert (mended.ok, mended.generation) == (True, None)

        save("third")
        assert verdicts(next(rounds)) == {"third": "passed"}

    assert not Path("assets").exists()
    assert library.generate(modules="cases", builtin=False, out="cold", use_cache=False).ok
    for name in ("first", "second", "third"):
        assert Path(f".assetgen/watch/{name}.ptl").read_bytes() == Path(f"cold/{name}.ptl").read_bytes()


def test_a_save_after_a_crash_builds_again():
    save("first", imports="from sizes import SIZE", size="SIZE")
    Path("cases/sizes.py").write_text("SIZE = int(open('size.txt').read()) or __import__('os')._exit(9)")
    Path("size.txt").write_text("0")
    with contextlib.closing(library.watch(modules="cases", builtin=False)) as rounds:
        assert "exited with status 9" in next(rounds).generation.failed[0].failures[0].message

        Path("size.txt").write_text("3")
        assert verdicts(next(rounds)) == {"first": "passed"}


def test_the_command_prints_each_round_and_leaves_nothing_behind(tmp_path):
    save("first")
    scratch = tmp_path / "scratch"
    with started("watch", "first", "--module", "cases", "--json", scratch=scratch) as process:
        assert json.loads(process.stdout.readline())["run"]["outcomes"] == {"passed": 1}
        assert processes_using(scratch)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert (processes_using(scratch), list(scratch.iterdir())) == ([], [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["watch", "linear_opz"], "linear_ops"),
        (["watch", "linear_ops", "--device", "nonsense"], "nonsense"),
        (["generate", "linear_ops", "--run", "--device", "nonsense"], "nonsense"),
        (["generate", "linear_ops", "--run", "--dry-run"], "dry run"),
        (["generate", "linear_ops", "--device", "host"], "add --run"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_built(arguments, cause):
    assetgen(*arguments).assert_refused(cause)
    assert not list(Path().rglob("*.ptl"))


def test_generate_runs_what_it_built_and_fails_for_what_it_did_not():
    save("first")
    save("second", code="x.cos()")

    finished = assetgen("generate", "first", "second", "--module", "cases", "--run", "--json")

    assert [(row["asset"], row["outcome"]) for row in finished.json["run"]["results"]] == [
        ("first", "passed")
    ]
    assert finished.status == 1


def test_a_crash_in_a_forked_runner_costs_one_case(faulty):
    with WarmProcess(["torch"]), open_devices(["host"]) as devices:
        run = run_files([faulty("crashes")], devices)

    assert [result.case for result in run.results if result.outcome.value != "passed"] == ["crashes"]
    assert "was killed by SIG" in next(result.message for result in run.results if result.case == "crashes")


@pytest.fixture
def warm(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    Path("helper.py").write_text(WORKER.format(edition=1))
    with WarmProcess(["helper"]) as process:
        yield process


def test_a_fork_has_its_own_exit_status(warm):
    with start_warm_worker("helper:serve") as worker:
        assert worker.receive() == (warm.start().process.pid, 1)
        worker.send(7)
        with pytest.raises(WorkerError, match="exited with status 7"):
            worker.receive()


@pytest.mark.parametrize("mishap", ["upgraded", "killed"])
def test_a_warm_process_that_is_outdated_or_gone_is_not_used(warm, mishap):
    with start_warm_worker("helper:serve") as worker:
        server, _ = worker.receive()
    if mishap == "upgraded":
        Path("helper.py").write_text(WORKER.format(edition=22))
    else:
        os.kill(server, signal.SIGKILL)
        wait_until(warm.start().process.poll)

    with start_warm_worker("helper:serve") as worker:
        assert worker.receive() == (os.getpid(), 22 if mishap == "upgraded" else 1)


def test_a_warm_process_that_fails_to_start_is_not_used_where_descriptors_are_acknowledged(warm, monkeypatch):
    """As they are on macOS."""
    monkeypatch.setattr("multiprocessing.reduction.ACKNOWLEDGE", True, raising=False)

    with WarmProcess(["no_such_module"]), start_warm_worker("helper:serve") as worker:
        assert worker.receive() == (os.getpid(), 1)
