"""What training starts from: the texts as rows, first word vectors, and a recipe to suit them."""

from typing import Any, NamedTuple

import numpy as np

from glassgram import __version__
from glassgram.errors import GlassgramError
from glassgram.text.encoder import Corpus, Encoder
from glassgram.text.hub import DEFAULT_VECTORS
from glassgram.text.pretrained import load_pretrained
from glassgram.text.vectors import is_foreign, starting_vectors, unlisted_flags
from glassgram.text.vocabulary import frequent_words
from glassgram.training.job import Job
from glassgram.training.recipe import Recipe
from glassgram.training.topics import topic_vectors


class Start(NamedTuple):
    encoder: Encoder
    corpus: Corpus
    vectors: np.ndarray
    n_tuned: int  # Rows 1 to this of `vectors` are trained.
    recipe: Recipe
    record: dict[str, Any]


def start_of(job: Job, recipe: Recipe) -> Start:
    texts, settings, tuned = job.texts, job.settings, not job.settings.freeze_vectors
    pretrained = None if settings.vectors is None else load_pretrained(settings.vectors)
    frequent = frequent_words(texts, settings.max_tokens, settings.threads, settings.ignored)
    if pretrained and settings.vectors == DEFAULT_VECTORS and is_foreign(frequent, pretrained):
        pretrained = None
    n_topics = int(recipe.topic_share * settings.dimension) * tuned
    words = starting_vectors(frequent, pretrained, settings.dimension - n_topics, job.rng)
    settings.layout.check_table(len(words.vocabulary))
    encoder = Encoder(words.vocabulary, settings.max_tokens, ignored=settings.ignored)
    corpus = encoder.corpus(texts, settings.threads)
    if not corpus.rows.any():
        raise GlassgramError("The texts are empty or hold no known word. Check the text column.")
    sizes = len(texts), len(corpus.rows), job.examples.task.n_outputs
    recipe = recipe.suited_to(*sizes, pretrained=tuned and pretrained is not None)
    vectors = np.pad(words.vectors, ((0, 0), (0, n_topics)))
    topics = topic_vectors(corpus, words.n_frequent, n_topics, job.rng)
    vectors[1 : words.n_frequent + 1, words.vectors.shape[1] :] = recipe.topic_deviation * topics
    record = {
        "glassgram": __version__,
        "seed": settings.seed,
        "vectors": pretrained and pretrained.source,
        "unlisted": pretrained and unlisted_flags(words, pretrained),
        "documents": len(texts),
    }
    return Start(encoder, corpus, vectors, words.n_frequent * tuned, recipe, record)
