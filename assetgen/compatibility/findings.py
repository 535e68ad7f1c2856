"""What a check reports."""

from dataclasses import dataclass
from enum import Enum


class Code(str, Enum):
    """Scripts depend on these values, so none is ever renamed or reused."""

    BYTECODE_VERSION = "bytecode-version"
    OPERATOR_VERSION = "operator-version"
    FLATBUFFER = "flatbuffer"
    DEBUG_FORMAT = "debug-format"
    DAMAGED_DEBUG = "damaged-debug"
    STRAY_ENTRY = "stray-entry"
    MISSING_RECORD = "missing-record"
    UNKNOWN_OPERATOR = "unknown-operator"
    EXTERNAL_OPERATOR = "external-operator"
    UNSELECTED_OPERATOR = "unselected-operator"
    UNSELECTED_CLASS = "unselected-class"
    UNSELECTED_DTYPE = "unselected-dtype"
    ARGUMENT_COUNT = "argument-count"
    MISSING_FEATURE = "missing-feature"
    UNKNOWN_CLASS = "unknown-class"
    UNKNOWN_DTYPE = "unknown-dtype"
    UNPARSABLE_TYPE = "unparsable-type"
    ENUM_VALUE = "enum-value"
    FOREIGN_DEVICE = "foreign-device"
    NO_GPU_KERNEL = "no-gpu-kernel"
    NO_KERNEL = "no-kernel"
    TRAINING_MODE = "training-mode"
    HOME_PATH = "home-path"
    JAVA_OUTPUT = "java-output"
    CHANNELS_LAST = "channels-last"
    WRONG_DTYPE = "wrong-dtype"
    WRONG_SHAPE = "wrong-shape"
    WRONG_FORM = "wrong-form"
    KNOWN_FAULT = "known-fault"
    RANDOM_OUTPUT = "random-output"
    NO_FORWARD = "no-forward"
    DUPLICATE_WEIGHTS = "duplicate-weights"
    WRONG_LOADER = "wrong-loader"
    STALE_COPY = "stale-copy"
    PAGE_SIZE = "page-size"
    UNKNOWN_VERSION = "unknown-version"
    TWO_LIBRARIES = "two-libraries"
    NO_KEEP_RULES = "no-keep-rules"
    MISSING_ABI = "missing-abi"
    NOT_READ = "not-read"


# These never make a call fail.
ADVISORY = (
    Code.CHANNELS_LAST,
    Code.TRAINING_MODE,
    Code.HOME_PATH,
    Code.RANDOM_OUTPUT,
    Code.NO_FORWARD,
    Code.DUPLICATE_WEIGHTS,
)


class Severity(str, Enum):
    ERROR = "error"  # the file will not load, or a method will fail whatever its inputs
    WARNING = "warning"


@dataclass(frozen=True)
class Finding:
    code: Code
    severity: Severity
    message: str
    remedy: str
    method: str | None = None
    case: str | None = None  # in an asset, the case that the method belongs to
    source: str | None = None  # `file:line`
    operator: str | None = None  # the one at fault, if the finding is about a call
    feature: str | None = None  # the library that this operator needs and the runtime lacks, such as "lapack"
    trait: str | None = None  # of the argument on which a known fault depends, such as "float16"
    is_avoidable: bool = False  # an operator that the runtime lacks is called only inside a branch
    fixable: str = "no"  # whether `fix` can cure it: "yes", "perhaps" or "no"

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    @property
    def place(self) -> str:
        owner = f"case {self.case}" if self.case else self.method
        return " at ".join(filter(None, [owner, self.source]))

    def __str__(self) -> str:
        return f"{self.message} {self.remedy} [{self.code.value}]"
