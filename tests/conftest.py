import contextlib
import gc
import os
import shutil
import socket
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from hypothesis import settings

from assetgen.devices.android.runtime import current_runtime
from assetgen.devices.mobile.runner import require_runner
from assetgen.devices.registry import open_devices
from assetgen.jobs.warm_torch import warm_torch
from assetgen.system import workers
from assetgen.system.cache import cache_folder
from assetgen.system.custom_operators import use_libraries
from assetgen.testing.damage import with_faults
from support import SAMPLES, require
from support.android import copy_android_cache
from support.commands import assetgen
from support.zoo import Zoo

ANDROID_VARIABLES = ("ADB_", "ANDROID_", "ASSETGEN_ANDROID_", "ASSETGEN_EMULATOR_")
DEVICE_FIXTURES = {"android_cache", "arm64", "mobile", "native", "old_python", "sandbox"}
# The tests in these folders start each worker as a new process, as a command does. The others fork theirs.
COLD_FOLDERS = {"building", "cli", "devices", "docs", "porting", "runs", "tui"}

# The tests fill the cores already, and torch's idle threads spin.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)
gc.set_threshold(100_000)  # as the command does

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if DEVICE_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def _leave_the_users_cache_alone(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASSETGEN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _leave_the_users_phones_alone():
    """The adb server is at a port that this session holds and never listens on. None is started for it."""
    with socket.socket() as reserved, pytest.MonkeyPatch.context() as patch:
        reserved.bind(("127.0.0.1", 0))
        for name in [name for name in os.environ if name.startswith(ANDROID_VARIABLES)]:
            patch.delenv(name)
        patch.setenv("ANDROID_ADB_SERVER_HOST", "127.0.0.1")
        patch.setenv("ANDROID_ADB_SERVER_PORT", str(reserved.getsockname()[1]))
        yield


@pytest.fixture(scope="session", autouse=True)
def _leave_the_users_modules_out():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("ASSETGEN_MODULES", raising=False)
        yield


@pytest.fixture(scope="session")
def warm_process():
    with contextlib.closing(warm_torch()) as warm:
        warm.start()  # before a test changes the environment
        yield warm


@pytest.fixture(scope="module", autouse=True)
def _import_torch_once(request):
    """Importing it again for each worker would take longer than most tests."""
    folder = request.path.relative_to(Path(__file__).parent).parts[0]
    forkers = [] if folder in COLD_FOLDERS else [request.getfixturevalue("warm_process").fork]
    workers.forkers.extend(forkers)
    yield
    workers.forkers.clear()


@pytest.fixture(autouse=True)
def _forget_the_last_projects_libraries():
    use_libraries(())


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real_files():
    """Public models and operator lists; docs/development.md says what the folder holds."""
    folder = os.environ.get("ASSETGEN_TEST_DATA")
    require(folder, "ASSETGEN_TEST_DATA does not name the folder of real models")
    return Path(folder)


@pytest.fixture(scope="session")
def old_python():
    """A Python with torch 2.1.0, the release that the mobile runtimes stopped at."""
    python = os.environ.get("ASSETGEN_TEST_PYTHON_2_1")
    require(python, "ASSETGEN_TEST_PYTHON_2_1 does not name a Python with torch 2.1.0")
    return python


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """`shared_folder(name, fill)` is a folder that was filled once, however many xdist workers ask for it."""
    own = tmp_path_factory.getbasetemp()
    root = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def get(name, fill):
        folder, is_filled = root / name, root / f"{name}.filled"
        with FileLock(root / f"{name}.lock"):
            if not is_filled.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                is_filled.touch()
        return folder

    return get


@pytest.fixture(scope="session")
def samples(shared_folder):
    """A folder with the small assets of the device contract."""

    def generate(folder):
        names = ["kinds", "faults", "known_faults", "tiny_model"]
        finished = assetgen("generate", *names, "--module", SAMPLES, "--out", folder)
        assert finished.status == 0, finished.stdout

    return shared_folder("samples", generate)


@pytest.fixture(scope="session")
def built_catalogue(shared_folder):
    """A workspace with every built-in asset. Tests must leave its assets as they are."""

    def generate(folder):
        finished = assetgen("generate", "--workspace", folder)
        assert finished.status == 0, finished.stdout

    return shared_folder("catalogue", generate)


@pytest.fixture(scope="session")
def zoo(tmp_path_factory):
    return Zoo(tmp_path_factory.mktemp("zoo"))


@pytest.fixture
def faulty(samples, tmp_path):
    """Writes a copy of the `faults` sample in which the named cases fail."""

    def write(*cases, name="faulty.ptl"):
        file = tmp_path / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(with_faults((samples / "faults.ptl").read_bytes(), *cases))
        return file

    return write


@pytest.fixture(scope="session")
def native(shared_folder):
    """The real C++ runner, set up in the session's cache."""
    require("CXX" in os.environ or shutil.which("c++"), "there is no C++ compiler")

    def set_up(cache):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("ASSETGEN_CACHE", str(cache))
            finished = assetgen("setup", "native")
        assert finished.status == 0, finished.stderr

    shutil.copytree(shared_folder("native-cache", set_up), cache_folder(), dirs_exist_ok=True)
    with open_devices(["native"]) as [device]:
        yield device


def borrow_device(name):
    """Link what `assetgen setup NAME` made elsewhere into the session's cache. It is slow to repeat."""
    cache = os.environ.get("ASSETGEN_TEST_CACHE")
    require(cache, f"ASSETGEN_TEST_CACHE does not name a cache in which `assetgen setup {name}` has run")
    require(Path(cache, name).is_dir(), f"`assetgen setup {name}` has not run in ASSETGEN_TEST_CACHE")
    (cache_folder() / name).symlink_to(Path(cache, name).absolute())
    return open_devices([name])


@pytest.fixture(scope="session")
def mobile():
    """The real lite build of 1.13.1."""
    with borrow_device("mobile") as [device]:
        yield device


@pytest.fixture(scope="session")
def lite_build(mobile):
    return require_runner().libtorch


@pytest.fixture(scope="session")
def arm64():
    with borrow_device("arm64") as [device]:
        yield device


@pytest.fixture(scope="session")
def android_cache():
    """The folder in which `assetgen setup android-sim` has put PyTorch's published library, for both ABIs."""
    if os.environ.get("ASSETGEN_TEST_AAR_REFUSED"):
        pytest.skip("Maven refused PyTorch's Android library, so NOTHING ran on it")
    cache = os.environ.get("ASSETGEN_TEST_CACHE")
    require(cache, "ASSETGEN_TEST_CACHE does not name a cache in which `assetgen setup android-sim` has run")
    require(
        Path(cache, "android/sim").is_dir(), "`assetgen setup android-sim` has not run in ASSETGEN_TEST_CACHE"
    )
    return Path(cache, "android").absolute()


@pytest.fixture
def published_library(android_cache, tmp_path, monkeypatch):
    """A cache of this test's own, in which the published library is the Android runtime."""
    monkeypatch.setenv("ASSETGEN_CACHE", str(tmp_path / "cache"))
    copy_android_cache(android_cache, tmp_path / "cache/android")
    runtime = current_runtime()
    require(runtime.name == "android-1.13.1+full", "ASSETGEN_TEST_CACHE has another Android runtime set up")
    return runtime


@pytest.fixture
def android_sim(published_library):
    with open_devices(["android-sim"]) as [device]:
        yield device
