"""One process that has imported torch, for front ends and jobs that start many workers."""

import contextlib

from assetgen.build.pool import SUPERVISOR
from assetgen.system import workers
from assetgen.system.warm_process import WarmProcess


def warm_torch() -> WarmProcess:
    """For builds, and for runs on `host`."""
    return WarmProcess([SUPERVISOR.partition(":")[0]])


def importing_torch_once() -> contextlib.AbstractContextManager[object]:
    """For a job that starts several workers. Its caller may have a warm process already."""
    return contextlib.nullcontext() if workers.forkers else warm_torch()
