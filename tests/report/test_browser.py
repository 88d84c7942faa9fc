"""The page in a real browser."""

import shutil

import pytest
from corpora import SMALL, reviews, unseen_reviews

from glassgram import TextClassifier

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

MARKUP = '</script><!--<blink onclick="x">&amp;</blink>'
LABEL, COLUMN = "<blink>bill</blink>", "<blink>state</blink>"
EMOJI = "😀👩‍👩‍👧🇫🇷 really wonderful"


def renamed(labels):
    return [LABEL if label == "billing" else label for label in labels]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    texts, labels = reviews(600, 4)
    classifier = TextClassifier(**SMALL).fit(texts, renamed(labels))
    texts, labels = unseen_reviews(200, 4)
    texts += [f"{MARKUP} arrived late", EMOJI]
    labels = [*renamed(labels), LABEL, "positive"]
    path = tmp_path_factory.mktemp("report") / "report.html"
    classifier.report(texts, labels, slices={COLUMN: [MARKUP, "plain"] * 101}).save(path)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page, events = browser.new_page(), []
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(str(error)))
        page.on("request", lambda request: events.append(request.url))
        page.path, page.events = path, events
        yield page
        browser.close()


@pytest.fixture(autouse=True)
def _loaded_with_no_error_and_no_request(page):
    page.events.clear()
    page.emulate_media(media="screen")
    page.goto(page.path.as_uri())
    yield
    assert page.events == [page.path.as_uri()]


def facts(page, name):
    return page.locator(f"article .facts > span:text-matches('^{name}') b").all_text_contents()


def test_markup_stays_text(page):
    page.fill("#search", "<BLINK")
    assert page.locator("article .text").all_text_contents() == [f"{MARKUP} arrived late"]
    assert LABEL in page.text_content("#table-per_class")
    assert LABEL in page.text_content("#table-document_map")
    assert COLUMN in page.text_content("#table-slices")
    assert MARKUP in page.text_content("#table-slices")
    assert page.locator("blink").count() == 0


def test_highlights_fall_on_their_words_after_emoji(page):
    page.fill("#search", "😀")
    assert page.text_content("article .text") == EMOJI
    assert "wonderful" in page.locator("article .text mark.for").all_text_contents()


def test_filters_narrow_the_documents(page):
    assert page.text_content("#count") == "Showing 5 of 202 that match."
    page.select_option("#labels", LABEL)
    page.click("#more")
    assert facts(page, "Label") == [LABEL] * 25
    page.select_option("#outcome", "wrong")
    page.select_option("#predictions", "delivery")
    assert facts(page, "Row") == ["200"]
    page.select_option("#outcome", "right")
    assert page.text_content("#count") == "Showing 0 of 0 that match."


@pytest.mark.parametrize(("order", "extreme"), [("Most confident", max), ("Least confident", min)])
def test_documents_sort_by_confidence(page, order, extreme):
    confidence = {str(r["document"]): r["confidence"] for r in page.evaluate("records")}
    page.select_option("#order", label=order)
    assert confidence[facts(page, "Row")[0]] == extreme(confidence.values())


def test_folded_rows_open_on_a_click_and_in_print(page):
    folded, visible = page.locator("tbody.more"), page.locator("tbody.more:visible")
    assert visible.count() == 0
    page.locator("summary").first.click()
    assert 0 < visible.count() < folded.count()
    page.emulate_media(media="print")
    assert visible.count() == folded.count()


@pytest.mark.parametrize("kind", ["report", "explanations"])
def test_a_word_s_value_is_reached_by_touch_and_by_keyboard(page, binary, kind):
    phone = page.context.browser.new_page(has_touch=True, viewport={"width": 390, "height": 800})
    if kind == "report":
        phone.goto(page.path.as_uri())
    else:
        phone.set_content(binary.explain(["Really wonderful soup, but simply bad"]).to_html())
    marks = phone.locator("mark[title]")

    def shown(n):
        after = marks.nth(n).evaluate("mark => getComputedStyle(mark, '::after').content")
        return marks.nth(n).get_attribute("title") in after

    assert not shown(0)
    marks.first.tap()
    assert shown(0)
    phone.keyboard.press("Tab")
    assert (shown(0), shown(1)) == (False, True)
    phone.close()
