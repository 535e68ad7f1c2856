"""`assetgen.fix`"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from assetgen.api.arguments import AnyPath, Paths, Texts, as_path, as_paths, open_project
from assetgen.api.report import Report
from assetgen.compatibility.check import not_checked
from assetgen.compatibility.findings import Code
from assetgen.compatibility.messages import Compared, Failed, NotCompared
from assetgen.compatibility.profile import Profile
from assetgen.operations.check import choose_profiles
from assetgen.operations.fix import Fix, fix_model

_OUTCOMES = {Compared: "same", NotCompared: "not compared", Failed: "failed"}


@dataclass(frozen=True)
class FixReport(Fix, Report):
    profiles: tuple[Profile, ...]
    output: Path | None  # None unless it was written

    @property
    def exit_status(self) -> int:
        return 0 if self.is_written else 1

    @property
    def caveats(self) -> list[str]:
        """What was not checked, or must still hold, even if the repaired model fits."""
        needs_library = any(finding.code is Code.EXTERNAL_OPERATOR for finding in self.findings)
        library = ["only if the app loads the library named above"] if needs_library else []
        return [*dict.fromkeys(filter(None, map(not_checked, self.profiles))), *library]

    def to_dict(self) -> dict[str, Any]:
        return {
            "runtime": self.profiles[-1].name,
            "runtimes": [profile.name for profile in self.profiles],
            "output": self.output and str(self.output),
            "caveats": self.caveats,
            "steps": self.steps,
            "setbacks": self.setbacks,
            "findings": [asdict(finding) for finding in self.findings],
            "comparison": {"outcome": _OUTCOMES[type(self.comparison)], **asdict(self.comparison)},
        }


def fix(
    file: AnyPath,
    output: AnyPath,
    *,
    runtime: Texts = (),
    selected_ops: AnyPath | None = None,
    inputs: Paths = (),
) -> FixReport:
    """Repair the model in `file` so that it fits each runtime, and write the result to `output`.

    The original file is never changed. `output` is written only if the repaired model passes `check` and
    gives the same outputs as the original. The two are compared on `inputs` (one .npy file for each
    argument), or else on the model's bundled inputs. With neither, `output` is still written, and the report
    says that the outputs were not compared. `runtime` and `selected_ops` mean the same as for `check`.

    Returns a `FixReport` with the repair `steps`, the `findings` that remain, and the `comparison` of
    outputs. The report is `ok` only if `output` was written.
    """
    profiles = choose_profiles(open_project(runtimes=runtime).runtimes, as_path(selected_ops))
    done = fix_model(Path(file), Path(output), profiles[0], as_paths(inputs), also=profiles[1:])
    return FixReport(**vars(done), profiles=profiles, output=Path(output) if done.is_written else None)
