"""Times `check` on an Android project of 20,000 files. It exits with 1 on a miss."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import ASSETGEN, IMPORT_TORCH, Report, cost_of, in_turn

FILES = 20_000
EXPORT = "import sys, torch; torch.jit.script(torch.nn.ReLU())._save_for_lite_interpreter(sys.argv[1])"
# Half are sources, which are read whole. Of each other file, the start is read.
KINDS = {
    ".kt": b"fun work(count: Int) = count + 1\n" * 150,
    ".java": b"int work(int count) { return count + 1; }\n" * 150,
    ".xml": b"<resources/>\n" * 100,
    ".png": b"\x89PNG" + bytes(4000),
}


def main(project: Path) -> int:
    for index in range(FILES):
        suffix, content = list(KINDS.items())[index % len(KINDS)]
        file = project / "app/src/main" / f"package{index // 50}" / f"File{index}{suffix}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    (project / "app/build.gradle").write_text("implementation 'org.pytorch:pytorch_android_lite:1.13.1'")
    cost_of(sys.executable, "-c", EXPORT, project / "app/src/main/model.bin")

    costs = in_turn({"check": partial(cost_of, ASSETGEN, "check", project)})

    report = Report(costs[IMPORT_TORCH])
    report.time(f"check of an app of {FILES:,} files", costs["check"], 0.5)
    return int(report.misses > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
