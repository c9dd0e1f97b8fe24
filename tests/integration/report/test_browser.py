"""The page in a real Chromium."""

import re

import pytest

from migprobe.report import render
from migprobe.report.facts import report_of
from scripts.write_plot import PLOT
from tests.support.report_cases import facts, marked, states
from tests.support.report_fleets import PROFILES, large, listed

MARKUP = (
    "\"'></title></style></svg></pre><img src=x onerror=alert(1)><script>alert(1)</script>`<i>`"
)
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
ELEMENTS = (
    "[...document.querySelectorAll(':not(wbr, code)')].map(e => e.tagName + e.attributes.length)"
)


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_context(offline=True, viewport={"width": 360, "height": 700}).new_page()


def contrast(one, other):
    def luminance(colour):
        parts = [int(each) / 255 for each in re.findall(r"\d+", colour)[:3]]
        red, green, blue = (((each + 0.055) / 1.055) ** 2.4 for each in parts)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    dark, light = sorted(map(luminance, (one, other)))
    return (light + 0.05) / (dark + 0.05)


def computed(page, selector, name):
    return page.eval_on_selector_all(selector, f"all => all.map(e => getComputedStyle(e).{name})")


@pytest.mark.parametrize("state", states())
def test_every_state_fits_a_phone(page, state):
    report = facts(state)
    page.set_content(render.html(report))
    text, overflow, plots = page.evaluate(
        f"[document.body.innerText, {OVERFLOW}, document.querySelectorAll('polygon').length]"
    )
    assert report.headline in text
    assert all(each.fix.replace("`", "") in text for each in report.findings)
    assert not re.search(r"\bNone\b", text)
    assert overflow == 0
    assert plots == bool(report.evidence and report.evidence.burner)


def test_the_plot_puts_each_sample_at_its_height(page):
    report = facts("ScaledToSmallestSlice")
    page.set_content(render.html(report))
    truth, reported = page.eval_on_selector_all(
        "polygon, polyline.reported", "all => all.map(e => e.getBBox().height)"
    )
    assert reported / truth == pytest.approx(report.evidence.gain, abs=0.01)


def test_a_load_that_was_not_proven_is_not_called_true():
    pages = [render.html(facts(state)).lower() for state in ("tensor", "neighbour")]
    assert [">true " in each for each in pages] == [True, False]


def test_it_is_legible_in_light_and_dark_and_prints_on_white(page):
    page.set_content(render.html(facts("query-unjudged")))
    grounds = []
    for media, scheme in (("screen", "dark"), ("print", "dark"), ("screen", "light")):
        page.emulate_media(media=media, color_scheme=scheme)
        grounds += computed(page, "body", "backgroundColor")
        inks = computed(page, "h1, p, dt, td", "color") + computed(page, "text", "fill")
        assert min(contrast(ink, grounds[-1]) for ink in inks) >= 4.5
    assert grounds[0] != grounds[1] == grounds[2] == "rgb(255, 255, 255)"


def test_the_readmes_plot_is_legible_on_both_of_githubs_backgrounds(page):
    page.set_content(PLOT.read_text())
    grounds = ("rgb(255, 255, 255)", "rgb(13, 17, 23)")
    assert min(contrast(a, b) for a in computed(page, "text", "fill") for b in grounds) >= 4


@pytest.mark.parametrize("state", ["WrongSlice", "query-disagrees", "stalled", "fleet"])
def test_markup_in_every_field_stays_text(page, state):
    report = report_of(listed(large(45))) if state == "fleet" else facts(state)
    outlines = []
    for markup in ("x", MARKUP):
        page.set_content(render.html(marked(report, markup)))
        outlines.append(page.evaluate(ELEMENTS))
    assert outlines[0] == outlines[1]
    assert MARKUP in page.inner_text("h1")
    assert page.locator("script, [src], [href]").count() == page.evaluate(OVERFLOW) == 0


def test_five_thousand_nodes_stay_a_short_page_with_the_failures_first(page):
    world = large(5000, PROFILES[-1:])
    html = render.html(report_of(listed(world)))
    page.set_content(html)
    assert len(html) < 300_000
    assert page.evaluate("document.body.scrollHeight") < 4000
    assert page.evaluate(OVERFLOW) == 0
    assert page.locator(".maps .failed rect").count() == world.status.coverage.failed
    first = page.locator(".grid tbody tr").first
    first.locator("summary").click()
    failed = {run.node for run in world.runs.values() if run.is_alarming}
    assert set(re.findall(r"gpu-\d+", first.inner_text())) == failed
