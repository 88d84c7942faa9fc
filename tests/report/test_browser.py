"""The page in a real browser."""

import shutil

import pytest
from corpora import SMALL, reviews, tagged, unseen_reviews

from glassgram import TextClassifier

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

MARKUP = '</script><!--<blink onclick="x">&amp;</blink>'
LABEL, COLUMN = "<blink>bill</blink>", "<blink>state</blink>"
EMOJI = "😀👩‍👩‍👧🇫🇷 really wonderful"
LONG = "so " + "the table " * 600 + "we didn’t mind. " + "the table " * 600 + ". Really wonderful."


def renamed(labels):
    return [LABEL if label == "billing" else label for label in labels]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    texts, labels = reviews(600, 4)
    classifier = TextClassifier(**SMALL).fit(texts, renamed(labels))
    texts, labels = unseen_reviews(200, 4)
    texts += [f"{MARKUP} arrived late", EMOJI, LONG, "the soup, simply bad"]
    labels = [*renamed(labels), LABEL, "positive", "positive", "positive"]
    path = tmp_path_factory.mktemp("report") / "report.html"
    classifier.report(texts, labels, slices={COLUMN: [MARKUP, "plain"] * 102}).save(path)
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
    page.goto("about:blank")
    page.goto(page.path.as_uri())
    yield
    assert set(page.events) == {page.path.as_uri()}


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
    assert page.text_content("#count") == "Showing 5 of 204 that match."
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
    folded, visible = (page.locator(f"section:not(.appendix) .more{s}") for s in ("", ":visible"))
    assert visible.count() == 0
    page.locator(".fold summary").first.click()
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


def test_search_covers_whole_documents_and_shows_hits_and_reasons(page):
    page.fill("#search", "DIDN'T  mind")
    assert facts(page, "Row") == ["202"]
    assert "".join(page.locator("article .hit").all_text_contents()) == "didn’t mind"
    shown = page.text_content("article .text")
    assert len(shown) < 3000
    assert all(quoted in shown for quoted in page.locator("article q").all_text_contents())
    page.locator(".gap").first.click()
    assert page.text_content("article .text") == LONG
    page.fill("#search", "203")
    assert facts(page, "Row") == ["203"]
    page.click("#clear")
    assert (page.input_value("#search"), len(facts(page, "Row"))) == ("", 5)


def test_links_open_the_explorer_and_back_restores_it(page):
    page.select_option("#labels", "negative")
    before, pair = facts(page, "Row"), page.locator("#table-confusions tbody").first
    label, prediction, count = pair.locator("a").all_text_contents()
    pair.locator("a").first.click()
    assert facts(page, "Label") == [label] * min(int(count), 5)
    assert set(facts(page, "Prediction")) == {prediction}
    playwright.expect(page.locator("#count")).to_be_in_viewport()
    page.go_back()
    playwright.expect(page.locator("#labels")).to_have_value("negative")
    assert (facts(page, "Row"), page.input_value("#predictions")) == (before, "")
    page.goto("about:blank")
    page.go_back()
    assert (facts(page, "Row"), page.input_value("#labels")) == (before, "negative")
    cited = page.locator("#table-confident_mistakes a").first
    cited.click()
    assert facts(page, "Row") == [cited.text_content()]
    page.locator("#table-per_class a", has_text=LABEL).click()
    assert facts(page, "Label") == [LABEL] * 5


def test_tables_sort_and_filter(page):
    def column(table, n):
        return page.locator(f"#table-{table} tbody:visible td:nth-child({n})").all_text_contents()

    for descending in False, True:
        page.locator("#table-per_class th", has_text="Documents").click()
        counts = list(map(int, column("per_class", 2)))
        assert counts == sorted(counts, reverse=descending) != counts[::-1]
    page.fill("#table-top_reasons input", "delivery")
    assert set(column("top_reasons", 1)) == {"delivery"}
    page.emulate_media(media="print")
    assert not page.locator("#section-filters").is_visible()


def other_report(kind, request):
    if kind == "multilabel":
        return request.getfixturevalue(kind).report(*tagged(150, 1), training=tagged(600))
    texts, labels = unseen_reviews(200, 4)
    labels[:40] = labels[1:41]
    if kind == "chinese":
        names = dict(zip(labels[:4], ["差评", "好评与表扬", "账单问题", "配送"], strict=True))
        train, own = reviews(300, 4)
        classifier = TextClassifier(**SMALL).fit(train, list(map(names.get, own)))
        return classifier.report(texts, list(map(names.get, labels)))
    options = {"newer": texts[::4], "slices": {"area": ["north"] * 50 + ["south"] * 150}}
    return request.getfixturevalue("deep_multiclass").report(
        texts, labels, **options, include_text=kind != "no text"
    )


@pytest.mark.filterwarnings("ignore::glassgram.TrainingRowsWarning")
@pytest.mark.parametrize("kind", ["multilabel", "chinese", "drift, slices and regions", "no text"])
def test_on_a_phone_nothing_is_cut_off_and_every_link_leads_somewhere(page, kind, request):
    phone, errors = page.context.browser.new_page(viewport={"width": 390, "height": 800}), []
    phone.on("pageerror", errors.append)
    other_report(kind, request).save(path := page.path.with_name("other.html"))
    phone.goto(path.as_uri())
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    cut = "c.getBoundingClientRect().right > 390 || c.scrollWidth > c.clientWidth + 1"
    assert phone.evaluate(f"all('td').filter(c => {cut}).length") == 0
    assert phone.evaluate("all('a').every(a => document.querySelector(a.getAttribute('href')))")
    for link in phone.locator(".evidence").all():
        link.click()
        playwright.expect(phone.locator(link.get_attribute("href"))).to_be_in_viewport()
    opened = "all('a[data-row], a[data-label]').map(a => (a.click(), all('article').length))"
    counts = phone.evaluate(opened)
    assert (bool(counts), all(counts), errors) == (kind != "no text", True, [])
    phone.close()
