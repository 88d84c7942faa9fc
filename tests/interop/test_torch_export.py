"""The exported module, and what autograd and Captum say of our gradients and relevances."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from corpora import AWKWARD, reviews
from numpy.testing import assert_allclose

from glassgram import GlassgramError, TextClassifier
from glassgram.data.examples import Examples
from glassgram.data.texts import Texts
from glassgram.explain import lrp
from glassgram.model.heads import Layer, NetworkHead
from glassgram.runtime.threads import ThreadPool
from glassgram.training.batches import make_batch
from glassgram.training.filter_learner import FilterLearner
from glassgram.training.head_learner import HeadLearner
from glassgram.training.recipe import RECIPE

torch = pytest.importorskip("torch")

FLOAT32 = {"rtol": 1e-4, "atol": 2e-5}
# No token stands twice in a text, so no two windows tie.
UNTIED = [
    "the soup was not good today",
    "really wonderful evening, our friend said!",
    "bad",
    "we ordered zzyzx and it arrived late",
]


def by_word(values, lengths):
    return values[torch.arange(values.shape[1]) < lengths[:, None]].detach().numpy()


def explained_score(classifier):
    """The last class's score as a function of the embeddings, and those of `UNTIED`."""
    network = classifier.to_torch().double()
    rows, lengths = network.encode(UNTIED)
    embeddings = network.embedding(rows).detach().requires_grad_()
    return network, lambda x: network.from_embeddings(x, lengths)[:, -1], embeddings, lengths


def relevances(classifier, method):
    explained = classifier.explain(UNTIED, method=method, target=classifier.classes_[-1])
    return explained.words["contribution"].to_numpy()


@pytest.mark.parametrize("texts", [AWKWARD[:-1] + reviews(20)[0], AWKWARD[-1:], [""], ["bad"]])
@pytest.mark.parametrize("hanging", [True, False])
def test_the_module_gives_the_same_scores(classifier, texts, hanging):
    model = classifier.model_
    bank = replace(model.bank, layout=replace(model.bank.layout, hanging=hanging))
    classifier = TextClassifier.from_model(replace(model, bank=bank))
    network = classifier.to_torch()
    scores = network(*network.encode(texts)).detach().squeeze(1)
    assert_allclose(scores, classifier.decision_function(texts), **FLOAT32)


def test_a_counting_term_passes_through_hidden_layers(deep_counting):
    network, texts = deep_counting.to_torch(), [*UNTIED, "", "wonderfulness, invoicing invoicing"]
    scores = network(*network.encode(texts)).detach()
    assert_allclose(scores, deep_counting.decision_function(texts), **FLOAT32)


def test_exporting_draws_no_random_numbers(binary):
    state = torch.get_rng_state()
    binary.to_torch()
    assert torch.equal(state, torch.get_rng_state())


def test_a_merged_head_is_refused(deep_binary):
    with pytest.raises(GlassgramError, match=r"merged head.*flatten"):
        deep_binary.merge_regions(*reviews(200), n_regions=2).to_torch()


def test_without_pytorch_the_error_gives_the_install_command():
    code = "import sys; from glassgram import *; sys.modules['torch'] = None; from_torch(*[0] * 5)"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "glassgram[torch]"' in result.stderr.splitlines()[-1]


def test_training_gradients_equal_autograd(classifier):
    model, texts = classifier.model_.without_counts(), [*UNTIED, ""]
    (weights, biases), *others = model.head.layers
    model = replace(model, head=NetworkHead((Layer(weights[:, :36], biases), *others)))
    classifier = TextClassifier.from_model(model)
    bank, documents = model.bank, np.arange(len(texts))
    examples = Examples(documents % len(classifier.classes_), 0.5 + documents / 2)
    corpus = model.encoder.corpus(Texts.of(texts), 1)
    batch = make_batch(corpus, documents, len(bank.vectors), 0.0, np.random.default_rng(0))
    with ThreadPool(1) as pool:
        learner = FilterLearner(bank, len(bank.vectors) - 1, RECIPE, pool)
        pooled = learner.forward(batch)
        head = HeadLearner(model.task, model.head, RECIPE).gradients(pooled.activations, examples)
        filters = learner.backward(batch, pooled, head.activations)

    network = classifier.to_torch().double()
    logits = network(*network.encode(texts))
    if model.task.n_outputs == 1:
        logits = torch.cat([torch.zeros_like(logits), logits], 1)
    losses = torch.nn.functional.cross_entropy(
        logits, torch.tensor(examples.labels), reduction="none", label_smoothing=RECIPE.smoothing
    )
    (losses * torch.tensor(examples.weights)).mean().backward()

    dimension, vectors = bank.vectors.shape[1], np.zeros_like(bank.vectors)
    vectors[batch.words] = filters.vectors[:, :dimension]
    slots = [layer.weight.grad.permute(2, 0, 1).flatten(0, 1) for layer in network.convolutions]
    pairs = [
        (vectors[1:], network.embedding.weight.grad[1:]),
        (filters.weights[:, :dimension], torch.cat(slots)),
        (filters.biases, torch.cat([layer.bias.grad for layer in network.convolutions])),
    ]
    for (weights, biases), layer in zip(head.layers, network.head[::2], strict=True):
        pairs += [(weights, layer.weight.grad), (biases, layer.bias.grad)]
    for ours, expected in pairs:
        assert expected.abs().max() > 10 * FLOAT32["atol"]
        assert_allclose(ours, expected, **FLOAT32)


def test_sensitivity_is_the_squared_gradient(classifier):
    _, score, embeddings, lengths = explained_score(classifier)
    gradient = torch.autograd.grad(score(embeddings).sum(), embeddings)[0]
    counted = (gradient * embeddings.detach())[..., 20:].sum(2, keepdim=True)
    squares = torch.cat([gradient[..., :20] ** 2, counted**2 / 20], dim=2)
    words = relevances(classifier, "sensitivity")
    assert_allclose(words, by_word(squares.sum(2), lengths), **FLOAT32)
    totals = np.bincount(np.repeat(np.arange(len(UNTIED)), lengths), words)
    assert_allclose(totals, squares.sum((1, 2)), **FLOAT32)


def test_word_shares_are_captums_gradient_times_input_plus_the_bias_shares(classifier):
    captum = pytest.importorskip("captum.attr")
    network, score, embeddings, lengths = explained_score(classifier)
    expected = captum.InputXGradient(score).attribute(embeddings).sum(2).detach()
    theta = network.activations(embeddings, lengths)
    weights = torch.autograd.grad(network.head(theta)[:, -1].sum(), theta)[0] * (theta > 0)
    for i, length in enumerate(lengths.tolist()):
        filters = iter(weights[i])
        for layer in network.convolutions:
            ends = layer(embeddings[i, :length, :20].T).argmax(1) + 1
            for end, bias in zip(ends.tolist(), layer.bias.tolist(), strict=True):
                window = expected[i, max(end - layer.kernel_size[0], 0) : min(end, length)]
                window += next(filters) * bias / len(window)
    assert_allclose(relevances(classifier, "phrases"), by_word(expected, lengths), **FLOAT32)


def test_lrp_tends_to_gradient_times_input_without_biases(classifier, monkeypatch):
    model = classifier.model_
    bank = replace(model.bank, biases=np.zeros_like(model.bank.biases))
    head = NetworkHead(tuple(Layer(w, np.zeros_like(b)) for w, b in model.head.layers))
    unbiased = TextClassifier.from_model(replace(model, bank=bank, head=head))
    _, score, embeddings, lengths = explained_score(unbiased)
    gradient = torch.autograd.grad(score(embeddings).sum(), embeddings)[0]
    expected = by_word((gradient * embeddings).sum(2), lengths)
    monkeypatch.setattr(lrp, "EPSILON", 1e-9)
    assert_allclose(relevances(unbiased, "lrp"), expected, **FLOAT32)
