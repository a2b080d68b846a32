"""The HTML report, as headless Chromium shows it."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from browser import Browser, chromium

HOSTILE = "</script><img src=x onerror=window.ran=1><!--'"
CHART = ".card canvas"
# How many of the first chart's pixels have the prediction's blue.
BLUE_PIXELS = f"""(canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    .data.filter((red, i, all) => i % 4 == 0 && all[i + 2] > red + 150 && all[i + 3] > 200).length
)(document.querySelector("{CHART}"))"""


def make_report(folder: Path, names: list[str], values: np.ndarray) -> Path:
    log, page = folder / "log.csv", folder / "report.html"
    np.savetxt(log, values, fmt="%.3f", delimiter=",", header=",".join(names), comments="")
    call = ["learn", log, "--horizons", "4,16,64", "--report", page]
    subprocess.run([sys.executable, "-m", "erelong", *call], check=True, capture_output=True)
    return page


@pytest.fixture(scope="module")
def browser(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    with chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture(scope="module")
def report(tmp_path_factory: pytest.TempPathFactory) -> Path:
    values = np.random.default_rng(1).normal(size=(2000, 3))
    values[:, 0] = 50 + 10 * np.sin(np.arange(2000) / 100) + 0.05 * values[:, 0]
    values[1200:1500, 2] += 15
    return make_report(tmp_path_factory.mktemp("report"), ["wave", HOSTILE, "faulty"], values)


@pytest.fixture
def page(browser: Browser, report: Path) -> Iterator[Browser]:
    browser.open(report)
    yield browser
    assert browser.seen("Runtime.exceptionThrown") + browser.seen("Log.entryAdded") == []
    assert len(browser.seen("Network.requestWillBeSent")) == 1


def numbers(text: str) -> list[float]:
    return [float(found.replace(",", "")) for found in re.findall(r"\d[\d,]*\.?\d*", text)]


def rows_in_view(page: Browser) -> list[float]:
    return numbers(page.texts("#in-view")[0])[:2]


def test_it_draws_the_prediction_and_reads_out_the_row_under_the_pointer(page: Browser) -> None:
    page.mouse("Moved", CHART)
    assert page.value(BLUE_PIXELS) > 300
    where, *lines = map(numbers, page.texts("#readout div"))
    wave = 50 + 10 * np.sin((where[0] - 1 + np.arange(200)) / 100)
    followed = np.average(wave[1:], weights=(15 / 16) ** np.arange(199))
    assert 900 < where[0] < 1100
    # The read-out is rounded to 0.1, and the noise is 0.05.
    assert lines[0][0] == pytest.approx(wave[0], abs=0.25)
    assert lines[3][0] == pytest.approx(followed, abs=0.15)


def test_dragging_the_wheel_and_the_buttons_zoom_and_reset(page: Browser) -> None:
    picture = f"document.querySelector('{CHART}').toDataURL()"
    assert rows_in_view(page) == [1, 2000]
    whole = page.value(picture)
    page.drag(CHART, 0.4, 0.6)
    first, last = rows_in_view(page)
    assert 700 < first < 800
    assert 1100 < last < 1250
    assert page.value(picture) != whole
    page.click("#zoom-in")
    assert np.ptp(rows_in_view(page)) == pytest.approx((last - first) / 2, abs=2)
    page.click("#reset")
    assert page.value(picture) == whole
    page.mouse("Wheel", CHART, deltaX=0, deltaY=-100, modifiers=2)
    assert np.ptp(rows_in_view(page)) < 1500


def test_a_hostile_name_stays_text(page: Browser) -> None:
    assert page.texts("h2") == ["wave", HOSTILE, "faulty"]
    assert f"{HOSTILE}@4" in page.texts("#question-table td")
    assert page.value("[document.images.length, 'ran' in window]") == [0, False]


def test_the_questions_sort_both_ways(page: Browser) -> None:
    page.click("[data-tab=questions]")
    for descending in (False, True):
        page.click("#question-table th:nth-child(2) button")
        ratios = [float(text) for text in page.texts("#question-table td:nth-child(2)")]
        assert len(ratios) == 9
        assert ratios == sorted(ratios, reverse=descending)


def test_an_alarm_names_its_signal_and_leads_to_its_rows(page: Browser) -> None:
    page.click("[data-tab=alarms]")
    assert set(page.texts("#alarm-table td:last-child")) == {"faulty"}
    page.click("#alarm-table tbody tr")
    first, last = rows_in_view(page)
    assert 1000 < first < 1201 < last < 1700


def test_a_wide_log_gives_a_small_page_with_a_chart_for_every_signal(
    browser: Browser, tmp_path: Path
) -> None:
    names = [f"sensor {i}" for i in range(2000)]
    report = make_report(tmp_path, names, np.random.default_rng(2).normal(size=(300, 2000)))
    assert report.stat().st_size < 5e6
    browser.open(report)
    browser.click("#filter")
    browser.call("Input.insertText", text="sensor 1999")
    assert browser.texts(".card:not([hidden]) h2") == ["sensor 1999"]
    assert browser.value("document.querySelector('.card:not([hidden]) canvas').width") > 1000
    assert browser.seen("Runtime.exceptionThrown") == []
