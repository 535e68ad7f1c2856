"""Each job gives the same report through its command and through its function."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

import assetgen
from assetgen.cli.commands import SUMMARIES
from assetgen.cli.main import cli
from assetgen.jobs.devices import setup
from assetgen.jobs.report import Report
from assetgen.system.cache import cache_folder
from support import MODULES, REPOSITORY, require
from support.commands import EXECUTABLE
from support.commands import assetgen as command

# These differ between any two calls.
CLOCKS = (
    "seconds",
    "milliseconds_before",
    "milliseconds_after",
    "started",
    "date",
    "per_second",
    "peak_bytes",
)


def row(line, function, *arguments, slow=False, **options):
    return pytest.param(line, function, arguments, options, id=function, marks=[pytest.mark.slow] * slow)


JOBS = [
    row("add net.ptl --name two --input x.npy", "add", "net.ptl", name="two", inputs="x.npy"),
    row("audit faults", "audit", "faults", slow=True),
    row("bench net --iterations 2 --warmup 0", "benchmark", "net", iterations=2, warmup=0),
    row("check ios net.ptl", "check", "ios", "net.ptl"),
    row("classify", "classify"),
    row("compare net@1 net", "compare", "net@1", "net"),
    row("coverage --fail-under 99", "measure_coverage", fail_under=99),
    row(
        "deps --op-dependency deps.yaml --base-ops aten::empty",
        "deps",
        op_dependency="deps.yaml",
        base_ops="aten::empty",
    ),
    row("devices", "list_devices"),
    row("doctor", "doctor"),
    row("extract net --name calls", "extract", "net", "calls"),
    row("fix net.ptl --output fixed.ptl", "fix", "net.ptl", "fixed.ptl"),
    row(
        "optimize net.ptl --for xnnpack --output fast.ptl --input x.npy",
        "optimize",
        "net.ptl",
        "fast.ptl",
        backend="xnnpack",
        inputs="x.npy",
        slow=True,
    ),
    row("generate faults", "generate", "faults"),
    row("inspect net", "inspect", "net"),
    row("ir faults --case wrong --dot --out graphs", "ir", "faults", cases="wrong", dot=True, out="graphs"),
    row("ir net@1 faults --diff", "ir_diff", "net@1", "faults"),
    row("layers net --against net@1", "layers", "net", against="net@1"),
    row("list", "list_assets"),
    row("oplist --why aten::linear", "oplist", why="aten::linear"),
    row("production import ops.txt --namespace mine", "production_import", "ops.txt", namespaces="mine"),
    row("production scan android", "production_scan", "android"),
    row("run faults -k wrong", "run", "faults", cases="wrong"),
    row(
        f"runtime derive {sys.executable} --output mine.json",
        "runtime_derive",
        sys.executable,
        "mine.json",
        slow=True,
    ),
    row("runtime list", "runtime_list"),
    row("runtime show ios-1.13.0", "runtime_show", "ios-1.13.0"),
    row("storage diff net", "storage_diff", "net"),
    row("storage import old --platform ios", "storage_import", "old", platforms="ios"),
    row("storage list net", "storage_list", "net"),
    row("storage prune --keep-days 0", "storage_prune", keep_days=0),
    row("storage restore net@1 --reason Undone", "storage_restore", "net@1", reason="Undone"),
    row("storage verify", "storage_verify"),
]
SETUPS = [
    row("setup android --full --version 1.13.1", "setup_android", full=True, version="1.13.1"),
    row("setup android-sim --abi arm64-v8a", "setup_android_sim", abi="arm64-v8a"),
    row("setup arm64", "setup_arm64"),
    row("setup executorch", "setup_executorch"),
    row("setup ios --libtorch pod", "setup_ios", "pod"),
    row("setup iree", "setup_iree"),
    row("setup mobile --libtorch build --release 1.13.1", "setup_mobile", libtorch="build", release="1.13.1"),
    row("setup native", "setup_native"),
    row("setup torch 2.1.0 --python other", "setup_torch", "2.1.0", python="other"),
]
RESULTS = [
    row("results diff a.json b.json", "results_diff", "a.json", "b.json"),
    row("results list", "results_list"),
    row("results merge a.json --output all.json", "results_merge", "a.json", output="all.json"),
    row("results report a.json b.json --html r.html", "results_report", "a.json", "b.json", html="r.html"),
]
WITH_TESTS_OF_THEIR_OWN = {"init", "port", "storage_merge", "watch"}


def without_clocks(document):
    if isinstance(document, dict):
        return {key: without_clocks(value) for key, value in document.items() if not key.endswith(CLOCKS)}
    return [without_clocks(item) for item in document] if isinstance(document, list) else document


def assert_same_report(line, function, *arguments, **options):
    """Each path starts from its own copy of the current folder, since a job may change it."""
    start = Path.cwd()
    copy = shutil.copytree(start, start.with_name(f"{start.name}-copy"))
    finished = command(*line.split(), "--json")
    os.chdir(copy)

    report = getattr(assetgen, function)(*arguments, **options)

    assert isinstance(report, Report)
    assert without_clocks(json.loads(report.to_json())) == without_clocks(finished.json)
    assert report.exit_status == finished.status
    return report


@pytest.mark.parametrize(("line", "function", "arguments", "options"), JOBS)
def test_a_command_prints_its_functions_report(project, line, function, arguments, options):
    report = assert_same_report(line, function, *arguments, **options)

    assert any(report.to_dict().values()) or function == "storage_verify"


@pytest.mark.parametrize(("line", "function", "arguments", "options"), RESULTS)
def test_a_results_command_prints_its_functions_report(project, line, function, arguments, options):
    Path("a.json").write_text(assetgen.run("faults").to_json())
    Path("b.json").write_text(assetgen.run("faults", cases="wrong").to_json())

    assert any(assert_same_report(line, function, *arguments, **options).to_dict().values())


def test_init():
    report = assert_same_report("init", "init")

    assert report.files == (Path("mobile_tests/my_ops.py"), Path("assetgen.toml"))


def test_storage_merge(project):
    def git(*words):
        subprocess.run(
            ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *words], capture_output=True
        )

    def commit():
        git("add", "--all")
        git("commit", "--message", "Change the assets")

    git("init", "--initial-branch", "main")
    commit()
    git("switch", "--create", "side")
    assetgen.storage_restore("net@1", reason="Theirs")
    commit()
    git("switch", "main")
    shutil.copy("net.ptl", "old/net.ptl")
    assetgen.storage_import("old", reason="Ours")
    commit()
    git("merge", "side")

    report = assert_same_report("storage merge", "storage_merge")

    assert {(kept.name, kept.was) for kept in report.kept} == {("net", 3)}


@pytest.mark.slow
def test_watch(project):
    with subprocess.Popen([EXECUTABLE, "watch", "faults", "--json"], stdout=subprocess.PIPE) as process:
        printed = json.loads(process.stdout.readline())
        process.terminate()
    shutil.rmtree(".assetgen/watch")

    with contextlib.closing(assetgen.watch("faults")) as rounds:
        first = next(rounds)

    assert first.ok
    assert without_clocks(json.loads(first.to_json())) == without_clocks(printed)


@pytest.mark.slow
def test_port(monkeypatch, tmp_path_factory):
    environments = Path(os.environ.get("ASSETGEN_TEST_CACHE", "")).absolute() / "port"
    require(environments.is_dir(), "`assetgen setup executorch` has not run in ASSETGEN_TEST_CACHE")
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path_factory.mktemp("cache")))
    (cache_folder() / "port").symlink_to(environments)
    monkeypatch.setenv("ASSETGEN_MODULES", str(MODULES / "portable.py"))
    assert assetgen.generate("portable").ok

    report = assert_same_report(
        "port portable --to executorch -k tanh", "port", "portable", to="executorch", cases="tanh"
    )

    assert report.results


@pytest.fixture
def builders(monkeypatch):
    """Stand-ins for the downloads and compilers, which each device's tests cover. They note each call."""
    calls = []
    runtime = SimpleNamespace(
        name="android-1.13.1+full", sha256="0" * 64, abis=["x86_64"], folder=Path("aar")
    )
    runner = SimpleNamespace(
        executable=Path("runner"), runtime="lite-1.13.1", architecture="arm64", torch_version="2.1.0"
    )
    simulator = SimpleNamespace(
        runtime=runtime, machine=SimpleNamespace(abi="arm64-v8a"), unserved_imports=[]
    )

    def stand_in(owner, name, result):
        def build(*arguments, **options):
            calls.append((name, [value for value in arguments if not callable(value)], options))
            return result

        monkeypatch.setattr(owner, name, build)

    stand_in(setup.android, "set_up_official", runtime)
    stand_in(setup, "set_up_simulator", simulator)
    stand_in(setup.arm64, "build_runner", Path("runner"))
    stand_in(setup.native, "build_runner", Path("runner"))
    stand_in(setup.ios, "build_runner", runner)
    stand_in(setup.mobile, "set_up_custom", runner)
    stand_in(setup, "install", Path("python"))
    stand_in(setup, "install_torch", Path("python"))
    monkeypatch.setattr(setup, "device_id", lambda machine: f"android-sim:{machine.abi}")
    return calls


@pytest.mark.parametrize(("line", "function", "arguments", "options"), SETUPS)
def test_a_setup_command_builds_what_its_function_builds(builders, line, function, arguments, options):
    assert assert_same_report(line, function, *arguments, **options).ok

    by_command, by_function = builders
    assert by_command == by_function


def test_every_command_and_every_function_is_compared_here():
    context, names = click.Context(cli), set()
    for name in cli.list_commands(context):
        subcommands = getattr(cli.get_command(context, name), "commands", [""])
        names |= {f"{name} {subcommand}".strip() for subcommand in subcommands}
    lines = [f"{job.values[0]} " for job in JOBS + RESULTS + SETUPS]
    uncompared = {name for name in names if not any(line.startswith(f"{name} ") for line in lines)}
    functions = {name for name in assetgen.__all__ if name.islower()}

    assert {name.replace(" ", "_") for name in uncompared} == WITH_TESTS_OF_THEIR_OWN | {"tui"}
    assert functions - {job.id for job in JOBS + RESULTS + SETUPS} == WITH_TESTS_OF_THEIR_OWN


def test_help_lists_every_command_with_the_first_line_of_its_own_help():
    modules = [file.stem for file in (REPOSITORY / "assetgen/cli/commands").glob("[!_]*.py")]
    shown = {name: summary for summaries in SUMMARIES.values() for name, summary in summaries.items()}

    assert shown == {name: cli.get_command(click.Context(cli), name).help.splitlines()[0] for name in modules}


def test_type_checkers_see_every_function():
    source = (REPOSITORY / "assetgen/__init__.py").read_text()

    assert [name for name in assetgen.__all__ if f"import {name} as {name}\n" not in source] == []
