"""Measures `results` on large runs, and the report's page in Chromium. It exits with 1 on a miss.

The records are made up, in the size and form of real ones, since their values do not affect the time.
"""

import hashlib
import os
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from assetgen.project.workspace import Workspace
from assetgen.runs.record import dump_run, save_run
from assetgen.runs.results import Contrast, Outcome, Result, Run
from benchmarks.timing import ASSETGEN, IMPORT_TORCH, Cost, Report, cost_of, in_turn

CONFORMANCE_CASES = 11_163
ANDROID_CASES = 1_200
RECORDS = 2000
PAGE_RESULTS = 50_000


def night(number: int, cases: int, *, devices: int = 1, failing: float = 0.0) -> Run:
    """A later night fails in no case that an earlier one passed, if `failing` is no greater."""
    draws, results = random.Random(0), []
    for device in range(devices):
        for index in range(cases):
            asset = f"conformance_{index // 113}"
            result = Result(
                asset,
                f"operator_{draws.getrandbits(24):x}_float32_{index}",
                Outcome.PASSED,
                f"adb:phone{device}",
                "android-1.13.1+full",
                "cpu",
                f".assetgen/conformance/{asset}.ptl",
                hashlib.sha256(asset.encode()).hexdigest(),
                source=f"conformance.py:{index}",
                seconds=draws.random() / 1000,
                worst_error=draws.random() / 1e6,
            )
            values = tuple(
                Contrast(f"tensor 0 [{n}]", f"{draws.random():.7f}", f"{draws.random():.7f}", True)
                for n in range(8)
            )
            if draws.random() < failing:
                message = f"tensor 0: 8 of 35 values differ; the worst is {values[0].actual}"
                result = replace(result, outcome=Outcome.WRONG_VALUE, message=message, values=values)
            results.append(result)
    started = datetime(2026, 1, 1, tzinfo=timezone.utc) + timedelta(days=number)
    return Run(started, 60.0, False, tuple(results))


def write_nights(folder: Path, *nights: Run) -> list[Path]:
    files = [folder / f"{len(run.results)}-{run.id}.json" for run in nights]
    for file, run in zip(files, nights, strict=True):
        file.write_text(dump_run(run))
    return files


def many_records(root: Path, *, is_old: bool) -> Callable[[], Cost]:
    """An earlier release did not list the devices at the top, so each of its records has to be read once."""
    record = save_run(night(0, ANDROID_CASES), Workspace(root))
    if is_old:
        record.write_text(record.read_text().replace('"devices"', '"unread"', 1))
    for number in range(RECORDS - 1):
        os.link(record, record.with_name(f"{number}.json"))
    return partial(cost_of, ASSETGEN, "results", "list", "--workspace", root)


def open_and_search(browser: Browser, file: Path) -> Cost:
    with browser.new_context() as context:
        page = context.new_page()
        start = time.perf_counter()
        page.goto(file.as_uri())
        page.fill("#text", "float32_12499")  # it waits until the page has shown its filter
        assert page.locator("#cases li").count() == 4
        return Cost(time.perf_counter() - start, 0)


def main(scratch: Path) -> int:
    os.environ["ASSETGEN_CACHE"] = str(scratch / "cache")
    listing, old_listing = (
        many_records(scratch / "new", is_old=False),
        many_records(scratch / "old", is_old=True),
    )
    print(f"The first list of an earlier release's records takes {old_listing().seconds:.1f} s.")

    pair = write_nights(
        scratch, *(night(n, CONFORMANCE_CASES, failing=share) for n, share in enumerate((0.03, 0.02)))
    )
    nights = (night(n, PAGE_RESULTS // 4, devices=4, failing=share) for n, share in enumerate((0.02, 0.05)))
    page = scratch / "report.html"
    writing = cost_of(ASSETGEN, "results", "report", *write_nights(scratch, *nights), "--html", page)
    print(f"Writing the report of {PAGE_RESULTS:,} results takes {writing.seconds:.1f} s.")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        costs = in_turn(
            {
                "diff": partial(cost_of, ASSETGEN, "results", "diff", *pair),
                "list": listing,
                "old list": old_listing,
                "page": partial(open_and_search, browser, page),
            }
        )
    report = Report(costs[IMPORT_TORCH])
    report.time(f"results diff of two runs of {CONFORMANCE_CASES:,} cases", costs["diff"], 0.5)
    report.time(f"results list of {RECORDS:,} records", costs["list"], 0.5)
    report.time("the same for an earlier release's, from the second time", costs["old list"], 0.5)
    report.time(f"opening and searching a page of {PAGE_RESULTS:,} results", costs["page"], 1)
    report.at_most("the size of that page", page.stat().st_size / 1e6, 5, "MB")
    return int(report.misses > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
