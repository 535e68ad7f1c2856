"""Generate, run and measure self-checking PyTorch Mobile test assets.

Each function here does the work of one command, and returns a report with `.ok` and `.to_json()`. `watch`
yields such reports. Bad input raises an `AssetgenError`. docs/python.md has examples.

Several functions share these arguments. If you leave one out, the project file (assetgen.toml) supplies it.

- `workspace` is the folder that holds the stored assets and the records of runs. If it has a project
  file, that file is used in place of the nearest one.
- `devices` are device ids, such as "host" or "adb:SERIAL".
- `modules` are Python files or folders that declare your own assets. `ASSETGEN_MODULES` may name them too.
- `builtin` says whether the assets that come with assetgen are included.
- `production` is a YAML file that lists the operators that real models use.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from assetgen.errors import AssetgenError as AssetgenError
from assetgen.errors import InputError as InputError
from assetgen.errors import UnavailableError as UnavailableError
from assetgen.released.hook import OldNameFinder

__version__ = "0.2.0"

# Each job's module, under `assetgen.jobs`. The imports below say the same to type checkers and editors.
_JOBS = {
    "add": "assets.add",
    "extract": "assets.extract",
    "generate": "assets.generate",
    "init": "assets.init",
    "list_assets": "assets.listing",
    "watch": "assets.watch",
    "audit": "coverage.audit",
    "measure_coverage": "coverage.measure",
    "production_import": "coverage.production",
    "production_scan": "coverage.production",
    "doctor": "devices.inventory",
    "list_devices": "devices.inventory",
    "setup_android": "devices.setup",
    "setup_android_sim": "devices.setup",
    "setup_arm64": "devices.setup",
    "setup_executorch": "devices.setup",
    "setup_ios": "devices.setup",
    "setup_iree": "devices.setup",
    "setup_mobile": "devices.setup",
    "setup_native": "devices.setup",
    "setup_torch": "devices.setup",
    "classify": "graphs.classify",
    "deps": "graphs.deps",
    "ir": "graphs.ir",
    "ir_diff": "graphs.ir",
    "oplist": "graphs.oplist",
    "check": "models.check",
    "compare": "models.compare",
    "fix": "models.fix",
    "inspect": "models.inspect",
    "layers": "models.layers",
    "optimize": "models.optimize",
    "results_diff": "results.diff",
    "results_list": "results.listing",
    "results_merge": "results.merge",
    "results_report": "results.report",
    "benchmark": "runs.benchmark",
    "port": "runs.port",
    "run": "runs.run",
    "runtime_list": "runtimes.catalogue",
    "runtime_show": "runtimes.catalogue",
    "runtime_derive": "runtimes.derive",
    "storage_diff": "storage.diff",
    "storage_import": "storage.importing",
    "storage_list": "storage.listing",
    "storage_merge": "storage.merge",
    "storage_prune": "storage.prune",
    "storage_restore": "storage.restore",
    "storage_verify": "storage.verify",
}

sys.meta_path.insert(0, OldNameFinder)

if TYPE_CHECKING:
    from assetgen.jobs.assets.add import add as add
    from assetgen.jobs.assets.extract import extract as extract
    from assetgen.jobs.assets.generate import generate as generate
    from assetgen.jobs.assets.init import init as init
    from assetgen.jobs.assets.listing import list_assets as list_assets
    from assetgen.jobs.assets.watch import watch as watch
    from assetgen.jobs.coverage.audit import audit as audit
    from assetgen.jobs.coverage.measure import measure_coverage as measure_coverage
    from assetgen.jobs.coverage.production import production_import as production_import
    from assetgen.jobs.coverage.production import production_scan as production_scan
    from assetgen.jobs.devices.inventory import doctor as doctor
    from assetgen.jobs.devices.inventory import list_devices as list_devices
    from assetgen.jobs.devices.setup import setup_android as setup_android
    from assetgen.jobs.devices.setup import setup_android_sim as setup_android_sim
    from assetgen.jobs.devices.setup import setup_arm64 as setup_arm64
    from assetgen.jobs.devices.setup import setup_executorch as setup_executorch
    from assetgen.jobs.devices.setup import setup_ios as setup_ios
    from assetgen.jobs.devices.setup import setup_iree as setup_iree
    from assetgen.jobs.devices.setup import setup_mobile as setup_mobile
    from assetgen.jobs.devices.setup import setup_native as setup_native
    from assetgen.jobs.devices.setup import setup_torch as setup_torch
    from assetgen.jobs.graphs.classify import classify as classify
    from assetgen.jobs.graphs.deps import deps as deps
    from assetgen.jobs.graphs.ir import ir as ir
    from assetgen.jobs.graphs.ir import ir_diff as ir_diff
    from assetgen.jobs.graphs.oplist import oplist as oplist
    from assetgen.jobs.models.check import check as check
    from assetgen.jobs.models.compare import compare as compare
    from assetgen.jobs.models.fix import fix as fix
    from assetgen.jobs.models.inspect import inspect as inspect
    from assetgen.jobs.models.layers import layers as layers
    from assetgen.jobs.models.optimize import optimize as optimize
    from assetgen.jobs.results.diff import results_diff as results_diff
    from assetgen.jobs.results.listing import results_list as results_list
    from assetgen.jobs.results.merge import results_merge as results_merge
    from assetgen.jobs.results.report import results_report as results_report
    from assetgen.jobs.runs.benchmark import benchmark as benchmark
    from assetgen.jobs.runs.port import port as port
    from assetgen.jobs.runs.run import run as run
    from assetgen.jobs.runtimes.catalogue import runtime_list as runtime_list
    from assetgen.jobs.runtimes.catalogue import runtime_show as runtime_show
    from assetgen.jobs.runtimes.derive import runtime_derive as runtime_derive
    from assetgen.jobs.storage.diff import storage_diff as storage_diff
    from assetgen.jobs.storage.importing import storage_import as storage_import
    from assetgen.jobs.storage.listing import storage_list as storage_list
    from assetgen.jobs.storage.merge import storage_merge as storage_merge
    from assetgen.jobs.storage.prune import storage_prune as storage_prune
    from assetgen.jobs.storage.restore import storage_restore as storage_restore
    from assetgen.jobs.storage.verify import storage_verify as storage_verify
else:
    __all__ = ["AssetgenError", "InputError", "UnavailableError", *_JOBS]

    def __getattr__(name: str) -> Any:
        """A function is imported when it is first used, so that importing assetgen takes no time."""
        if name not in _JOBS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        job = getattr(importlib.import_module(f"assetgen.jobs.{_JOBS[name]}"), name)
        return importlib.import_module("assetgen.jobs.argument_types").with_checked_types(job)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
