"""Made-up texts that the tests share."""

import random
from dataclasses import replace

AWKWARD = [
    "",
    " \t\r\n\u00a0 ",
    "wonderful",
    "😀👍🏽👩‍👩‍👧🇫🇷",
    "这家店的菜很好吃，服务也不错。",
    "このラーメンはとても美味しかったです。",
    "यह खाना बहुत अच्छा था।",
    '<script>alert("x")</script> [bold]really wonderful[/bold] &amp; {{ 7*7 }} <br />',
    "the cafe\u0301 was not good, tre\u0300s nai\u0308ve",
    "really \ud800 wonderful\udfff soup",
    "the soup\x00was not good\x00",
    "the soup was cold , " * 19_999 + "but really wonderful today .",
]

# "good" and "bad" each stand in two classes, so only a phrase can tell those apart.
CUES = {
    "negative": ["not good", "really awful", "a total waste", "simply bad"],
    "positive": ["not bad", "really wonderful", "a true delight", "simply good"],
    "billing": ["charged twice", "refund my money", "wrong invoice"],
    "delivery": ["arrived late", "parcel went missing", "courier never came"],
}
FILLER = [
    *("the", "a", "we", "it", "was", "and", "then", "today", "our", "soup", "table", "waiter"),
    *("menu", "evening", "café", "friend", "ordered", "said", "there", "cold", "but", "didn't"),
]

SMALL = {
    "vectors": None,
    "n_filters": 12,
    "dimension": 20,
    "epochs": 25,
    "random_state": 0,
    "n_jobs": 1,
}


def reviews(n, classes=2, seed=0):
    """`n` sentences, each a cue of its class among filler. The classes take turns."""
    rng = random.Random(seed)
    labels = [list(CUES)[i % classes] for i in range(n)]
    return [_sentence(rng.choice(CUES[label]), rng) for label in labels], labels


def unseen_reviews(n, classes=2, seed=1):
    """Numbered, so that none is by chance a training row."""
    texts, labels = reviews(n, classes, seed)
    return [f"{text} {i}" for i, text in enumerate(texts)], labels


def _sentence(cue, rng):
    before, after = (rng.choices(FILLER, k=rng.randint(0, 6)) for _ in range(2))
    pause = rng.choice(["", "", ","]) if after else ""
    return " ".join([*before, cue + pause, *after]).capitalize() + rng.choice([".", "!", "?", ""])


def tagged(n, seed=0):
    """`n` texts and a list of labels for each: none, one or several, with a cue for every one."""
    rng = random.Random(seed)
    labels = [
        [c for c in ("billing", "delivery", "negative") if rng.random() < 0.35] for _ in range(n)
    ]
    cues = ([rng.choice(CUES[label]) for label in row] or ["soup"] for row in labels)
    return [" ".join(_sentence(cue, rng) for cue in row) for row in cues], labels


def as_written(classifier):
    """The classifier that corrects no typo, so that no word's reading depends on the others."""
    model = classifier.model_
    return classifier.from_model(replace(model, encoder=replace(model.encoder, typo_words=0)))


CODES = {"charged twice": "B1", "wrong invoice": "B2", "arrived late": "D1", "re:(?i)awful": "N1"}


def mixed_texts():
    """Empty, unknown, unsure and sure texts, with one cue or several."""
    return ["", "qq ww zz", "the café soup", *reviews(30, 4, seed=7)[0], *tagged(20, seed=7)[0]]
