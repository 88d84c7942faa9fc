import hashlib
import json
import re
import shutil
import time

import pandas as pd
import pytest
from corpora import CODES, SMALL, mixed_texts, reviews
from serving import serving

from glassgram import TextClassifier, limits, load

pytest.importorskip("fastapi")

SECRET = "zq7secret"


@pytest.fixture(scope="module")
def model_file(multiclass, tmp_path_factory):
    path = tmp_path_factory.mktemp("service") / "model.glassgram"
    multiclass.with_policy(review_below=0.9, codes=CODES).save(path)
    return path


@pytest.fixture(scope="module")
def server(model_file):
    with serving(model_file) as running:
        yield running


def test_it_agrees_with_decide(server, model_file):
    texts = [None, *mixed_texts(), "😀 Wrong invoice", "the soup " * 10_000]
    status, answer = server.ask("/predict", {"texts": texts, "reasons": 2})
    expected = load(model_file).decide(texts, reasons=2).astype(object)
    rows = expected.where(expected.notna(), None).to_dict("records")
    assert status == 200
    for text, result, row in zip(texts, answer["results"], rows, strict=True):
        flat = {
            key: result[key] for key in ("prediction", "probability", "review", "unmapped_share")
        }
        for rank, reason in enumerate(result["reasons"], 1):
            assert text[reason["start"] : reason["end"]] == reason["text"]
            flat |= {
                f"reason_{rank}": reason["text"],
                f"reason_{rank}_contribution": reason["contribution"],
            }
        for rank, code in enumerate(result["codes"], 1):
            flat |= {f"code_{rank}": code["code"], f"code_{rank}_quotation": code["text"]}
            flat[f"code_{rank}_contribution"] = code["contribution"]
        assert dict.fromkeys(row) | flat == row
    assert server.ask("/predict", {"texts": []}) == (200, {"results": []})


def test_it_describes_itself(server, model_file):
    identity = server.ask("/model")[1]
    assert identity["sha256"] == hashlib.sha256(model_file.read_bytes()).hexdigest()
    assert (identity["review_below"], len(identity["classes"])) == (0.9, 4)
    description = server.ask("/openapi.json")[1]
    named = set(re.findall(r"#/components/schemas/(\w+)", json.dumps(description)))
    assert {"PredictRequest", "Result"} <= named <= description["components"]["schemas"].keys()


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not JSON"),
        (b'{"texts": ["\xff"]}', 400, "UTF-8"),
        ({"text": "a"}, 422, "unknown field `text`"),
        ({"texts": "a"}, 422, "array"),
        ({"texts": ["a", 1]}, 422, "texts[1]"),
        ({"texts": [{"body": "a"}]}, 422, "texts[0] must be a string"),
        ({"texts": ["a"], "reasons": -1}, 422, "reasons"),
        ({"texts": [""] * (limits.REQUEST_TEXTS + 1)}, 422, "1000"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(server, body, status, cause):
    found, answer = server.ask("/predict", body)
    assert (found, cause in answer["detail"]) == (status, True)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused_before_it_ends(server, chunked):
    connection, size = server.connect(), limits.REQUEST_BYTES + 1
    connection.putrequest("POST", "/predict")
    connection.putheader(*("Transfer-Encoding", "chunked") if chunked else ("Content-Length", size))
    connection.endheaders(b"%x\r\n%s\r\n" % (size, b" " * size) if chunked else None)
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.parametrize("workers", [1, 2])
def test_it_counts_logs_no_text_and_finishes_its_requests(model_file, workers):
    with serving(model_file, "--workers", workers) as own:
        for _ in range(5):
            own.ask(f"/predict?{SECRET}", {"texts": [f"wrong invoice {SECRET}", ""]})
        own.ask("/predict", {SECRET: 1})
        metrics = own.ask("/metrics")[1]
        for line in 'predictions_total{label="billing"} 5', "documents_total 10", '"422"} 1':
            assert line in metrics
        connection, body = own.connect(), json.dumps({"texts": [SECRET]}).encode()
        connection.request(
            "POST", "/predict", body[:5], {"Content-Length": len(body), "Expect": "100-continue"}
        )
        assert b"100 Continue" in connection.sock.recv(100)
        own.process.terminate()
        time.sleep(1)
        connection.send(body[5:])
        assert connection.getresponse().status == 200
        connection.close()
        assert SECRET not in own.process.stdout.read() + metrics
        assert own.process.wait() == 0


def test_several_columns_and_several_labels(tmp_path):
    texts, labels = reviews(400, 4)
    table = pd.DataFrame({"subject": texts, "body": texts[1:] + texts[:1]})
    TextClassifier(**SMALL).fit(
        table, list(zip(labels, labels[1:] + labels[:1], strict=True))
    ).save(tmp_path / "m")
    with serving(tmp_path / "m") as own:
        row = {"subject": "Wrong invoice", "body": "Arrived late"}
        (result,) = own.ask("/predict", {"texts": [row], "reasons": 1})[1]["results"]
        assert own.ask("/predict", {"texts": ["late"]})[0] == 422
    assert result["prediction"] == ["billing", "delivery"]
    assert [(r["label"], r["field"]) for r in result["reasons"]] == [
        ("billing", "subject"),
        ("delivery", "body"),
    ]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_page_shows_the_score_move(server, multiclass):
    playwright = pytest.importorskip("playwright.sync_api")
    texts = "The soup was really wonderful", "The soup was <blink>really awful"
    first, second = multiclass.explain(texts, target="positive").score
    with playwright.sync_playwright() as driver:
        page, errors = (
            driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(),
            [],
        )
        page.on("console", lambda message: errors.append(message.text))
        page.goto(f"http://127.0.0.1:{server.port}")
        page.select_option("#target", label="positive")
        page.fill("textarea", texts[0])
        playwright.expect(page.locator("#change")).to_have_text(f"Score for positive: +{first:.2f}")
        assert "wonderful" in page.locator("#explanation mark").all_text_contents()
        page.fill("textarea", texts[1])
        playwright.expect(page.locator("#change")).to_contain_text(f"(−{first - second:.2f} with")
        assert (page.locator("blink").count(), errors) == (0, [])
