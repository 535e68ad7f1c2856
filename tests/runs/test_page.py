"""The HTML report, in real Chromium."""

import shlex
from pathlib import Path

import pytest

from assetgen.runs.results import Contrast
from support import require
from support.browser import chromium_path, open_chromium
from support.commands import assetgen
from support.nightly import result, write_run

pytestmark = pytest.mark.slow

HOSTILE = "</script></pre>\"'><img src=x onerror=alert(1)><!-- {{7*7}} &amp; $(id)"


@pytest.fixture(scope="module")
def browser():
    require(chromium_path(), "Chromium is not installed")
    with open_chromium() as browser:
        yield browser


@pytest.fixture
def report(browser):
    """Opens the report on some runs. It must raise no error, and ask for nothing but itself."""
    contexts, faults = [], []

    def open_report(*runs, **options):
        assert assetgen("results", "report", *runs, "--html", "report.html").status == 0
        address = Path("report.html").absolute().as_uri()
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        for event in ("pageerror", "console", "dialog"):
            page.on(event, faults.append)
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        if options.get("java_script_enabled", True):
            page.wait_for_selector("#filter")
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def nights():
    wrong = {
        "message": "1 of 4 values differ",
        "values": (Contrast("tensor 0 [2]", "0.5", "0.75", True),),
        "log": "E/driver: too hot",
    }
    steady = [result("abs"), result("abs", device="tablet"), result("conv", asset="nets")]
    return [
        write_run("1.json", *steady, result("sin"), result("cos", "crashed", device="tablet")),
        write_run("2.json", *steady, result("sin", "wrong value", **wrong), result("cos", device="tablet")),
    ]


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def test_it_has_the_changes_first_and_then_the_matrix_the_failures_and_the_trends(report, nights):
    page = report(*reversed(nights))

    assert [text.split()[0] for text in texts(page, "h2")] == [
        "Changes",
        "Assets",
        "Failures",
        "Coverage",
        "Trends",
    ]
    assert texts(page, "#changes li") == [
        "newly failing ops::sin phone passed -> wrong value; same file and runtime",
        "fixed ops::cos tablet crashed -> passed; same file and runtime",
    ]
    assert texts(page, "#matrix tbody tr") == [
        "ops 1 passed 1 wrong value 2 passed",
        "nets 1 passed no result",
    ]
    assert "none of the files that ran is on this machine" in texts(page, "#coverage")[0]
    counts = [title.rpartition(": ")[2] for title in page.locator("figure title").all_text_contents()]
    assert counts[:4] == ["0 failed", "1 failed", "3 passed", "2 passed"]

    page.click("#changes li button")

    [failure] = texts(page, "#cases li")
    for part in (
        "tensor 0 [2] 0.5 0.75",
        "too hot",
        "assetgen run ./assets/android/ops.ptl -k ::sin --device phone",
    ):
        assert part in failure


def test_it_can_be_filtered_and_read_with_the_keyboard_alone(report, nights):
    page = report(*nights)
    keys = page.keyboard

    keys.press("/")
    keys.type("ABS")
    assert texts(page, "#cases li") == ["passed ops::abs phone", "passed ops::abs tablet"]
    assert (texts(page, "#changes li"), texts(page, "#matrix tbody th")) == ([], ["ops"])
    keys.press("Tab")
    keys.type("tablet")
    assert texts(page, "#cases li") == ["passed ops::abs tablet"]

    keys.press("Escape")
    while page.evaluate("document.activeElement.tagName") != "SUMMARY":
        keys.press("Tab")
    assert not page.is_visible("#cases .command")
    keys.press("Enter")
    assert page.is_visible("#cases .command")


@pytest.mark.parametrize(("system", "other"), [("light", "dark"), ("dark", "light")])
def test_it_takes_the_systems_theme_and_can_switch(report, nights, system, other):
    papers = {"light": "rgb(255, 255, 255)", "dark": "rgb(20, 23, 28)"}
    page = report(*nights, color_scheme=system)

    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == papers[system]
    page.click("#theme")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == papers[other]


@pytest.mark.parametrize("has_scripts", [True, False])
def test_hostile_names_stay_text_and_fit_a_phone(report, has_scripts):
    names = {
        "asset": HOSTILE,
        "device": HOSTILE,
        "runtime": HOSTILE,
        "file": f"{HOSTILE.replace('/', '')}.ptl",
    }
    details = {
        "message": f"{HOSTILE}\x1b[2J{'x' * 300}",
        "log": HOSTILE,
        "source": HOSTILE,
        "driver": HOSTILE,
    }
    values = (Contrast(HOSTILE, HOSTILE, HOSTILE, True),)
    before = write_run("1.json", result(HOSTILE, **names), label=HOSTILE, commit=HOSTILE)
    failure = result(HOSTILE, "wrong value", values=values, **names, **details)
    after = write_run("2.json", failure, label=HOSTILE, lost_devices={HOSTILE: HOSTILE})

    page = report(before, after, viewport={"width": 360, "height": 700}, java_script_enabled=has_scripts)
    page.click("#changes li button" if has_scripts else "#cases summary")

    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert HOSTILE in page.title()
    assert texts(page, "#cases td") == [HOSTILE] * 3
    assert texts(page, "#cases pre")[0].startswith(f"{HOSTILE}\\x1b[2J")
    assert shlex.split(page.inner_text("#cases .command"))[-2:] == ["--device", HOSTILE]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_fifty_thousand_failures_make_a_small_page_in_which_each_can_be_found(report):
    def night(name, outcome):
        return write_run(
            name,
            *(
                result(
                    f"case{n}",
                    outcome,
                    asset=f"ops{n // 100}",
                    message=f"It is off by {n**7:x}",
                    log=f"{n**40:x}",
                )
                for n in range(50_000)
            ),
        )

    page = report(night("1.json", "passed"), night("2.json", "wrong value"))

    assert Path("report.html").stat().st_size < 5e6
    assert texts(page, "#cases .count span") == ["50 of 50,000 shown"]
    assert "listed without their details" in page.inner_text("#cases .note")
    page.click("#cases .more")
    assert page.locator("#cases li").count() == 250
    page.fill("#text", "case49999")
    assert texts(page, "#cases li") == ["wrong value ops499::case49999 phone"]
