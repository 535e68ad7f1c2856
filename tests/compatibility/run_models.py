"""Loads and calls models on whichever torch starts it: `run_models.py JOB.json RESULTS.json`."""

import json
import os
import sys
from pathlib import Path

import torch
from torch.jit.mobile import _load_for_lite_interpreter


def argument(spec):
    return torch.tensor(spec["tensor"]) if isinstance(spec, dict) else spec


def runs(path, arguments):
    """In a process of its own, since a faulty model can crash the runtime."""
    if (child := os.fork()) == 0:
        try:
            module = _load_for_lite_interpreter(path)
            if arguments == "bundled":
                module(*module.run_method("get_all_bundled_inputs")[0])
            else:
                module(*map(argument, arguments))
        except BaseException:
            os._exit(1)
        os._exit(0)
    return os.waitpid(child, 0)[1] == 0


torch.set_num_threads(1)
torch.backends.quantized.engine = "qnnpack"
job = json.loads(Path(sys.argv[1]).read_text())
Path(sys.argv[2]).write_text(json.dumps({path: runs(path, arguments) for path, arguments in job.items()}))
