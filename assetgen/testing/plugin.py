"""pytest loads this in every session, so it only adds the options. `--assetgen` brings in the rest."""

import pytest

pytest.register_assert_rewrite("assetgen.testing.contract")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("assetgen", "PyTorch Mobile assets")
    group.addoption("--assetgen", action="store_true", help="Make each case of the stored assets a test.")
    group.addoption(
        "--assetgen-device",
        action="append",
        default=[],
        metavar="ID",
        help="Run them on this device. Repeatable. Default: those of assetgen.toml, or else host.",
    )
    group.addoption("--assetgen-strict", action="store_true", help="Fail unsupported cases too.")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("assetgen"):
        from assetgen.testing.collection import CaseTests

        config.addinivalue_line("markers", "assetgen: a case of a PyTorch Mobile asset")
        config.pluginmanager.register(CaseTests(config), "assetgen-cases")
    elif config.getoption("assetgen_device") or config.getoption("assetgen_strict"):
        raise pytest.UsageError("--assetgen-device and --assetgen-strict need --assetgen.")
