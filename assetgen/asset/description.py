"""What an asset says about itself, in its extra file `assetgen.json`."""

import json
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import get_args

from assetgen.asset.layout import AssetLayout, FailingOutcome
from assetgen.documents.json_files import lay_out, parse
from assetgen.errors import FormatError

FORMAT_VERSION = 1
EXTRA_FILE = "assetgen.json"

PLATFORMS = ("android", "ios", "desktop")
MOBILE_PLATFORMS = ("android", "ios")
NEEDS = ("autograd", "lapack", "vulkan", "xnnpack")
ENGINES = ("qnnpack", "fbgemm", "onednn", "x86")
MOBILE_ENGINE = "qnnpack"
FULL = "+full"  # ends the name of a runtime that compiles a model's source, and ignores its bytecode

# The root module's list of the cases that `self_check` runs.
CHECKED_CASES_ATTRIBUTE = "checked_cases"
# The method of a case that is declared as `forward`, which then only calls it. For a call to a method
# named `forward`, torch would export the `forward` of every submodule, and phones would load them all.
MODEL_METHOD = "run_model"

# The routines that all cases with the same types share.
SHARED_ROUTINE = re.compile(r"_(copy|collect)_\d+")
_PLUMBING = re.compile(
    rf"self_check|{SHARED_ROUTINE.pattern}|(arguments|outputs)_.*|get_\w*bundled_inputs\w*"
)


def is_plumbing(name: str) -> bool:
    """Whether a method of this name only carries values between a case, `collect` and `compare`."""
    return bool(_PLUMBING.fullmatch(name))


def is_reserved_method(name: str) -> bool:
    """Whether an asset may need this name for a method of its own."""
    return is_plumbing(name) or name in ("collect", "compare", MODEL_METHOD) or name.startswith("case_")


def released_runtime(runtime: str) -> str:
    """The published runtime that a build stands for.

    What follows a `+` describes the build, and a lite build on Linux has Android's configuration.
    """
    return re.sub(r"^lite-", "android-", runtime.partition("+")[0])


@dataclass(frozen=True)
class ExpectedFailure:
    """A known fault of some runtimes. `on` is a glob over runtime names such as `torch-2.1.0`."""

    reason: str
    on: str = "*"
    outcome: FailingOutcome | None = None  # the only one that it excuses

    def __post_init__(self) -> None:
        if self.outcome not in (None, *get_args(FailingOutcome)):
            known = ", ".join(map(repr, get_args(FailingOutcome)))
            raise ValueError(f"An expected failure's outcome is one of {known}, not {self.outcome!r}.")

    def applies_to(self, runtime: str) -> bool:
        released = released_runtime(runtime)
        names = (runtime, released, released + FULL) if runtime.endswith(FULL) else (runtime, released)
        return any(fnmatchcase(name, self.on) for name in names)


@dataclass(frozen=True)
class CaseDescription:
    name: str
    method: str  # holds the case's own code and nothing else
    targets: tuple[str, ...]
    source: str
    expected_failure: ExpectedFailure | None = None
    changes_inputs: bool = False
    raises: str | None = None  # text that its error must contain; such a case has no expected output
    unchecked: tuple[str, ...] = ()  # the targets for which a wrong kernel would pass
    not_in_source: tuple[str, ...] = ()  # the targets that only the bytecode runs

    @property
    def is_self_checked(self) -> bool:
        """TorchScript cannot catch an error, so `self_check` leaves out the cases that may raise one."""
        return self.expected_failure is None and self.raises is None

    def is_expected_to_fail(self, runtime: str) -> bool:
        return self.expected_failure is not None and self.expected_failure.applies_to(runtime)

    @property
    def arguments_method(self) -> str:
        """Returns a fresh copy of the stored inputs, as a tuple. A case without inputs has none."""
        return f"arguments_{self.name}"

    @property
    def outputs_method(self) -> str:
        """Calls `method` on the stored inputs, and returns the result in a form that crosses JNI."""
        return f"outputs_{self.name}"

    @property
    def inputs_attribute(self) -> str:
        return f"inputs_{self.name}"

    def input_attribute(self, index: int) -> str:
        """Holds one of the inputs too, in an asset that does not check itself."""
        return f"input{index}_{self.name}"

    @property
    def expected_attribute(self) -> str:
        return f"expected_{self.name}"

    @property
    def module_attribute(self) -> str:
        return f"module_{self.method}"


@dataclass(frozen=True)
class AssetDescription:
    name: str
    platforms: tuple[str, ...]
    needs: tuple[str, ...]
    engine: str
    torch: str
    cases: tuple[CaseDescription, ...]
    seal: str = ""  # digest of the bytecode and data with which the cases were proven
    checks_itself: bool = True  # false if it has no checking code, so that only a host can judge its outputs

    @property
    def proven_cases(self) -> tuple[CaseDescription, ...]:
        """The cases that the build saw pass and execute their targets.

        There are none in an asset that needs autograd or Vulkan, since the build cannot run it as it is.
        """
        if {"autograd", "vulkan"} & set(self.needs):
            return ()
        return tuple(case for case in self.cases if not case.is_expected_to_fail(f"torch-{self.torch}"))

    def to_json(self) -> bytes:
        return json.dumps({"format": FORMAT_VERSION, **lay_out(self, AssetLayout)}, indent=1).encode()

    @classmethod
    def from_json(cls, data: bytes) -> "AssetDescription":
        try:
            fields = json.loads(data)
            if fields["format"] != FORMAT_VERSION:
                raise FormatError(
                    f"it is in asset format {fields['format']}, and this release reads {FORMAT_VERSION}; "
                    "upgrade assetgen"
                )
            return parse(parse(fields, AssetLayout), cls)
        except (KeyError, RecursionError, TypeError, ValueError) as error:
            raise FormatError(f"its {EXTRA_FILE} is malformed; generate it again") from error
