"""What `/predict` takes and gives. The OpenAPI description is made from these."""

from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from glassgram import limits

Label = str | int | float | bool
Text = Annotated[
    str | dict[str, str | None] | None,
    Meta(description="A string; for a model of several text columns, an object with each of them."),
]


class PredictRequest(Struct, forbid_unknown_fields=True):
    texts: Annotated[list[Text], Meta(max_length=limits.REQUEST_TEXTS)]
    reasons: Annotated[int, Meta(ge=0, le=limits.REASONS)] = 0


class Quotation(Struct):
    """`text` is the document's [start:end], in Unicode code points."""

    text: str
    start: int
    end: int
    contribution: float
    field: str | UnsetType = UNSET
    label: Label | UnsetType = UNSET
    code: str | UnsetType = UNSET


class Result(Struct):
    """A text without a token has no prediction. `review` says why a person should look."""

    prediction: Label | list[Label] | None
    probability: float | None
    review: str | None
    reasons: list[Quotation]
    codes: list[Quotation] | UnsetType = UNSET
    unmapped_share: float | UnsetType | None = UNSET
    probabilities: dict[str, float] | UnsetType | None = UNSET


class PredictResponse(Struct):
    results: list[Result]


class Refusal(Struct):
    detail: str


def describe_predict() -> tuple[dict[str, Any], dict[str, Any]]:
    """The operation's request and responses, and the schemas that they refer to."""
    kinds = PredictRequest, PredictResponse, Refusal
    schemas, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    request, response, refusal = ({"content": {"application/json": {"schema": s}}} for s in schemas)
    faults = {"400": "It is not JSON.", "413": "It is too large.", "422": "It has the wrong shape."}
    responses = {status: refusal | {"description": text} for status, text in faults.items()}
    responses["200"] = response | {"description": "A result for each text, in order."}
    return {"requestBody": request | {"required": True}, "responses": responses}, components
