"""Prints the `faults` of a runtime profile: `derive_known_faults.py RESULTS.json`.

The file is the output of `assetgen run conformance --device DEVICE --json`. An operator is listed with a
dtype if a case of it alone failed for want of that kernel, and none that compares values passed.
"""

import json
import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

from assetgen.asset.description import CaseDescription
from assetgen.asset.file import AssetFile
from assetgen.ptl.model import Model

_NO_KERNEL = re.compile(r"not implemented for|Expected floating point type for result")
_DTYPE_IN_NAME = re.compile(r"_((?:float|complex|u?int)\d+|bool)_\d+")


@cache
def cases_in(file: str) -> dict[str, CaseDescription]:
    asset = AssetFile.of(Model(Path(file).read_bytes()))
    return {case.name: case for case in asset.description.cases} if asset else {}


def main(results: Path) -> None:
    failed: dict[str, set[str]] = defaultdict(set)
    passed: dict[str, set[str]] = defaultdict(set)
    for result in json.loads(results.read_text())["results"]:
        case, dtype = cases_in(result["file"])[result["case"]], _DTYPE_IN_NAME.findall(result["case"])[-1]
        if len(case.targets) == 1 and _NO_KERNEL.search(result["message"]):
            failed[case.targets[0]].add(dtype)
        elif len(case.targets) == 1 and result["outcome"] == "passed" and not case.unchecked:
            passed[case.targets[0]].add(dtype)
    lines = [
        " ".join([name, *sorted(left)]) for name in sorted(failed) if (left := failed[name] - passed[name])
    ]
    print(json.dumps(lines, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
