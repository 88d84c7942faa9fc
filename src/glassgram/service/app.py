"""The HTTP interface: routes, and the refusal of bad requests."""

import time
from collections.abc import Callable
from typing import Any

import msgspec
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import ClientDisconnect

from glassgram import limits
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError, format_values
from glassgram.model.model import Model
from glassgram.model.storage import model_sha256
from glassgram.scoring.records import score_records
from glassgram.service.metrics import Metrics
from glassgram.service.playground import ExplainRequest, explain_text, render_page
from glassgram.service.schemas import PredictRequest, Text, describe_predict
from glassgram.version import __version__

# A smaller request is answered in less time than it takes to hand it to a thread and back.
_INLINE_BYTES = 64_000
_WARMED_WORDS = 50_000
_WARMING = "Not a réal mesage, but it isn't 12345: “it” wakes the kernels."


def create_app(model: Model) -> FastAPI:
    """It is warm when this returns."""
    # FastAPI's own pages for the description would load scripts from another site.
    app = FastAPI(title="glassgram", version=__version__, docs_url=None, redoc_url=None)
    metrics, identity, page = Metrics(), describe(model), render_page(model)
    operation, schemas = describe_predict()

    def decide(asked: PredictRequest) -> list[dict[str, Any]]:
        return score_records(model, _documents(model, asked.texts), asked.reasons, threads=1)

    @app.post("/predict", summary="Decide some texts", openapi_extra=operation)
    async def predict(request: Request) -> Response:
        start = time.perf_counter()
        try:
            results = await answer(request, PredictRequest, decide)
        except HTTPException as refusal:
            metrics.count_refusal(refusal.status_code)
            raise
        metrics.count_results(results, time.perf_counter() - start)
        return as_json({"results": results})

    @app.get("/health", summary="Whether it is ready")
    async def health() -> dict[str, str]:
        return {"status": "ok", "model": identity["sha256"]}

    @app.get("/model", summary="Which model this is")
    async def identify() -> dict[str, Any]:
        return identity

    @app.get("/metrics", summary="For Prometheus", response_class=Response)
    async def measure() -> Response:
        return Response(metrics.render(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def playground() -> Response:
        return HTMLResponse(page)

    def show(asked: ExplainRequest) -> dict[str, Any]:
        return explain_text(model, _documents(model, [asked.text]), asked.target)

    @app.post("/explain", include_in_schema=False)
    async def explain(request: Request) -> Response:
        return as_json(await answer(request, ExplainRequest, show))

    app.openapi().setdefault("components", {}).setdefault("schemas", {}).update(schemas)
    words = model.encoder.vocabulary.words  # Reading a word fills its row of the filters' table.
    texts = [_WARMING, " ".join(words.part(slice(0, min(len(words), _WARMED_WORDS))))]
    samples: list[Any] = [dict.fromkeys(model.fields, t) if model.fields else t for t in texts]
    decide(PredictRequest(samples, reasons=1))
    show(ExplainRequest(samples[0]))
    return app


def describe(model: Model) -> dict[str, Any]:
    metadata, classes = model.metadata, model.task.classes.tolist()
    below = metadata.policy.review_below
    return {
        "sha256": model_sha256(model),
        "made_with": metadata.glassgram,
        "served_by": __version__,
        "classes": classes,
        "multilabel": model.task.multilabel,
        "fields": list(model.fields),
        "review_below": dict(zip(map(str, classes), below, strict=True))
        if isinstance(below, list)
        else below,
        "codes": sorted({code for _, code in metadata.policy.codes}),
    }


async def answer(request: Request, kind: type, work: Callable[[Any], Any]) -> Any:
    body = await _read_body(request)
    try:
        asked: Any = msgspec.json.decode(body, type=kind)
        return work(asked) if len(body) < _INLINE_BYTES else await run_in_threadpool(work, asked)
    except (msgspec.ValidationError, GlassgramError) as error:
        raise HTTPException(422, str(error)[:500]) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HTTPException(400, f"The body is not JSON in UTF-8 ({error}).") from None


def as_json(value: Any) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


async def _read_body(request: Request) -> bytearray:
    body, declared = bytearray(), int(request.headers.get("content-length", 0))
    try:
        if declared <= limits.REQUEST_BYTES:
            async for chunk in request.stream():
                body += chunk
                if len(body) > limits.REQUEST_BYTES:
                    break
    except ClientDisconnect:
        raise HTTPException(400, "The client left before it had sent the body.") from None
    if max(declared, len(body)) > limits.REQUEST_BYTES:
        raise HTTPException(
            413, f"The body is over {limits.REQUEST_BYTES:,} bytes. Send fewer texts."
        )
    return body


def _documents(model: Model, texts: list[Text]) -> Texts:
    """null is an empty text."""
    fields, rows = model.fields, []
    for number, text in enumerate(texts):
        if isinstance(text, dict) and fields and text.keys() >= set(fields):
            rows.append([text[field] or "" for field in fields])
        elif not isinstance(text, dict) and not fields:
            rows.append([text or ""])
        else:
            wanted = f"an object with {format_values(fields)}" if fields else "a string"
            raise GlassgramError(f"texts[{number}] must be {wanted}.")
    return Texts.of_rows(rows, fields)
