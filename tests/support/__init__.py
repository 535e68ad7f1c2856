"""What several test files share."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support.commands", "support.lite", "support.own_models")

REPOSITORY = Path(__file__).parents[2]
SAMPLES = REPOSITORY / "assetgen" / "testing" / "modules" / "samples.py"
MODULES = REPOSITORY / "tests" / "modules"


def require(available, reason):
    """Skip where a user lacks something. CI installs everything, so there its absence is a failure."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
