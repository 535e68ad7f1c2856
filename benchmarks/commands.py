"""Times the commands of a maintainer's day, on the built-in catalogue. It exits with 1 on a miss."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from assetgen.project.catalogue import find_assets
from benchmarks.timing import ASSETGEN, IMPORT_TORCH, Cost, Report, cost_of, in_turn

EDITED = "reduction_ops"  # of middling size
NOT_UPSTREAMS = ("autograd_ops", "fbgemm_ops", "lapack_ops", "vulkan_ops", "xnnpack_ops")


def main(scratch: Path) -> int:
    os.environ["ASSETGEN_CACHE"] = str(scratch / "cache")
    catalogue, stored = find_assets(), ("--workspace", scratch / "stored")
    operator_assets = [name for name in catalogue if name.endswith("_ops")]
    upstreams = [name for name in operator_assets if name not in NOT_UPSTREAMS]
    cold_set = [*upstreams, "android_api_module", "mobilenet_v2"]
    built = json.loads(subprocess.check_output([ASSETGEN, "generate", *stored, "--json"]))["assets"]
    cases = {asset["name"]: asset["cases"] for asset in built}

    def build_cold() -> Cost:
        shutil.rmtree(scratch / "cold", ignore_errors=True)
        return cost_of(ASSETGEN, "generate", *cold_set, "--no-cache", "--workspace", scratch / "cold")

    module, edited = scratch / "edited.py", ("--workspace", scratch / "edited")
    module.write_text(catalogue[EDITED].file.read_text().replace(f'"{EDITED}"', '"edited"'))

    def build_edited() -> Cost:
        source = module.read_text()
        row = '{"aten::neg": lambda x: -x}, inputs=lambda: [torch.randn(3)]'
        module.write_text(f'{source}asset.table({row}, suffix="{len(source)}")\n')
        return cost_of(ASSETGEN, "generate", "edited", "--module", module, *edited)

    quick = ("generate android", "--help", "list", "coverage", "storage verify")
    costs = in_turn(
        {
            "cold": build_cold,
            "build edited": build_edited,
            "run edited": lambda: cost_of(ASSETGEN, "run", *edited),
            "run": lambda: cost_of(ASSETGEN, "run", *operator_assets, *stored),
            **{name: partial(cost_of, ASSETGEN, *stored, *name.split()) for name in quick},
        }
    )

    report = Report()
    ratio = {name: cost.seconds / costs[IMPORT_TORCH].seconds for name, cost in costs.items()}
    cold_cases, run_cases = (sum(cases[name] for name in names) for names in (cold_set, operator_assets))
    report.at_most(f"Cold build of {len(cold_set)} assets, {cold_cases} cases", ratio["cold"], 3.5, "T")
    report.at_most("  its largest process", costs["cold"].peak_bytes / 1e9, 1.2, "GB")
    edit_loop = ratio["build edited"] + ratio["run edited"]
    report.at_most(
        f"{EDITED} edited: generate ({ratio['build edited']:.2f} T), then run", edit_loop, 1.5, "T"
    )
    report.at_most(
        f"run of {len(operator_assets)} operator assets, {run_cases} cases", ratio["run"], 1.5, "T"
    )
    for name in quick:
        report.at_most(name, ratio[name], 0.15, "T")
    return int(report.misses > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
