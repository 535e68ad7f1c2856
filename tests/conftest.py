import os
from pathlib import Path

import pytest
from hypothesis import settings

from support import MODULES, require
from support.commands import assetgen

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _leave_the_users_cache_alone(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASSETGEN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ASSETGEN_MODULES", raising=False)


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
def samples(tmp_path_factory):
    """A folder with the small assets of tests/modules/samples.py."""
    folder = tmp_path_factory.mktemp("samples")
    names = ["kinds", "faults", "known_faults", "tiny_model"]
    finished = assetgen("generate", *names, "--module", MODULES / "samples.py", "--out", folder)
    assert finished.status == 0, finished.stdout
    return folder


@pytest.fixture(scope="session")
def built_catalogue(tmp_path_factory):
    """A workspace with every built-in asset. Tests must leave its assets as they are."""
    folder = tmp_path_factory.mktemp("catalogue")
    finished = assetgen("generate", "--workspace", folder)
    assert finished.status == 0, finished.stdout
    return folder
