"""One module for each command, named as the command is. It holds a Click `command`."""

# What `assetgen --help` shows. It repeats the first line of each command's help, since importing every
# command to read that line would make the help slow.
SUMMARIES = {
    "Check a model or an app": {
        "check": "Say whether models will run on a runtime, and if not, why not.",
        "inspect": "Show the versions, methods, operators and tensors of any lite or full TorchScript model.",
        "fix": "Repair a model for a runtime, into a new file.",
        "optimize": "Optimize a model for XNNPACK or Vulkan, and prove that its outputs stay the same.",
        "compare": "Run two models on the same inputs, and compare their outputs.",
        "layers": "Find the layer where a model goes wrong, or where its time goes.",
        "runtime": "List, show and derive the runtime profiles that `check` uses.",
    },
    "Make and store test assets": {
        "init": "Start a project here: write assetgen.toml and a first module.",
        "generate": "Build assets, and prove each on the lite interpreter.",
        "watch": "Build and run assets again whenever their source is saved.",
        "add": "Store a finished model as an asset, with its bytes untouched.",
        "extract": "Make an asset from the calls that a finished model really makes.",
        "list": "List the assets that can be generated.",
        "storage": "Look after the stored assets and their revisions.",
    },
    "Run them": {
        "run": "Run assets or any .ptl files, and check their outputs.",
        "results": "List, compare, merge and report on past runs.",
        "bench": "Time assets or any .ptl files, in eager PyTorch and on each device.",
        "port": "Run the cases on ExecuTorch or IREE, and say what would carry over.",
        "devices": "List the devices that this machine can see.",
        "setup": "Download or build what a device needs, into the user's cache.",
        "doctor": "Show what is usable, what is missing, and how to get it.",
    },
    "Measure what they cover": {
        "coverage": "Measure assets or any .ptl files against production operators.",
        "audit": "Find the wrong kernels that the assets would let through.",
        "production": "Make the operator list that coverage is measured against.",
    },
    "Look inside": {
        "tui": "Browse, run and regenerate the workspace's assets, or any .ptl files, in a terminal.",
        "ir": "Show the graphs of assets or any .ptl files.",
        "classify": "Group graphs of the same structure, and pick the longest of each class.",
        "deps": "Write which operators call which, for Bazel or Graphviz.",
        "oplist": "List the operators that a selective build needs for these models.",
    },
}
