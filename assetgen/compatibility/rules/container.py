"""Faults of the file as a whole: its format, its version numbers and its debug records."""

import re
from collections.abc import Iterator

from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.ptl.source_paths import DEBUG_SUFFIX, STRING_TABLE

# The operators whose changes of meaning raised the operator version: caffe2/serialize/versions.h.
_CHANGED_IN_VERSION = {8: "aten::linspace", 9: "aten::logspace", 10: "aten::gelu"}
_HOME_FOLDER = re.compile(
    rb"(/home/[^/\0\n]+|/root|(?:[A-Za-z]:)?[/\\]Users[/\\][^/\\\0\n]+)[/\\][^\0\n]{0,400}?\.py"
)
_HOME_HINTS = (b"/home/", b"/root/", b"Users")


def check_archive(context: CheckContext) -> Iterator[Finding]:
    if strays := context.model.stray_entries:
        yield context.finding(
            Code.STRAY_ENTRY,
            f"The zip has {strays[0]!r} outside the model's folder, which torch refuses.",
            "Use the file as it was exported.",
        )
    if damaged := context.model.damaged_debug_records:
        yield context.finding(
            Code.DAMAGED_DEBUG,
            f"Its debug record {damaged[0]} is cut off or damaged, "
            "and a runtime that reads it cannot load the file.",
            "Copy or export the file again.",
        )


def check_versions(context: CheckContext) -> Iterator[Finding]:
    model, name, versions = context.model, context.profile.name, context.profile.versions
    if model.operator_version > versions.newest_operators:
        used = {operator.partition(".")[0] for operator in model.operators}
        newer = (op for version, op in _CHANGED_IN_VERSION.items() if version > versions.newest_operators)
        causes = " and ".join(operator for operator in newer if operator in used)
        yield context.finding(
            Code.OPERATOR_VERSION,
            f"The file has operator version {model.operator_version}{causes and f' because of {causes}'}, "
            f"and {name} reads up to {versions.newest_operators}.",
            "A backport does not help, though torch reports success. Use a newer runtime, "
            f"{causes and f'do without {causes}, '}or export with the runtime's own release of torch.",
        )
    if context.source or context.profile.is_full:
        return
    if model.is_flatbuffer and not context.profile.has("flatbuffer"):
        yield context.finding(
            Code.FLATBUFFER,
            f"The file is a flatbuffer, and {name} is built with that format switched off.",
            "Save it without `_use_flatbuffer`.",
        )
    elif not versions.oldest_bytecode <= model.bytecode_version <= versions.newest_bytecode:
        if model.bytecode_version < versions.oldest_bytecode:
            remedy = "Export it again."
        else:
            remedy = f"Backport it to bytecode {versions.newest_bytecode}."
        yield context.finding(
            Code.BYTECODE_VERSION,
            f"The file has bytecode {model.bytecode_version}, "
            f"and {name} reads {versions.oldest_bytecode} to {versions.newest_bytecode}.",
            remedy,
        )


def check_debug_format(context: CheckContext) -> Iterator[Finding]:
    if not context.profile.has("compact-debug") and any(
        STRING_TABLE.encode() in record[:64] for record in _debug_records(context)
    ):
        yield context.finding(
            Code.DEBUG_FORMAT,
            f"Its debug records have the layout of torch 1.12 and later, on which {context.profile.name} "
            'asserts ("Expected Tuple but got String"), even after a backport.',
            "Export with the runtime's own release of torch.",
        )


def check_home_paths(context: CheckContext) -> Iterator[Finding]:
    for record in _debug_records(context):
        if any(hint in record for hint in _HOME_HINTS) and (path := _HOME_FOLDER.search(record)):
            yield context.finding(
                Code.HOME_PATH,
                f"Its debug records name files under {path[1].decode(errors='replace')}, "
                "which anyone who has the app can read.",
                "Take the folders out before you ship the file.",
                severity=Severity.WARNING,
            )
            return


def _debug_records(context: CheckContext) -> Iterator[bytes]:
    records = context.model.records
    return (
        records[name]
        for name in records
        if name.endswith(DEBUG_SUFFIX) and name not in context.model.damaged_debug_records
    )
