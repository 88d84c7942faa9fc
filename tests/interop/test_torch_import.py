"""Networks written the usual ways, against their own forward pass."""

import pickle

import numpy as np
import pytest
from corpora import AWKWARD, reviews
from numpy.testing import assert_allclose, assert_array_equal

import glassgram
from glassgram import GlassgramError, from_torch
from glassgram.interop.entries import tokens

torch = pytest.importorskip("torch")
nn = torch.nn

FLOAT32 = {"rtol": 1e-4, "atol": 2e-5}
SIZE = 6
TEXTS = [*reviews(30)[0], "zzyzx", "good", "the zzyzx soup qwxz", *AWKWARD[2:-1]]
WORDS = ["<pad>", "<unk>", *sorted({word for text in tokens(TEXTS[:30]) for word in text})]


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


def norm(size):
    layer = nn.BatchNorm1d(size).eval()
    for values in (layer.weight, layer.bias, layer.running_mean):
        nn.init.normal_(values)
    nn.init.uniform_(layer.running_var, 0.5, 2)
    return layer


def conv(count, width, **options):
    return nn.Conv1d(SIZE, count, width, **options)


NETWORKS = {
    "unordered": lambda: ([conv(3, 4), conv(5, 2), conv(2, 4), conv(1, 1)], nn.Linear(11, 2)),
    "padded": lambda: ([conv(4, w, padding=w - 1) for w in (3, 1, 2)], nn.Linear(12, 4)),
    "unbiased": lambda: ([conv(5, 3, bias=False, padding="valid")], nn.Linear(5, 1, bias=False)),
    "kim": lambda: ([nn.Conv2d(1, 4, (w, SIZE)) for w in (3, 2)], nn.Linear(8, 3)),
    "deep": lambda: (
        [nn.Sequential(conv(4, w), norm(4), nn.ReLU(), nn.AdaptiveMaxPool1d(1)) for w in (3, 2)],
        nn.Sequential(
            norm(8), nn.Linear(8, 9), norm(9), nn.ReLU(), nn.Dropout(), norm(9), nn.Linear(9, 3)
        ).eval(),
    ),
}


def logits_of(embedding, convolutions, head, text):
    rows = [WORDS.index(word if word in WORDS else "<unk>") for word in tokens([text])[0]]
    inputs, pooled = embedding(torch.tensor([rows])), []
    for branch in convolutions:
        first = branch[0] if isinstance(branch, nn.Sequential) else branch
        short = 0 if first.padding[0] not in (0, "v") else max(first.kernel_size[0] - len(rows), 0)
        x = nn.functional.pad(inputs, (0, 0, 0, short))
        sums = branch(x[:, None])[..., 0] if isinstance(first, nn.Conv2d) else branch(x.mT)
        pooled.append(sums.relu().amax(2))
    return head(torch.cat(pooled, 1))[0].detach()


def small(**changes):
    parts = {
        "embedding": nn.Embedding(len(WORDS), SIZE),
        "convolutions": [conv(4, 2)],
        "head": nn.Linear(4, 2),
        "vocabulary": WORDS,
        "classes": ["negative", "positive"],
    }
    return from_torch(**parts | changes)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("dtype", [torch.float64, torch.float16, torch.bfloat16])
def test_an_imported_network_gives_its_own_logits(name, dtype, tmp_path):
    embedding, (convolutions, head) = nn.Embedding(len(WORDS), SIZE), NETWORKS[name]()
    everything = nn.ModuleList([embedding, *convolutions, head]).to(dtype)
    n_logits = list(head.modules())[-1].out_features
    classes = ["c", "a", "d", "b"][: max(n_logits, 2)]
    imported = from_torch(embedding, convolutions, head, WORDS, classes)
    everything.double()
    logits = np.array([logits_of(embedding, convolutions, head, text).numpy() for text in TEXTS])
    logits = np.pad(logits, ((0, 0), (len(classes) - n_logits, 0)))[:, np.argsort(classes)]
    centred = logits - logits.mean(axis=1, keepdims=True)
    expected = logits[:, 1] - logits[:, 0] if len(classes) == 2 else centred
    imported.save(tmp_path / "model")
    for copy in (
        imported,
        glassgram.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(imported)),
    ):
        assert copy.classes_.tolist() == sorted(classes)
        assert_allclose(copy.decision_function(TEXTS), expected, **FLOAT32)
    network = imported.to_torch()
    assert_allclose(network(*network.encode(TEXTS)).detach().squeeze(1), expected, **FLOAT32)


@pytest.mark.parametrize("name", ["unordered", "padded", "deep"])
def test_every_tool_works_on_an_imported_network(name):
    convolutions, head = NETWORKS[name]()
    classes = range(list(head.modules())[-1].out_features)
    imported = small(convolutions=convolutions, head=head, classes=classes, texts=TEXTS)
    assert_allclose(imported.model_.mean_activations, imported.transform(TEXTS).mean(0), **FLOAT32)
    for method in ("phrases", "lrp", "shap"):
        ex = imported.explain([*TEXTS, ""], method=method)
        words = np.bincount(ex.words["document"], ex.words["contribution"], len(ex))
        assert_allclose(ex.baseline + words + ex.unplaced, ex.score, **FLOAT32)
    assert imported.explain(TEXTS, method="sensitivity").words["contribution"].max() > 0
    assert imported.regions(TEXTS).counts.sum() == len(TEXTS)
    effects = imported.deletion_effects(["the zzyzx soup qwxz"])
    changes = imported.what_if("the zzyzx soup qwxz", effects)["change"][1:]
    assert_allclose(effects["effect"], -changes, **FLOAT32)


@pytest.mark.parametrize(("collisions", "rows"), [("first", [1, 3]), ("lower", [2, 3])])
def test_colliding_entries_are_resolved_as_asked(collisions, rows):
    embedding = nn.Embedding(7, SIZE)
    entries = {"good": 2, "Good": 1, "12345": 3, "67890": 4, "U.S.": 5, "don't": 6}
    model = small(
        embedding=embedding,
        vocabulary=entries,
        unknown=None,
        collisions=collisions,
        split_entries="drop",
    ).to_torch()
    vectors = model.embedding(model.encode(["GOOD 55555 don't zzyzx"])[0])[0].detach()
    assert_array_equal(vectors[:3], embedding.weight[[*rows, 6]].detach())
    assert_array_equal(vectors[3], 0)


def test_entries_with_one_vector_do_not_collide():
    imported = small(vocabulary={"<unk>": 0, "Good": 1, "good": 1})
    assert list(imported.model_.encoder.vocabulary.words) == ["good", "<unk>"]


def test_tokens_are_spelled_so_that_they_can_be_imported():
    found = tokens(["Don't eat ½ of 1234567!", ""])
    assert found == [["don't", "eat", "½", "of", "00000", "!"], []]


def test_tokens_that_take_the_unk_vector_still_count_as_unknown():
    shares = small().explain(["the zzyzx soup qwxz", "good", ""]).unknown_share
    assert_array_equal(shares, [0.5, 0, 0])


REFUSED = {
    "stride": lambda: {"convolutions": conv(4, 2, stride=2)},
    "dilation": lambda: {"convolutions": conv(4, 2, dilation=2)},
    "groups": lambda: {"convolutions": conv(4, 2, groups=2)},
    r"padding=\(1,\)": lambda: {"convolutions": conv(4, 3, padding=1)},
    "padding='same'": lambda: {"convolutions": conv(4, 3, padding="same")},
    "padding_mode": lambda: {"convolutions": conv(4, 2, padding=1, padding_mode="circular")},
    "pad the same way": lambda: {"convolutions": [conv(2, 2), conv(2, 2, padding=1)]},
    "Conv2d": lambda: {"convolutions": nn.Conv2d(2, 4, (2, SIZE))},
    "Tanh": lambda: {"convolutions": nn.Sequential(conv(4, 2), nn.Tanh())},
    "BatchNorm1d": lambda: {"convolutions": nn.Sequential(conv(4, 2), nn.ReLU(), norm(4))},
    "width of": lambda: {"convolutions": conv(4, 65)},
    "number of filters": lambda: {"convolutions": conv(16_385, 1)},
    "max_norm": lambda: {"embedding": nn.Embedding(len(WORDS), SIZE, max_norm=1)},
    "not finite": lambda: {"embedding": nn.Embedding.from_pretrained(torch.ones(99, SIZE) / 0)},
    "has 3 rows": lambda: {"embedding": nn.Embedding(3, SIZE)},
    "GELU": lambda: {"head": [nn.Linear(4, 4), nn.GELU(), nn.Linear(4, 2)]},
    "in a row": lambda: {"head": [nn.Linear(4, 4), nn.Linear(4, 2)]},
    "must end": lambda: {"head": [nn.Linear(4, 2), nn.ReLU()]},
    "track_running_stats": lambda: {"head": nn.BatchNorm1d(4, track_running_stats=False)},
    "takes 5 inputs": lambda: {"head": nn.Linear(5, 2)},
    "2 logits": lambda: {"classes": [1, 2, 3]},
    "distinct": lambda: {"classes": ["a", "a"]},
    "Good/good": lambda: {"vocabulary": ["<unk>", "Good", "good"]},
    r"U\.S\.": lambda: {"vocabulary": ["<unk>", "U.S.", "good"]},
    "no entry '<unk>'": lambda: {"vocabulary": ["good"]},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_represented_is_refused_by_name(cause):
    with pytest.raises(GlassgramError, match=cause):
        small(**REFUSED[cause]())
