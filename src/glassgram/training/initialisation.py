"""Initialisation: the vocabulary, the encoded texts, the first word vectors and the recipe."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from glassgram.errors import GlassgramError
from glassgram.model.metadata import Metadata
from glassgram.text.copies import sources
from glassgram.text.encoder import Corpus, Encoder, read_tokens
from glassgram.text.hub import DEFAULT_VECTORS
from glassgram.text.pretrained import load_pretrained
from glassgram.text.vectors import initial_vectors, is_foreign
from glassgram.text.vocabulary import frequent_words
from glassgram.training.job import Job
from glassgram.training.recipe import RECIPE, Recipe
from glassgram.version import __version__


class Initialisation(NamedTuple):
    encoder: Encoder
    corpus: Corpus
    vectors: np.ndarray  # Without the topic dimensions.
    n_frequent: int  # Rows 1 to this are the training words.
    n_tuned: int  # Rows 1 to this of `vectors` are trained.
    n_topics: int
    recipe: Recipe
    metadata: Metadata


def initialise(job: Job) -> Initialisation:
    texts, settings, tuned = job.texts, job.settings, not job.settings.freeze_vectors
    read = partial(read_tokens, ignored=settings.ignored, max_tokens=settings.max_tokens)
    pretrained = None if settings.vectors is None else load_pretrained(settings.vectors)
    frequent = frequent_words(texts, sources(texts, job.groups), read, settings.threads)
    if pretrained and settings.vectors == DEFAULT_VECTORS and is_foreign(frequent, pretrained):
        pretrained = None
    n_topics = int(RECIPE.topic_share * settings.dimension) if tuned else 0
    words = initial_vectors(frequent, pretrained, settings.dimension - n_topics, job.rng)
    job.layout.check_table(len(words.vocabulary))
    typo_words = words.n_frequent if settings.correct_typos else 0
    encoder = Encoder(
        words.vocabulary, settings.max_tokens, ignored=settings.ignored, typo_words=typo_words
    )
    corpus = encoder.corpus(texts, settings.threads)
    if not corpus.rows.any():
        raise GlassgramError("The texts are empty or hold no known word. Check the text column.")
    sizes = len(texts), len(corpus.rows), job.task.n_outputs
    counted = job.counts and settings.n_filters is None
    recipe = RECIPE.adapt(*sizes, tuned and pretrained is not None, counted)
    if job.task.multilabel:  # A label often rests on one word, and without it would be noise.
        recipe = replace(recipe, word_dropout=recipe.multilabel_word_dropout)
    metadata = Metadata(
        glassgram=__version__,
        seed=settings.seed,
        vectors=pretrained.source if pretrained else None,
        documents=len(texts),
        columns={"text": list(texts.fields)} if texts.fields else {},
    )
    n_tuned = words.n_frequent if tuned else 0
    return Initialisation(
        encoder, corpus, words.vectors, words.n_frequent, n_tuned, n_topics, recipe, metadata
    )
