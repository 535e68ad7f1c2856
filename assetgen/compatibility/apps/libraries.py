"""What a compiled PyTorch library says about itself: its release, and the pages that it is aligned for."""

import io
import re
from collections.abc import Iterator

from assetgen.compatibility.apps.dependency import Dependency
from assetgen.compatibility.findings import Code, Finding, Severity

ANDROID_LIBRARY = re.compile(r"(?:^|/)libpytorch_jni(_lite)?\.so$")
MACH_O = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")

# A library has no version in it, but it has its operators' schemas. Each of these came with that release.
_FIRST_IN = {
    "2.1.0": b"_is_all_true(Tensor ",
    "1.13": b"special_airy_ai(Tensor ",
    "1.12": b"diagonal_copy(Tensor ",
    "1.11.0": b"fft_ihfftn(Tensor ",
    "1.10.0": b"special_sinc(Tensor ",
    "1.9.0": b"special_entr(Tensor ",
}
_IN_EVERY_RELEASE = b"_convolution(Tensor "
_ONLY_IN_THE_FULL_LIBRARY = b"aten::__interpolate("
_PAGE = 16 * 1024


def identify(library: bytes, source: str, platform: str) -> Dependency | None:
    """None for an iOS binary with no PyTorch in it, which is also how an encrypted one looks."""
    has_schemas = _IN_EVERY_RELEASE in library
    if platform == "ios" and not has_schemas:
        return None
    is_full = _ONLY_IN_THE_FULL_LIBRARY in library if platform == "ios" else "_lite.so" not in source
    release = next((release for release, schema in _FIRST_IN.items() if schema in library), None)
    if release is None and not has_schemas:
        return Dependency(platform, None, is_full, source, "The library does not show its release.")
    doubt = "The release is inferred from the operators that the library names."
    return Dependency(platform, release or "1.8", is_full, source, doubt)


def check_alignment(library: bytes, source: str) -> Iterator[Finding]:
    # Imported here because it takes as long as checking a model.
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        elf = ELFFile(io.BytesIO(library))
        alignment = min((segment["p_align"] for segment in elf.iter_segments("PT_LOAD")), default=_PAGE)
        message = (
            f"It is aligned for {alignment // 1024} KB pages, so phones with 16 KB pages cannot load it."
        )
        if elf.elfclass == 32 or alignment >= _PAGE:  # such phones run only 64-bit code
            return
    except (ELFError, OverflowError, ValueError):
        message = "The library is no readable ELF file, so its alignment for 16 KB pages was not checked."
    remedy = "Build PyTorch with the linker flag `-Wl,-z,max-page-size=16384`."
    yield Finding(Code.PAGE_SIZE, Severity.WARNING, message, remedy, source=source)
