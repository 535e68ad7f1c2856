"""A run as JUnit XML, for CI systems."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from assetgen.documents.text import first_line, printable
from assetgen.runs.results import Outcome, Result, Run, label_files

_COUNTERS = {"failure": "failures", "error": "errors", "skipped": "skipped"}
_FAILURES = (Outcome.WRONG_VALUE, Outcome.UNEXPECTED_PASS, Outcome.FLAKY)


def to_junit(run: Run) -> bytes:
    root = Element("testsuites", _totals(run.results, run.strict), name="assetgen", time=f"{run.seconds:.3f}")
    labels = label_files(result.file for result in run.results)
    for results in run.by_file():
        first = results[0]
        name = printable(f"{labels[first.file]} on {first.device}")
        seconds = sum(result.seconds or 0 for result in results)
        suite = SubElement(root, "testsuite", _totals(results, run.strict), name=name, time=f"{seconds:.6f}")
        properties = SubElement(suite, "properties")
        about = {"file": first.file, "runtime": first.runtime, "backend": first.backend}
        if first.abi:
            about["abi"] = first.abi
        if first.pool:
            about["pool"] = first.pool
        if driver := next((result.driver for result in results if result.driver), None):
            about["driver"] = driver
        for key, value in about.items():
            SubElement(properties, "property", name=key, value=printable(value))
        for result in results:
            _add_case(suite, name, result, run.strict)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _tag(result: Result, strict: bool) -> str | None:
    if result.outcome in (Outcome.PASSED, Outcome.RAN):
        return None
    if not result.outcome.fails(strict):
        return "skipped"
    return "failure" if result.outcome in _FAILURES else "error"


def _totals(results: Sequence[Result], strict: bool) -> dict[str, str]:
    tags = [_tag(result, strict) for result in results]
    return {"tests": str(len(tags)), **{name: str(tags.count(tag)) for tag, name in _COUNTERS.items()}}


def _add_case(suite: Element, class_name: str, result: Result, strict: bool) -> None:
    # JUnit has no state between passed and skipped, so the name says that nothing was compared.
    name = printable(result.case) + (" (ran; no output compared)" if result.outcome is Outcome.RAN else "")
    case = SubElement(suite, "testcase", name=name, classname=class_name, time=f"{result.seconds or 0:.6f}")
    if tag := _tag(result, strict):
        message = printable(result.message)
        SubElement(case, tag, type=result.outcome.value, message=first_line(message)).text = message
