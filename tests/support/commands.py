"""Calling the command line."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from assetgen.cli.main import cli

EXECUTABLE = Path(sys.executable).parent / "assetgen"


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    def assert_refused(self, *fragments, status=2):
        """One clear line on stderr, and no result."""
        assert (self.status, self.stdout) == (status, "")
        assert len(self.stderr.splitlines()) == 1, self.stderr
        for fragment in fragments:
            assert str(fragment) in self.stderr


def assetgen(*arguments):
    """Run a command in this process. Its workers and runners are real ones."""
    result = CliRunner().invoke(cli, [str(argument) for argument in arguments], catch_exceptions=False)
    return Finished(result.exit_code, result.stdout, result.stderr)


def outcomes(finished):
    """Each case's outcome, from the output of `run --json`."""
    return {result["case"]: result["outcome"] for result in finished.json["results"]}
